"""What a page shows in and around a field, beside the reference: is it hidden, and did someone write next to it?"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from inkdigit.forms.alignment import PATCH, STRONG, Alignment, Sketch
from inkdigit.pictures.ink import Gray, Pixels, gray_of
from inkdigit.reading.regions import Points, Sides, bounds, corners_of, overlaps

FAINT = 35  # in a sketch
RIM = 3  # pixels of a sketch on both sides of a box's edge, in which its lines lie
LEAST_SHOWN = 0.55  # of the print on the rim
SHIFT_COST = 0.04  # how much more must show for each pixel that a box is moved
LEAST_INK = 14  # pixels of a sketch, for the smallest digit
RULED = 0.75  # the share of an edge that a cell's line covers
GLARE, DULL = 250, 235  # gray levels: burnt-out paper, and paper that is well short of that
LEAST_GLARE = 0.07  # of a box
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Surroundings:
    """Boxes are in the reference's pixels."""

    def __init__(self, reference: Sketch, boxes: Sequence[Sides]) -> None:
        self._zoom, self._ink = np.tile(reference.zoom, 2), reference.ink
        self._near_print = cv2.dilate(reference.ink, _NEIGHBOURS, iterations=2) > FAINT
        self._beside = [list(self._free_places(box, np.array(boxes))) for box in boxes]

    def _window(self, box: Sides, rim: int = 0) -> tuple[slice, slice]:
        left, top, right, bottom = (
            np.add(np.rint(self._zoom * box), (-rim, -rim, rim, rim)).clip(0).astype(int).tolist()
        )
        return slice(top, bottom), slice(left, right)

    def _free_places(self, box: Sides, boxes: Points) -> Iterator[Sides]:
        """Those of its size on its four sides, unless they are another field's or a cell of the same table."""
        width, height = box[2] - box[0], box[3] - box[1]
        near = min(width, 2 * height)
        left, top, right, bottom = box
        for place, axis in (
            ((left, bottom, right, bottom + height), 1),
            ((left, top - height, right, top), 1),
            ((right, top, right + near, bottom), 0),
            ((left - near, top, left, bottom), 0),
        ):
            is_taken = overlaps(boxes, np.array(place)).max() > near * height * (1 - RULED)
            if not is_taken and not self._is_in_table(place, axis):
                yield place

    def _is_in_table(self, place: Sides, axis: int) -> bool:
        """The lines that bound the field along that way run on past the place."""
        ink = self._near_print[self._window(place, RIM)]
        edges = (ink[:, : 2 * RIM], ink[:, -2 * RIM :]) if axis else (ink[: 2 * RIM].T, ink[-2 * RIM :].T)
        return not ink.size or all(edge.any(1).mean() > RULED for edge in edges)

    def is_divided(self, box: Sides) -> bool:
        """By just one line from top to bottom, as between euros and cents."""
        is_line = self._near_print[self._window(box)][:, 2 * RIM : -2 * RIM].all(0)
        return bool(np.count_nonzero(np.diff(is_line)) == 2)

    def new_ink(self, box: Sides, alignment: Alignment) -> Sides | None:
        """Around what the page has there and the reference has not, if that could be a digit."""
        window = self._window(box)
        rows, columns = np.nonzero((alignment.flattened[window] > STRONG) & ~self._near_print[window])
        if len(rows) < LEAST_INK:
            return None
        points = np.stack([columns + window[1].start, rows + window[0].start], axis=1)
        return bounds(np.array([points.min(0) - 1, points.max(0) + 2]) / self._zoom[:2])

    def written_beside(self, index: int, alignment: Alignment) -> list[Sides]:
        return [place for place in self._beside[index] if self.new_ink(place, alignment)]

    def located(self, box: Sides, alignment: Alignment) -> Sides | None:
        """The box, moved to where the print along its edges fits best. None if much of that print is missing."""
        rows, columns = window = self._window(box, RIM)
        on_rim = (self._ink[window] > STRONG).astype(np.float32)
        on_rim[2 * RIM : -2 * RIM, 2 * RIM : -2 * RIM] = 0
        if (count := on_rim.sum()) < LEAST_INK * RIM:
            return box
        reach = max(min(min(on_rim.shape) // 2 - RIM, PATCH), 0)  # never as far as the next row
        corner = np.array([[1, 0, reach - columns.start], [0, 1, reach - rows.start]], np.float32)
        around = cv2.warpAffine(alignment.flattened, corner, np.add(on_rim.shape[::-1], 2 * reach).tolist())
        shown = (
            cv2.matchTemplate((cv2.dilate(around, _NEIGHBOURS) > FAINT).astype(np.float32), on_rim, cv2.TM_CCORR)
            / count
        )
        shifts = np.indices(shown.shape)[::-1] - reach
        best = np.unravel_index((shown - SHIFT_COST * np.hypot(*shifts)).argmax(), shown.shape)
        moved = corners_of(box) + shifts[:, *best] / self._zoom[:2]
        return bounds(moved) if shown[best] >= LEAST_SHOWN else None


def has_glare(page: Pixels, corners: Points) -> bool:
    """A spot in the box is burnt out, though the paper around it is not."""
    left, top, right, bottom = bounds(corners)
    reach = max(right - left, bottom - top)
    inside, around = (
        _gray_within(page, box) for box in (bounds(corners), (left - reach, top - reach, right + reach, bottom + reach))
    )
    return bool(inside.size and (inside >= GLARE).mean() > LEAST_GLARE and np.median(around) < DULL)


def _gray_within(page: Pixels, box: Sides) -> Gray:
    left, top, right, bottom = (max(round(side), 0) for side in box)
    part = page[top:bottom:2, left:right:2]
    return gray_of(np.ascontiguousarray(part)) if part.size else part
