"""A place on a page that may hold a number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Pixels

Points = NDArray[np.float64]  # [..., 2]: x and y. The first pixel runs from 0 to 1
Affine = NDArray[np.float64]  # [2, 3]
Sides = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class Reference:
    """Another copy of the form, which shows what is printed there."""

    pixels: Pixels
    to_page: Affine


@dataclass(frozen=True)
class Region:
    """`box` is upright in the region's own coordinates, which `to_page` takes to the page's pixels.

    A box that `is_fixed` is a form's field or a table's cell. Any other is a detector's guess at a run of writing.
    """

    box: Sides
    to_page: Affine
    is_fixed: bool = False
    is_light: bool = False
    reference: Reference | None = None

    @classmethod
    def along(cls, box: Sides, angle: float = 0, is_fixed: bool = False, is_light: bool = False) -> Self:
        """With coordinates that are the page's, turned clockwise by `angle` about its corner."""
        return cls(box, rotation(angle), is_fixed, is_light)

    def corners(self, box: Sides | None = None) -> Points:
        """On the page, clockwise from the top left."""
        return apply(self.to_page, corners_of(box or self.box))


def rotation(angle: float) -> Affine:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0]])


def apply(affine: Affine, points: Points) -> Points:
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])


def corners_of(box: Sides) -> Points:
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float64)


def bounds(points: Points) -> Sides:
    xs, ys = points.reshape(-1, 2).T.tolist()  # for a few points, NumPy takes longer
    return min(xs), min(ys), max(xs), max(ys)


def overlaps(boxes: NDArray[np.float64], box: NDArray[np.float64]) -> NDArray[np.float64]:
    """The area that each of `[N, 4]` boxes has in common with one."""
    shared = np.maximum(np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2]), 0)
    return np.asarray(shared[:, 0] * shared[:, 1])


def fitted_affine(box: Sides, corners: Points) -> Affine:
    """The one that takes the box's corners nearest to these."""
    return np.asarray(np.linalg.lstsq(np.c_[corners_of(box), np.ones(4)], corners)[0].T, np.float64)


def inverse(affine: Affine) -> Affine:
    return np.asarray(np.linalg.inv(np.vstack([affine, (0, 0, 1)]))[:2], np.float64)


def whole(pixels: Pixels) -> Sides:
    return 0, 0, pixels.shape[1], pixels.shape[0]


def boxes_around(outlines: Sequence[Points]) -> Points:
    """`[N, 4]`, for quadrilaterals."""
    corners = np.array(outlines).reshape(-1, 4, 2)
    return np.concatenate([corners.min(1), corners.max(1)], axis=1)


def areas(boxes: Points) -> Points:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))
