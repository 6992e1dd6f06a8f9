"""Find the runs of writing on a page, of any size, by showing the detector an image pyramid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats, Pixels, halved, resized, shrunk
from inkdigit.reading import contract
from inkdigit.reading.contract import CELL, CELL_VALUES, DETECTOR_STRIDE, NUMBER, RULE_ACROSS, RULE_DOWN, WORDS
from inkdigit.reading.contrast import OFF_PAGE, local_contrast
from inkdigit.reading.models import Network
from inkdigit.reading.regions import Points, Region, areas, bounds, overlaps

FINEST_PIXELS = 2_200_000  # print of 10 points on A4 is then 14 pixels high
LEAST_SCORE = 0.3
SAME_PLACE = 0.5  # the share of a box that another must cover
FAINTEST_LOGIT = -3  # of small writing, at which the finest level is searched there
CONTEXT = 32  # pixels around a part of a level that the detector gets too
TILE = 512
RIM = DETECTOR_STRIDE // CELL  # cells
PEAKEDNESS = 4  # the power by which a run's surest cells decide its score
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

    @cached_property
    def box(self) -> Points:
        """Upright on the page."""
        return np.array(bounds(self.region.corners()))

    @property
    def length(self) -> float:
        return self.region.box[2] - self.region.box[0]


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
    """From fine to coarse. The finest level is searched only where the next one shows small writing."""
    (finest, zoom), *coarser = _pyramid(page)
    levels = [Level(_outputs(level, detector), zoom) for level, zoom in coarser]
    guide = levels[0].cells if levels and min(finest.shape[:2]) > 4 * CONTEXT else None
    return [Level(_outputs(finest, detector, guide), zoom), *levels]


def detections(levels: list[Level]) -> list[Detection]:
    """A run that several levels saw comes once. One may also come in parts, or lie within a much larger one."""
    found = [detection for level in levels for kind in (NUMBER, WORDS) for detection in _runs(level, kind)]
    found.sort(key=lambda detection: -detection.score)
    boxes, is_number = np.reshape([x.box for x in found], (-1, 4)), np.array([x.is_number for x in found])
    sizes, is_kept = areas(boxes), np.ones(len(found), bool)
    for index, box in enumerate(boxes[:-1]):
        if is_kept[index]:
            rest = slice(index + 1, None)
            is_same = overlaps(boxes[rest], box) > SAME_PLACE * np.maximum(sizes[rest], sizes[index])
            is_kept[rest] &= ~is_same | (is_number[rest] != is_number[index])
    return [*compress(found, is_kept)]


def _pyramid(page: Pixels) -> Iterator[tuple[Pixels, Points]]:
    """The page at its finest useful scale, then halved until writing that fills it is small enough; with the zooms."""
    height, width = page.shape[:2]
    if (zoom := contract.USUAL_HEIGHT / max(height, width)) > 1:
        level = resized(page, round(width * zoom), round(height * zoom)).astype(np.uint8)
    else:
        level = shrunk(page, math.sqrt(FINEST_PIXELS / (height * width)))
    yield level, (zooms := np.divide(level.shape[1::-1], (width, height)))
    while max(level.shape[:2]) > contract.SURE_HEIGHTS[1] and min(level.shape[:2]) >= 2 * contract.SURE_HEIGHTS[0]:
        yield (level := halved(level)), (zooms := zooms / 2)


def _outputs(level: Pixels, detector: Network, guide: Floats | None = None) -> Floats:
    """For the level with a rim of one stride around it. `guide` holds the outputs for the next coarser one."""
    if guide is None and level.shape[0] * level.shape[1] <= TILE**2:
        return _cells_of(level, detector)
    height, width = (math.ceil(side / DETECTOR_STRIDE) * DETECTOR_STRIDE for side in level.shape[:2])
    cells = np.zeros((CELL_VALUES, height // CELL + 2 * RIM, width // CELL + 2 * RIM), np.float32)
    cells[: WORDS + 1] = -np.inf
    parts = [(0, 0, width, height)]
    if guide is not None:
        parts = [(x, y, min(right, width), min(bottom, height)) for x, y, right, bottom in _small_writing(guide)]
        for rule, plane in ((x, cells[x]) for x in (RULE_ACROSS, RULE_DOWN)):  # where nothing is written, too
            plane[:] = cv2.resize(guide[rule], None, fx=2, fy=2)[RIM:, RIM:][: len(plane), : plane.shape[1]]
    for left, top, right, bottom in (tile for part in parts for tile in _tiles(*part)):
        x, y = max(left - CONTEXT, 0), max(top - CONTEXT, 0)
        outputs = _cells_of(level[y : bottom + CONTEXT, x : right + CONTEXT], detector)
        own = cells[:, top // CELL : bottom // CELL + 2 * RIM, left // CELL : right // CELL + 2 * RIM]
        own[:] = outputs[:, (top - y) // CELL :, (left - x) // CELL :][:, : own.shape[1], : own.shape[2]]
    return cells


def _small_writing(guide: Floats) -> Iterator[Sequence[int]]:
    """Boxes around it, in the finer level's pixels. A cell of the guide is one stride of those."""
    is_small = guide[contract.LOG_HEIGHT] < math.log(contract.SURE_HEIGHTS[1] / 2 / contract.USUAL_HEIGHT)
    is_marked = (np.maximum(guide[NUMBER], guide[WORDS]) > FAINTEST_LOGIT) & is_small
    reach = CONTEXT // DETECTOR_STRIDE
    near = cv2.dilate(is_marked.astype(np.uint8), np.ones((reach + 1, 2 * reach + 1), np.uint8))[RIM:, RIM:]
    is_done = np.zeros(near.shape, bool)
    parts = cv2.connectedComponentsWithStats(near)[2][1:, :4].tolist()
    for x, y, width, height in sorted(parts, key=lambda part: -part[2] * part[3]):
        if not is_done[y : y + height, x : x + width].all():
            is_done[y : y + height, x : x + width] = True
            yield [side * DETECTOR_STRIDE for side in (x, y, x + width, y + height)]


