"""Find the runs of writing on a page, of any size, by showing the detector an image pyramid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats, Pixels, resized, shrunk
from inkdigit.reading import contract
from inkdigit.reading.contract import CELL, CELL_VALUES, DETECTOR_STRIDE, NUMBER, WORDS
from inkdigit.reading.contrast import OFF_PAGE, local_contrast
from inkdigit.reading.crops import GRAIN
from inkdigit.reading.models import Network
from inkdigit.reading.regions import Points, Region, areas, boxes_around, overlaps

FINEST_PIXELS = 2_200_000  # print of 10 points on A4 is then 14 pixels high
LEAST_SCORE = 0.3
SAME_PLACE = 0.5  # the share of the smaller box that two detections have in common
COVERED = 0.75  # the share of a detection that a better one of its size must cover to replace it
SAME_SIZE = 1.6  # a ratio of heights
WHOLE_BONUS = 0.25  # the power of its length by which a whole run outranks a part of it
BLOCK, CONTEXT = 16, 2  # pixels in the side of a block; and the blocks around any detail that the detector gets too
BAND = 24  # blocks; a higher part of a page is searched in bands, to bound the memory
LEAST_DETAIL = 10  # gray levels within a block, beyond the paper's grain
PEAKEDNESS = 4  # the power by which a run's surest cells decide its score
ODD_SIZE_SCORE = 0.5  # what is left of that at the least or greatest possible height
END_REACH = 0.4  # in heights: how far from an end of a run its cells still know well where that is
LEVEL_PRIOR = 3  # in heights squared: what keeps a short run from seeming to climb or fall


@dataclass(frozen=True)
class Detection:
    """`poses` are the log probabilities of the ways up, as in the contract."""

    region: Region
    score: float
    is_number: bool
    number_score: float  # also for words, which may be a number after all
    poses: Floats


@dataclass(frozen=True)
class Level:
    """The detector's outputs `[CELL_VALUES, rows, columns]` for one level of the pyramid."""

    cells: Floats
    zoom: Points  # from the page's pixels to the level's, across and down

    def to_page(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """The x and y of the cells' middles."""
        x, y = (
            ((index + 0.5) * CELL - DETECTOR_STRIDE) / zoom
            for index, zoom in zip((columns, rows), self.zoom, strict=True)
        )
        return x.astype(np.float32), y.astype(np.float32)


def search(page: Pixels, detector: Network) -> list[Level]:
    return [
        Level(_outputs(level, detector), np.divide(level.shape[1::-1], page.shape[1::-1])) for level in _pyramid(page)
    ]


def detections(levels: list[Level]) -> list[Detection]:
    """A run that several levels saw comes once, but one may lie within a much larger one."""
    found = [detection for level in levels for kind in (NUMBER, WORDS) for detection in _runs(level, kind)]
    boxes, is_number = boxes_around([x.region.corners() for x in found]), np.array([x.is_number for x in found])
    heights, sizes = boxes[:, 3] - boxes[:, 1], areas(boxes)
    is_open, kept = np.ones(len(found), bool), []
    for index in np.argsort(-rank(np.array([x.score for x in found]), boxes)).tolist():
        if is_open[index]:
            kept.append(found[index])
            is_alike = (is_number == is_number[index]) & (np.abs(np.log(heights / heights[index])) < np.log(SAME_SIZE))
            is_open &= ~is_alike | (overlaps(boxes, boxes[index]) < COVERED * sizes)
    return kept


def rank(scores: Points | float, boxes: Points) -> Points:
    """A whole outranks its parts: a run its digits, and a large digit its loop."""
    sizes = boxes[..., 2:] - boxes[..., :2]
    return np.asarray(scores * sizes.max(-1) ** WHOLE_BONUS / sizes[..., 1] ** (WHOLE_BONUS / 2))


def _pyramid(page: Pixels) -> Iterator[Pixels]:
    """The page at its finest useful scale, then halved until writing that fills it is small enough."""
    height, width = page.shape[:2]
    zoom = math.sqrt(FINEST_PIXELS / (height * width))
    if max(height, width) < contract.USUAL_HEIGHT:
        zoom = contract.USUAL_HEIGHT / max(height, width)
        yield resized(page, round(width * zoom), round(height * zoom)).astype(np.uint8)
        return
    yield (level := shrunk(page, zoom))
    while max(level.shape[:2]) > contract.SURE_HEIGHTS[1] and min(level.shape[:2]) >= 2 * contract.SURE_HEIGHTS[0]:
        yield (level := shrunk(level, 0.5))


def _outputs(level: Pixels, detector: Network) -> Floats:
    """For the level with a rim of one stride around it. Blank paper is not searched."""
    rows, columns = (-(-side // DETECTOR_STRIDE) + 2 for side in level.shape[:2])
    cells = np.zeros((CELL_VALUES, 2 * rows, 2 * columns), np.float32)
    cells[: contract.LOG_HEIGHT] = -np.inf
    for left, top, right, bottom in _detailed_parts(level):
        x, y = max(left - CONTEXT * BLOCK, 0), max(top - CONTEXT * BLOCK, 0)
        said = _cells_of(level[y : bottom + CONTEXT * BLOCK, x : right + CONTEXT * BLOCK], detector)
        own = cells[
            :,
            top // CELL : (bottom + 2 * DETECTOR_STRIDE) // CELL,
            left // CELL : (right + 2 * DETECTOR_STRIDE) // CELL,
        ]
        own[:] = said[:, (top - y) // CELL :, (left - x) // CELL :][:, : own.shape[1], : own.shape[2]]
    return cells


def _cells_of(part: Pixels, detector: Network) -> Floats:
    height, width = (-(-side // DETECTOR_STRIDE) + 2 for side in part.shape[:2])
    rimmed = np.zeros((2, height * DETECTOR_STRIDE, width * DETECTOR_STRIDE), np.float32)
    rimmed[1] = OFF_PAGE
    rimmed[:, DETECTOR_STRIDE:, DETECTOR_STRIDE:][:, : len(part), : part.shape[1]] = local_contrast(part)
    said = detector(rimmed).reshape(CELL_VALUES, 2, 2, height, width)
    cells = np.empty((CELL_VALUES, 2 * height, 2 * width), np.float32)
    for row, column in np.ndindex(2, 2):  # several times quicker than one transposition
        cells[:, row::2, column::2] = said[:, row, column]
    return cells


def _detailed_parts(level: Pixels) -> Iterator[tuple[int, int, int, int]]:
    if min(level.shape[:2]) < BLOCK * (2 * CONTEXT + 2):
        yield from (
            (x, 0, x + BAND * BLOCK * (2 * CONTEXT + 2), len(level))
            for x in range(0, level.shape[1], BAND * BLOCK * (2 * CONTEXT + 2))
        )
        return
    # The range of each colour within a block; the pairs of pixels that are averaged first calm the grain.
    calm, window = shrunk(level, 0.5), np.ones((BLOCK // 2 + 1,) * 2, np.uint8)
    ranges = cv2.morphologyEx(calm, cv2.MORPH_GRADIENT, window, anchor=(0, 0))[:: BLOCK // 2, :: BLOCK // 2]
    ranges = ranges.reshape(*ranges.shape[:2], -1).max(2)
    has_detail = (ranges > LEAST_DETAIL + min(np.quantile(ranges, GRAIN), LEAST_DETAIL)).astype(np.uint8)
    near = cv2.dilate(has_detail, np.ones((2 * CONTEXT - 1,) * 2, np.uint8))
    is_done = np.zeros(near.shape, bool)
    parts = cv2.connectedComponentsWithStats(near)[2][1:, :4].tolist()
    for x, y, width, height in sorted(parts, key=lambda part: -part[2] * part[3]):
        if not is_done[y : y + height, x : x + width].all():
            is_done[y : y + height, x : x + width] = True
            for top in range(y, y + height, BAND):
                yield x * BLOCK, top * BLOCK, (x + width) * BLOCK, min(top + BAND, y + height) * BLOCK


def _runs(level: Level, kind: int) -> Iterator[Detection]:
    """Each is a connected piece of middle line."""
    is_marked = level.cells[kind] > math.log(LEAST_SCORE / (1 - LEAST_SCORE))
    if not is_marked.any():
        return
    count, parts = cv2.connectedComponents(is_marked.astype(np.uint8))
    rows, columns = np.nonzero(is_marked)
    cells, (x, y), run = level.cells[:, rows, columns], level.to_page(rows, columns), parts[rows, columns] - 1
    chances = 1 / (1 + np.exp(-cells[kind]))

    def means(values: Floats, weights: Floats = chances) -> Floats:
        return np.asarray(np.bincount(run, values * weights) / np.bincount(run, weights), np.float32)

    level_heights = contract.USUAL_HEIGHT * np.exp(means(cells[contract.LOG_HEIGHT]).clip(-2, 2))
    heights = level_heights / np.float32(level.zoom[1])
    y += cells[contract.TO_MIDDLE] * heights[run]
    dx, dy = (x - means(x)[run]) / heights[run], (y - means(y)[run]) / heights[run]
    slopes = (means(dx * dy) + LEVEL_PRIOR * means(cells[contract.SLOPE])) / (means(dx * dx) + LEVEL_PRIOR)
    angles = np.arctan(slopes)
    along, down = (
        (x * np.cos(angles)[run] + y * np.sin(angles)[run]),
        (y * np.cos(angles)[run] - x * np.sin(angles)[run]),
    )

    def ends(direction: int, channel: int) -> Floats:
        farthest = np.full(count - 1, -np.inf, np.float32)
        np.maximum.at(farthest, run, direction * along)
        nearness = np.exp((direction * along - farthest[run]) / (END_REACH * heights[run]))
        return means(along + direction * cells[channel] * heights[run], chances * nearness)

    # Outside the sure heights the detector was free to say anything, and another level sees the run better.
    sizes = (contract.POSSIBLE_HEIGHTS[0], *contract.SURE_HEIGHTS, contract.POSSIBLE_HEIGHTS[1])
    fitness = np.interp(level_heights, sizes, (ODD_SIZE_SCORE, 1, 1, ODD_SIZE_SCORE))
    scores = means(chances, chances**PEAKEDNESS) * fitness
    poses = np.stack([means(logits) for logits in cells[contract.POSES]], axis=1)
    poses -= np.logaddexp.reduce(poses, axis=1, keepdims=True)
    middles, is_light = means(down), means(cells[contract.IS_LIGHT]) > 0
    starts, stops = ends(-1, contract.TO_START), ends(1, contract.TO_END)
    boxes = np.stack(
        [starts, middles - heights / 2, np.maximum(stops, starts + CELL / level.zoom[0]), middles + heights / 2], 1
    )
    as_numbers = scores if kind == NUMBER else fitness * means(1 / (1 + np.exp(-cells[NUMBER])))
    for box, angle, light, score, as_number, pose in zip(
        boxes.tolist(), angles.tolist(), is_light, scores, as_numbers, poses, strict=True
    ):
        yield Detection(
            Region.along(tuple(box), angle, is_light=bool(light)), float(score), kind == NUMBER, float(as_number), pose
        )
