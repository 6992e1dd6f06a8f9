"""Read every table of a page, cell for cell."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from inkdigit.errors import LimitError
from inkdigit.pictures.pixels import Picture
from inkdigit.reading.confidence import Verdict
from inkdigit.reading.contract import LETTER
from inkdigit.reading.decoding import WORDS
from inkdigit.reading.page import Page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.recognition import BOX_REACH
from inkdigit.reading.regions import Region, Sides, apply, bounds, fitted_affine
from inkdigit.reading.reporting import box_on, unread_value, value_of
from inkdigit.reading.results import Table, Value
from inkdigit.reading.rules import Rule
from inkdigit.tables.columns import harmonised
from inkdigit.tables.grids import Grid, find_grids
from inkdigit.tables.ruling import find_ruling

MAX_RUNS = 4_000  # numbers and words on a page
OVERFLOW = "runs into the next cell"
ODD_SIZE = 2.2  # a ratio of heights, beyond which a number is taken for a stray and shapes no table


def read_tables(page: Page, picture: Picture, pipeline: Pipeline) -> tuple[Table, ...]:
    numbers = [found.corners for row in page.rows for found in row]
    words = [x.region.corners() for x in page.detections if not x.is_number]
    if not numbers:
        return ()
    if len(numbers) + len(words) > MAX_RUNS:
        raise LimitError(f"The page has more than the limit of {MAX_RUNS:,} numbers and words.")
    corners = np.array([*numbers, *words])
    heights = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1)
    height, is_number = float(np.median(heights[: len(numbers)])), np.arange(len(corners)) < len(numbers)
    is_usual = ~is_number | (np.abs(np.log(heights / height)) < np.log(ODD_SIZE))
    grids = find_grids(corners[is_usual], is_number[is_usual], find_ruling(page.levels, height), page.skew)
    return tuple(_table(grid, page, picture, pipeline) for grid in grids)


def _table(grid: Grid, page: Page, picture: Picture, pipeline: Pipeline) -> Table:
    lattice = grid.flattening.inverse(np.stack(np.meshgrid(grid.xs, grid.ys), axis=2))
    rows = []
    for y, (top, bottom) in enumerate(pairwise(grid.ys)):
        boxes = [(left, top, right, bottom) for left, right in pairwise(grid.xs)]
        corners = np.stack([lattice[y, :-1], lattice[y, 1:], lattice[y + 1, 1:], lattice[y + 1, :-1]], axis=1)
        regions = [Region(box, fitted_affine(box, own), True) for box, own in zip(boxes, corners, strict=True)]
        # Each cell is read whole, since the detector may have left out a minus or a 1 beside the ruling.
        verdicts = [pipeline.read(page.pixels, x, Rule(), _writing_in(grid, x.box)) for x in regions]
        written = [x for x in verdicts if x.candidates[0].labels]
        is_heading = 2 * sum(LETTER in x.candidates[0].labels for x in written) >= len(written)
        rows.append(
            [
                _value(x, page.on_picture(region), picture, is_heading).doubted(_overflow(grid, region.box, x))
                for x, region in zip(verdicts, regions, strict=True)
            ]
        )
    columns = [harmonised(_with_odd_words_flagged(list(column))) for column in zip(*rows, strict=True)]
    return Table(box_on(picture, apply(page.back, lattice)), tuple(zip(*columns, strict=True)))


def _writing_in(grid: Grid, cell: Sides) -> Sides | None:
    """The cell's width, at the height of the numbers that the detector saw there."""
    middles = (grid.boxes[:, :2] + grid.boxes[:, 2:]) / 2
    own = grid.boxes[((middles > cell[:2]) & (middles < cell[2:])).all(1) & grid.is_number]
    if not len(own):
        return None
    left, top, right, bottom = bounds(own)
    reach = BOX_REACH * (bottom - top)
    return max(cell[0], left - reach), top, min(cell[2], right + reach), bottom


def _overflow(grid: Grid, cell: Sides, verdict: Verdict) -> str | None:
    """Where one run of digits reaches well into two cells, nobody can tell where the first entry ends."""
    if not verdict.text:
        return None
    left, top, right, bottom = grid.boxes[grid.is_number].T
    reach, is_level = bottom - top, (2 * cell[1] < top + bottom) & (top + bottom < 2 * cell[3])
    is_across = [(left + reach < side) & (side < right - reach) & is_level for side in cell[::2]]
    return OVERFLOW if np.any(is_across) else None


def _value(verdict: Verdict, region: Region, picture: Picture, is_heading: bool) -> Value:
    """A cell of words keeps its crop and gives no digits. A blank one needs no crop."""
    if verdict.reason == WORDS or (is_heading and LETTER in verdict.candidates[0].labels):
        return unread_value(picture, region, margin=0)
    value = value_of(verdict, picture, region, Rule())
    return replace(value, crop=b"") if value.status == "empty" else value


def _with_odd_words_flagged(column: list[Value]) -> list[Value]:
    """What looks like a word in the midst of a column of numbers may be a number after all."""
    numbers = [index for index, value in enumerate(column) if value.text]
    words = [index for index, value in enumerate(column) if value.status == "empty" and value.crop]
    if len(numbers) <= len(words):
        return column
    return [
        value.doubted(WORDS) if index in words and index >= numbers[0] else value for index, value in enumerate(column)
    ]
