"""Training examples for the detector: square patches of scenes, with what each of their cells should say."""

import math
import random
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, resized
from inkdigit.reading import contract
from inkdigit.reading.contract import CELL, CELL_VALUES, NUMBER, RULE_ACROSS, RULE_DOWN, WORDS
from inkdigit.reading.contrast import OFF_PAGE, local_contrast
from inkdigit.reading.regions import Affine, apply, corners_of, rotation
from inkdigit.synthesis import scenes
from inkdigit.synthesis.scenes import Scene
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.writing import Run

PATCH = 160
CELLS = PATCH // CELL
SEPARATION = 16
CORE = 0.2  # the middle line's half width, and how far it stops short of each end, in heights
FARTHEST_END = 1.5  # in heights
# What is known of a cell: how much its scores of writing, its scores of ruling, its geometry and its pose count.
OF_WRITING, OF_RULING, OF_GEOMETRY, OF_POSE = range(4)
_CENTRES = (np.stack(np.meshgrid(np.arange(CELLS), np.arange(CELLS)), axis=2) + 0.5) * CELL


class Patch(NamedTuple):
    contrast: Floats  # [2, PATCH, PATCH]
    wanted: Floats  # [CELLS, CELLS, CELL_VALUES]
    weights: Floats  # [CELLS, CELLS, 4]


def make_patch(stock: Stock, rng: random.Random) -> Patch:
    """One picture that fills the patch, or a few small ones, each prepared by itself as the reader would."""
    patch = Patch(
        np.zeros((2, PATCH, PATCH), np.float32),
        np.zeros((CELLS, CELLS, CELL_VALUES), np.float32),
        np.zeros((CELLS, CELLS, 4), np.float32),
    )
    patch.contrast[1], patch.weights[..., :OF_GEOMETRY] = OFF_PAGE, 1
    kind, side = rng.random(), PATCH + 16
    if kind < 0.08:
        _place(patch, scenes.photo(rng, side, side), -8, -8, rng)
    elif kind < 0.25:
        _place(patch, scenes.margin(stock, rng, _size(rng), rng.randint(70, side), rng.randint(90, side)), 0, 0, rng)
    elif kind < 0.64:
        _place(patch, scenes.page(stock, rng, max(_size(rng), 6), side, side, (36, 40, 21, 3)), -8, -8, rng)
    else:
        top = rng.randrange(8)
        while top < PATCH - 30:
            left, tallest = rng.randrange(8), 0
            while left < PATCH - 45:
                width, height = _place(patch, _small_scene(stock, rng), left, top, rng)
                left, tallest = left + width + SEPARATION, max(tallest, height)
            top += tallest + SEPARATION
    return patch


def _size(rng: random.Random) -> float:
    """Mostly a height to answer for, and at times one that is too small or too large."""
    low, high = rng.choices(((9.5, 26), (4, 9.5), (26, 130)), (74, 14, 12))[0]
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _small_scene(stock: Stock, rng: random.Random) -> Scene:
    kind = rng.random()
    if kind < 0.35 and stock.numbers and stock.lines:
        scene = scenes.real(stock.number(rng) if kind < 0.18 else rng.choice(stock.lines), rng)
        height = scene.runs[0].box[3] - scene.runs[0].box[1] if scene.runs else 40
        # Words that are too high to answer for have small letters of just the height of digits.
        return _scaled(scene, (min(_size(rng), 50) if kind < 0.28 else rng.uniform(24, 52)) / height)
    if kind < 0.42:
        return scenes.thumbnail(stock, rng)
    if kind < 0.9:
        return scenes.scrap(stock, rng, _size(rng))
    # A whole photo or page as the coarsest levels show it, where its outline could pass for a digit.
    scene = (
        scenes.photo(rng, 96, 96) if kind < 0.96 else scenes.page(stock, rng, 9, 96, rng.randint(60, 130), (1, 1, 1, 0))
    )
    return _scaled(scene, rng.uniform(0.2, 0.55))


def _scaled(scene: Scene, zoom: float) -> Scene:
    height, width = scene.pixels.shape[:2]
    pixels = resized(scene.pixels, round(width * zoom), round(height * zoom)).astype(np.uint8)
    return Scene(pixels, [run.moved(0, 0, zoom) for run in scene.runs], rules=None)