def _tiles(left: int, top: int, right: int, bottom: int) -> Iterator[tuple[int, int, int, int]]:
    """A large part is searched in tiles, to bound the memory."""
    for y, x in product(range(top, bottom, TILE), range(left, right, 2 * TILE)):
        yield x, y, min(x + 2 * TILE, right), min(y + TILE, bottom)


def _cells_of(part: Pixels, detector: Network) -> Floats:
    height, width = (-(-side // DETECTOR_STRIDE) + 2 for side in part.shape[:2])
    rimmed = np.zeros((2, height * DETECTOR_STRIDE, width * DETECTOR_STRIDE), np.float32)
    rimmed[1] = OFF_PAGE
    rimmed[:, DETECTOR_STRIDE:, DETECTOR_STRIDE:][:, : len(part), : part.shape[1]] = local_contrast(part)
    outputs = detector(rimmed).reshape(CELL_VALUES, 2, 2, height, width)
    cells = np.empty((CELL_VALUES, 2 * height, 2 * width), np.float32)
    for row, column in np.ndindex(2, 2):  # several times quicker than one transposition
        cells[:, row::2, column::2] = outputs[:, row, column]
    return cells


def _runs(level: Level, kind: int) -> Iterator[Detection]:
    """Each is a connected piece of middle line."""
    is_marked = level.cells[kind] > math.log(LEAST_SCORE / (1 - LEAST_SCORE))
    is_marked &= level.cells[contract.LOG_HEIGHT] > math.log(contract.POSSIBLE_HEIGHTS[0] / contract.USUAL_HEIGHT)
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

    scores = means(chances, chances**PEAKEDNESS)
    poses = np.stack([means(logits) for logits in cells[contract.POSES]], axis=1)
    poses -= np.logaddexp.reduce(poses, axis=1, keepdims=True)
    middles, is_light = means(down), means(cells[contract.IS_LIGHT]) > 0
    starts, stops = ends(-1, contract.TO_START), ends(1, contract.TO_END)
    boxes = np.stack(
        [starts, middles - heights / 2, np.maximum(stops, starts + CELL / level.zoom[0]), middles + heights / 2], 1
    )
    as_numbers = scores if kind == NUMBER else means(1 / (1 + np.exp(-cells[NUMBER])))
    for box, angle, light, score, as_number, pose in zip(
        boxes.tolist(), angles.tolist(), is_light, scores, as_numbers, poses, strict=True
    ):
        yield Detection(
            Region.along(tuple(box), angle, is_light=bool(light)), float(score), kind == NUMBER, float(as_number), pose
        )
