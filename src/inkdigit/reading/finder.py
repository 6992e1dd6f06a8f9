"""Find glyphs of any size: show the finder the picture at a ladder of scales, from coarse to fine."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray, local_contrast, resized
from inkdigit.reading import contract
from inkdigit.reading.contract import CELL, FINDER_STRIDE
from inkdigit.reading.glyphs import SURE, Glyphs, Numbers
from inkdigit.reading.models import Model
from inkdigit.reading.overlaps import without_overlaps
from inkdigit.reading.strays import LEAST_DEPTH, without_strays

FINEST_PIXELS = 2_200_000  # print of 10 points on A4 is then 14 pixels high
LARGEST_ZOOM, ENLARGED_PIXELS = 1.5, 100_000  # a picture this small may hold digits of 8 pixels
THUMBNAIL = 48
LEAST_SCORE = 0.3
TILE, MARGIN = 320, 24
SEARCHED_WHOLE = 25_000  # pixels; on a level this small, looking for blank parts would save nothing
OUTLINE_PER_SIDE = 30
LEAST_DETAIL = 6  # gray levels


def find_glyphs(pixels: Gray, model: Model) -> Glyphs:
    """Boxes are in the picture's pixels."""
    found: list[Glyphs] = []
    for level in reversed(_ladder(pixels)):
        to_picture = np.tile(np.divide(pixels.shape[::-1], level.shape[::-1]), 2)
        # What the level just before found is searched once more, in case it was a block of small writing.
        settled = Glyphs.joined(found[:-1])
        if _is_close_up(settled, Glyphs.joined(found), pixels):
            break
        explained = settled.boxes[settled.scores > SURE] / to_picture
        here = Glyphs.joined([_search(level, tile, model) for tile in _tiles(level, explained)])
        found.append(here.moved_to(here.boxes * to_picture))
    glyphs = without_overlaps(without_strays(Glyphs.joined(found), pixels))
    if max(pixels.shape) > THUMBNAIL:
        return glyphs
    # Whatever cut out a thumbnail took it for a digit, which outweighs the finder's own glance.
    glyphs = glyphs if len(glyphs) else _filling(pixels)
    return replace(glyphs, is_digit=np.maximum(glyphs.is_digit, 0.95))


def _is_close_up(settled: Glyphs, found: Glyphs, pixels: Gray) -> bool:
    """Sure digits fill much of the picture, and a closer look found nothing smaller: the rest would be grain."""
    sizes = settled.sizes[(settled.scores * settled.is_digit > SURE) & (settled.sizes > 0.25 * min(pixels.shape))]
    return bool(len(sizes)) and not (found.sizes[found.scores > SURE] < sizes.min() / 2).any()


def _filling(pixels: Gray) -> Glyphs:
    """The whole picture as one glyph: in a tight crop, no paper is left to tell a 1 from a ruled line."""
    height, width = pixels.shape
    darkest, lightest = int(pixels.min()), int(pixels.max())
    if lightest - darkest < LEAST_DEPTH or min(height, width) < contract.POSSIBLE_SIZES[0]:
        return Glyphs.joined([])
    is_light = pixels[:, [0, -1]].mean() < (darkest + lightest) / 2
    half = np.array([0.5])
    return Glyphs(
        np.array([[0.0, 0, width, height]]), 1.5 * half, half, np.array([float(is_light)]), np.full((1, 4), 0.25)
    )