def _place(patch: Patch, scene: Scene, left: int, top: int, rng: random.Random) -> tuple[int, int]:
    """Posed and tilted at random. Returns the room that it took."""
    pose, is_light = rng.choices(range(5), contract.POSE_SHARES)[0], rng.random() < 0.14
    height, width = scene.pixels.shape[:2]
    tilt = rng.gauss(0, rng.choice((0.01, 0.04, 0.16)) if min(height, width) > 80 else 0.01)
    is_mirrored = pose == contract.MIRRORED
    to_patch = rotation(tilt - (0 if is_mirrored else pose * math.pi / 2)) * [-1 if is_mirrored else 1, 1, 1]
    size = np.array((height, width) if pose % 2 else (width, height))
    to_patch[:, 2] = size / 2 - to_patch[:, :2] @ (width / 2, height / 2)
    by_index = np.c_[to_patch[:, :2], apply(to_patch, np.full(2, 0.5)) - 0.5]
    pixels = cv2.warpAffine(scene.pixels, by_index, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    to_patch[:, 2] += left, top

    shown = np.s_[max(top, 0) : top + size[1], max(left, 0) : left + size[0]]
    contrast = local_contrast(np.asarray(255 - pixels if is_light else pixels, np.uint8))
    target = patch.contrast[:, *shown]
    target[:] = contrast[:, max(-top, 0) :, max(-left, 0) :][:, : target.shape[1], : target.shape[2]]
    in_scene = apply(np.asarray(cv2.invertAffineTransform(to_patch), np.float64), _CENTRES)
    is_shown = np.asarray(((in_scene > -CELL) & (in_scene < (width + CELL, height + CELL))).all(2))
    if scene.rules is None:
        patch.weights[is_shown, OF_RULING] = 0
    for start, end in scene.rules or ():
        _mark_rule(patch, apply(to_patch, np.array([start, end])), is_shown)
    visible = np.array([max(left, 0), max(top, 0), min(left + size[0], PATCH), min(top + size[1], PATCH)])
    for run in scene.runs:
        if run.label:
            details = pose, is_light != run.is_light, math.tan(tilt)
            _mark_run(patch, run, to_patch, in_scene, is_shown, visible, details)
    return size[0], size[1]


def _mark_rule(patch: Patch, ends: np.ndarray, is_shown: np.ndarray) -> None:
    along = ends[1] - ends[0]
    shares = np.clip((_CENTRES - ends[0]) @ along / max(along @ along, 1), 0, 1)
    distance = np.linalg.norm(_CENTRES - ends[0] - shares[..., None] * along, axis=2)
    channel = patch.wanted[..., RULE_ACROSS if abs(along[0]) > abs(along[1]) else RULE_DOWN]
    np.maximum(channel, np.clip(1.5 - distance / (0.75 * CELL), 0, 1) * is_shown, out=channel)


def _mark_run(
    patch: Patch,
    run: Run,
    to_patch: Affine,
    in_scene: np.ndarray,
    is_shown: np.ndarray,
    visible: np.ndarray,
    details: tuple[int, bool, float],
) -> None:
    (left, top, right, bottom), (pose, is_light, slope) = run.box, details
    height = bottom - top
    if not contract.LEAST_HEIGHT <= height <= contract.POSSIBLE_HEIGHTS[1]:
        return
    # 1 is the edge of the middle line. A ring around it is excused.
    down = ((top + bottom) / 2 - in_scene[..., 1]) / height
    reach = max((right - left) / 2 - CORE * height, 0.6 * CELL)
    beyond = np.abs(in_scene[..., 0] - (left + right) / 2) - reach
    distance = np.maximum(np.abs(down) / max(CORE, 0.6 * CELL / height), 1 + beyond / (0.25 * height))
    is_near = (distance < 1.6) & is_shown & (patch.wanted[..., : WORDS + 1].sum(2) == 0)
    if not is_near.any():
        return
    corners = apply(to_patch, corners_of(run.box))
    extent = np.ptp(corners, axis=0)
    shown = np.ptp(np.clip(corners, visible[:2], visible[2:]), axis=0)
    is_legible = shown[1 - pose % 2] > 0.8 * extent[1 - pose % 2] and shown[pose % 2] > min(
        0.8 * extent[pose % 2], 2 * height
    )
    is_sure = is_legible and contract.SURE_HEIGHTS[0] <= height <= contract.SURE_HEIGHTS[1]
    is_small, is_tiny = height < contract.SURE_HEIGHTS[0], height < contract.POSSIBLE_HEIGHTS[0]
    is_core, x = distance[is_near] <= 1, in_scene[is_near, 0]

    values = patch.wanted[is_near]
    values[:, NUMBER if run.is_number and not is_tiny else WORDS] = is_core
    values[:, contract.LOG_HEIGHT], values[:, contract.TO_MIDDLE] = (
        math.log(height / contract.USUAL_HEIGHT),
        down[is_near],
    )
    values[:, contract.TO_START] = np.minimum((x - left) / height, FARTHEST_END)
    values[:, contract.TO_END] = np.minimum((right - x) / height, FARTHEST_END)
    values[:, contract.SLOPE], values[:, contract.IS_LIGHT] = slope, is_light
    values[:, contract.POSES] = np.arange(5) == pose
    patch.wanted[is_near] = values
    # A long run has many cells, and a lone digit few; each run should count about alike.
    share = np.clip(12 / max(is_core.sum(), 1), 0.4, 2.5) * (1 if run.is_number else 0.5)
    weights = patch.weights[is_near]
    weights[:, OF_WRITING] = is_core * (1 if is_sure else 0.3 * (is_small and is_legible)) * share
    weights[:, OF_POSE] = np.where(is_core, 1, 0.3) * share * is_legible * (1 if is_sure else 0.5)
    weights[:, OF_POSE] *= 0.4 if is_small else 1  # a page holds many small runs
    weights[:, OF_GEOMETRY] = weights[:, OF_POSE] * (pose == 0)
    weights[:, OF_POSE] *= not is_tiny
    patch.weights[is_near] = weights
