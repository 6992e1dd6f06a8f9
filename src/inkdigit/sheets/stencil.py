"""What the reference has in and around one field, and the same place cut from a page."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats, Gray, relative_darkness
from inkdigit.sheets.aligning import Transform

Mask = NDArray[np.bool_]

FAINTEST_PRINT = 0.13
MARGIN = 0.35  # writing may spill this far over the box, in heights of it
SLACK = 10  # pixels by which a bent sheet may have moved a field
WIDEST_STROKE = 21
MOST_POINTS = 3


def grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)) > 0


def labelled_parts(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel's connected part, 0 for none, and for each part its left, top, width, height and area."""
    _, parts, facts, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return np.asarray(parts, np.int32), np.asarray(facts, np.int32)


def shares(parts: NDArray[np.int32], mask: Mask) -> NDArray[np.float64]:
    """For each part, the share of it that lies in the mask; 0 for the background."""
    areas = np.bincount(parts[parts > 0], minlength=1)  # far quicker without the background
    result = np.bincount(parts[mask], minlength=len(areas)) / np.maximum(areas, 1)
    result[0] = 0
    return result


@dataclass(frozen=True)
class Cutout:
    """A field's place on a page. `is_found` is False if it lies off the page or its box is not there."""

    crop: Gray
    ink: Floats
    is_found: bool
    corners: Floats  # of the box, in the page's pixels


@dataclass(frozen=True)
class Ruling:
    """The printed lines in a box: the widest of several cells, or the place of a lone divider. In pixels."""

    cell_width: int | None
    divider: int | None


class Stencil:
    """`print` is sure to be the form's. The `pieces` in the box are print too, unless the reference is filled in."""

    def __init__(self, reference: Gray, box: NDArray[np.float64], boxes: NDArray[np.float64]) -> None:
        """`boxes` are those of all fields."""
        left, top, right, bottom = np.rint(box).astype(int).tolist()
        self.height = bottom - top
        margin = min(round(MARGIN * self.height), 40)
        self._margin, self._side = margin, 2 * margin + margin // 2  # to the sides, room for a whole digit
        self._origin = left - self._side, top - margin
        self._size = right - left + 2 * self._side, self.height + 2 * margin
        self._corners = np.array([[(left, top), (right, top), (right, bottom), (left, bottom)]], np.float32)
        self.ink = self._cut(reference, np.eye(3), 0)[1]
        self.inside = np.pad(np.ones((self.height, right - left), bool), ((margin,), (self._side,)))

        marked = self.ink > FAINTEST_PRINT
        level = _runs(marked, max(min(self.height, round(0.8 * (right - left))), 3), 1)
        upright = _touching(_runs(marked & ~level, 1, max(self.height // 7, 3), slack=False), level)
        dividers = _touching(_runs(marked, 1, max(self.height * 3 // 4, 3)), level)
        rest = marked & ~grown(level | dividers, 1)
        parts, _ = labelled_parts(rest)
        in_box = (shares(parts, self.inside) > 0.4)[parts]
        # On a filled-in reference, a divider could be a 1, so those well inside the box are put to the vote too.
        self.ticks = in_box & upright | dividers & ~level & ~grown(~self.inside, self.height // 8)
        self.print = marked & ~in_box & ~self.ticks
        self.pieces = in_box & ~grown(self.ticks, 1)
        self.points = self._points(marked)
        self.beside = np.zeros_like(self.inside)  # level with the box, and in no field
        self.beside[margin : margin + self.height] = True
        for x0, y0, x1, y1 in np.rint(boxes - np.tile(self._origin, 2)).clip(0).astype(int).tolist():
            self.beside[y0:y1, x0:x1] = False

    def _points(self, marked: Mask) -> Mask:
        """A printed point or comma: small, alone, and low in the box. Many of them are a dotted line."""
        parts, facts = labelled_parts(marked)
        _, tops, widths, heights, areas = facts.T
        is_small = (widths < 0.25 * self.height) & (heights < 0.35 * self.height) & (areas > 15)
        is_point = is_small & (tops > self._margin + 0.45 * self.height) & (shares(parts, self.inside) > 0.5)
        return np.asarray((is_point & (is_point.sum() <= MOST_POINTS))[parts])

    def ruling(self, printed: Mask) -> Ruling:
        lefts, _, _, heights, _ = labelled_parts(self.ticks & printed & self.inside)[1][1:].T
        return Ruling(
            cell_width=int(np.diff(np.sort(lefts)).max()) if len(lefts) > 2 else None,
            divider=int(lefts[0]) if len(lefts) == 1 and heights[0] > self.height / 2 else None,
        )

    def cut(self, pixels: Gray, transform: Transform) -> Cutout:
        gray, ink = self._cut(pixels, transform, SLACK)
        x, y, likeness = SLACK, SLACK, 1.0
        if self.print.sum() > self.height:
            # Tolerant of thickness, and blind to the writing, which lies off the print.
            template = cv2.GaussianBlur(self.ink * self.print, (0, 0), 1.5)
            overlaps = cv2.matchTemplate(np.minimum(ink, self.ink.max()), template - template.mean(), cv2.TM_CCORR)
            distances = np.hypot(*(np.indices(overlaps.shape) - SLACK))
            y, x = np.unravel_index((overlaps * (1 - 0.004 * distances)).argmax(), overlaps.shape)
        window = np.s_[y : y + self._size[1], x : x + self._size[0]]
        if self.print.sum() > self.height:
            strong = self.print & (self.ink > 0.5 * self.ink[self.print].max())
            likeness = float(grown(ink[window] > 0.1, 3)[strong].mean())
        corners = np.asarray(cv2.perspectiveTransform(self._corners, transform)[0], np.float32)
        is_on_page = bool((corners > -SLACK).all() and (corners < np.add(pixels.shape[::-1], SLACK)).all())
        rim, side = self._margin * 2 // 3, self._side - self._margin  # the crop shows what spills just over the box
        return Cutout(
            gray[window][rim : -rim or None, side : -side or None], ink[window], is_on_page and likeness > 0.7, corners
        )

    def _cut(self, pixels: Gray, transform: Transform, slack: int) -> tuple[Gray, Floats]:
        shift = np.array([[1, 0, self._origin[0] - slack], [0, 1, self._origin[1] - slack], [0, 0, 1]])
        size, flags = (self._size[0] + 2 * slack, self._size[1] + 2 * slack), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        gray = np.asarray(
            cv2.warpPerspective(pixels, transform @ shift, size, None, flags, cv2.BORDER_REPLICATE), np.uint8
        )
        ink = relative_darkness(np.asarray(cv2.GaussianBlur(gray, (0, 0), 0.7), np.uint8), WIDEST_STROKE)
        return gray, np.maximum(ink - np.median(ink[::3, ::3]), 0)


def _runs(mask: Mask, width: int, height: int, slack: bool = True) -> Mask:
    """Straight lines at least this long, which with `slack` may lean a little."""
    pixels = mask.astype(np.uint8)
    if slack:
        pixels = np.asarray(cv2.dilate(pixels, np.ones((3, 1) if width > height else (1, 3), np.uint8)), np.uint8)
    line = np.ones((height | 1, width | 1), np.uint8)
    return mask & (cv2.morphologyEx(pixels, cv2.MORPH_OPEN, line, borderValue=(0,)) > 0)


def _touching(mask: Mask, other: Mask) -> Mask:
    parts, _ = labelled_parts(mask)
    return np.asarray((shares(parts, grown(other, 2)) > 0)[parts])