def _ladder(pixels: Gray) -> list[Floats]:
    """The picture at its finest useful scale, then halved until a glyph that fills it is small enough."""
    height, width = pixels.shape
    zoom = min(LARGEST_ZOOM, math.sqrt(FINEST_PIXELS / pixels.size))
    if pixels.size > ENLARGED_PIXELS:
        zoom = 1 if zoom > 0.9 else max(zoom, 0.5)
    zoom = max(zoom, 1.2 * contract.TYPICAL_SIZE / max(height, width))
    levels = [resized(pixels, round(width * zoom), round(height * zoom))]
    while max(levels[-1].shape) > contract.SURE_SIZES[1] and min(levels[-1].shape) > contract.POSSIBLE_SIZES[0] * 2:
        levels.append(resized(levels[-1], levels[-1].shape[1] // 2, levels[-1].shape[0] // 2))
    return levels


def _tiles(level: Floats, explained: Numbers) -> Iterator[tuple[int, int, int, int]]:
    """The parts of a level that hold detail which no known glyph accounts for."""
    if level.size <= SEARCHED_WHOLE:
        yield 0, 0, level.shape[1], level.shape[0]
        return
    sharpness = cv2.absdiff(level, cv2.blur(level, (7, 7)))
    # Detail must stand out from the paper's grain, which the typical pixel shows.
    detail = np.asarray(sharpness > LEAST_DETAIL + 4 * np.median(sharpness[::9, ::9]), np.uint8)
    slack = 0.12 * (explained[:, 2:] - explained[:, :2]).max(1, keepdims=True)
    for left, top, right, bottom in np.maximum(explained + slack * (-1, -1, 1, 1), 0).astype(int):
        # A glyph's outline grows with its side; more detail than that is smaller writing.
        if np.count_nonzero(inside := detail[top:bottom, left:right]) < OUTLINE_PER_SIDE * max(inside.shape):
            inside[:] = 0
    for top in range(0, level.shape[0], TILE):
        for left in range(0, level.shape[1], TILE):
            tile = detail[top : top + TILE, left : left + TILE]
            if cv2.countNonZero(tile) >= contract.POSSIBLE_SIZES[0]:
                x, y, width, height = cv2.boundingRect(tile)
                # A glyph's centre may lie in the next tile, a little way from its ink in this one.
                yield left + x - CELL, top + y - CELL, left + x + width + CELL, top + y + height + CELL


def _search(level: Floats, tile: tuple[int, int, int, int], model: Model) -> Glyphs:
    """The glyphs whose centre lies in the tile."""
    left, top = max(tile[0] - MARGIN, 0), max(tile[1] - MARGIN, 0)
    contrast = local_contrast(level[top : tile[3] + MARGIN, left : tile[2] + MARGIN])
    height, width = (-(-side // FINDER_STRIDE) + 1 for side in contrast.shape)
    padded = np.zeros((1, height * FINDER_STRIDE, width * FINDER_STRIDE), np.float32)
    padded[0, CELL : CELL + contrast.shape[0], CELL : CELL + contrast.shape[1]] = contrast
    outputs = model(padded).reshape(contract.CELL_VALUES, 2, 2, height, width)

    lower, inner, rows, columns = np.nonzero(outputs[contract.SCORE] > math.log(LEAST_SCORE / (1 - LEAST_SCORE)))
    cells = outputs[:, lower, inner, rows, columns].T.astype(np.float64)
    places = np.stack([2 * columns + inner, 2 * rows + lower], axis=1)
    centres = (places + 0.5 + cells[:, contract.OFFSET] - 1) * CELL + (left, top)
    extents = contract.TYPICAL_SIZE * np.exp(np.clip(cells[:, contract.LOG_SIZE], -3, 2))
    # Outside the sure sizes the finder was free to say anything, and another level sees the glyph better.
    edges = (contract.POSSIBLE_SIZES[0] - 2, *contract.SURE_SIZES, contract.POSSIBLE_SIZES[1] + 6)
    scores = _sigmoid(cells[:, contract.SCORE]) * np.interp(extents.max(1), edges, (0.3, 1, 1, 0.3))
    turns = np.exp(cells[:, contract.TURNS] - cells[:, contract.TURNS].max(1, keepdims=True))
    glyphs = Glyphs(
        np.concatenate([centres - extents / 2, centres + extents / 2], axis=1),
        scores,
        _sigmoid(cells[:, contract.IS_DIGIT]),
        _sigmoid(cells[:, contract.IS_LIGHT]),
        turns / turns.sum(1, keepdims=True),
    )
    glyphs = glyphs[(scores > LEAST_SCORE) & (centres >= tile[:2]).all(1) & (centres <= tile[2:]).all(1)]
    corners_and_extents = np.concatenate([glyphs.boxes[:, :2], glyphs.extents], axis=1)
    return glyphs[np.array(cv2.dnn.NMSBoxes(corners_and_extents.tolist(), glyphs.scores.tolist(), 0, 0.5), int)]


def _sigmoid(logits: Numbers) -> Numbers:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
