"""Training examples for the recogniser: regions of scenes, cut out as the reader would cut them."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray, Pixels, gray_of
from inkdigit.reading.contract import LETTER, SPACE, STACKED
from inkdigit.reading.crops import crop
from inkdigit.reading.recognition import BOX_REACH
from inkdigit.reading.regions import Affine, Reference, Region, Sides, rotation
from inkdigit.synthesis import scenes
from inkdigit.synthesis.canvas import Canvas, Cell
from inkdigit.synthesis.scenes import Scene
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.writing import Piece, Run, box_around

WIDEST = 400  # columns
MOST_OF_A_SCENE = 8
# Writing on its head or in a mirror is no number, if it has one of these. That tells which way up a page is.
TELLING_DIGITS = {(-1, -1): "347", (-1, 1): "34679"}


@dataclass(frozen=True)
class Example:
    """A crop's channels, and the pieces to be read there, with boxes in its pixels."""

    channels: Floats
    pieces: list[Piece]


def made_up_examples(stock: Stock, rng: random.Random) -> Iterator[Example]:
    """Without end. Those of one scene come together."""
    while True:
        size = rng.choice((rng.uniform(10.5, 22), rng.uniform(20, 30), rng.uniform(24, 36)))
        kind = rng.random()
        if kind < 0.25 and stock.numbers:
            scene = scenes.real(stock.number(rng), rng)
        elif kind < 0.28 and stock.lines:
            scene = scenes.real(rng.choice(stock.lines), rng)
        elif 0.28 < kind < 0.325:
            scene = scenes.thumbnail(stock, rng)
        elif 0.325 < kind < 0.345:
            scene = scenes.photo(rng, rng.randint(30, 110), rng.randint(30, 90))
        elif 0.345 < kind < 0.37:
            scene = scenes.margin(stock, rng, size, round(size * rng.uniform(4, 8)), round(size * rng.uniform(3, 6)))
        elif kind < 0.78:
            scene = scenes.scrap(stock, rng, size)
        else:
            scene = scenes.page(stock, rng, size, round(size * rng.uniform(8, 15)), round(size * 7), (8, 34, 32, 26))
        yield from examples_of(scene, rng)


def examples_of(scene: Scene, rng: random.Random) -> Iterator[Example]:
    height, width = scene.pixels.shape[:2]

    def is_whole(box: Sides) -> bool:
        slack = 0.15 * (box[3] - box[1])
        return min(box[:2]) > -slack and box[2] < width + slack and box[3] < height + slack

    cells = [cell for cell in scene.cells if is_whole(cell.box) and all(is_whole(run.box) for run in cell.runs)]
    runs = [
        run for run in scene.runs if is_whole(run.box) and (run.is_number or rng.random() < 0.3 or len(scene.runs) < 4)
    ]
    if len(scene.cells) == 1:  # a scrap
        cells, runs = (
            (cells, [])
            if rng.random() < (0.25 if len(scene.pixels) > 32 else 0.4) or not runs
            else ([], [rng.choice(runs)])
        )
    reference = _reference(scene.canvas, rng) if scene.canvas and len(scene.cells) > 1 and rng.random() < 0.65 else None
    if rng.random() < 0.15:  # the sheet that serves as the reference is read too
        reference = gray_of(scene.pixels)
    made = [
        example_of_cell(scene, cell, reference, rng) for cell in rng.sample(cells, min(len(cells), MOST_OF_A_SCENE - 2))
    ]
    made += [
        example_of_run(scene, run, rng) for run in rng.sample(runs, min(len(runs), 2 if cells else MOST_OF_A_SCENE - 3))
    ]
    if scene.canvas and not scene.canvas.is_typed and len(runs) > 2 and rng.random() < 0.5:
        made.append(_against_itself(scene, rng.choice([x for x in scene.runs if is_whole(x.box)]), rng))
    if not scene.runs or (len(scene.runs) > 2 and rng.random() < 0.3):
        made += [_of_nothing(scene, rng) for _ in range(1 if scene.canvas else 2)]
    yield from filter(None, made)


def example_of_run(scene: Scene, run: Run, rng: random.Random) -> Example | None:
    """As a detector marks it: roughly, and at times with its neighbour or without its first or last character."""
    runs, (left, top, right, bottom) = [run], run.box
    height = bottom - top
    if not run.label:  # a dash or a cross, which may pass for a digit of any size
        height = max(height, right - left) * rng.uniform(0.7, 1.2) + 4
        top, bottom = (top + bottom - height) / 2, (top + bottom + height) / 2
    elif run.label == LETTER and right - left > 2 * height and rng.random() < 0.5:  # a letter or two of a word
        part = height * rng.uniform(0.45, 1)
        left, top = rng.uniform(left, right - part), top + rng.uniform(0.2, 0.8) * (height - part)
        box = left, top, left + part * rng.uniform(0.4, 1.6), top + part
        return cut(scene.pixels, Region.along(box), box, [Run([Piece(LETTER, box)])], rng)
    elif rng.random() < (0.15 if len(scene.cells) > 1 else 0.35):
        level = [x for x in scene.runs if abs(x.box[1] - top) < 0.4 * height and 0 < x.box[0] - right < 1.5 * height]
        runs += [x for x in level[:1] if len(x.label + run.label) > 2 and x.box[2] < scene.pixels.shape[1]]
        left, top, right, bottom = box_around([piece for x in runs for piece in x.pieces if piece.label])
    if len(run.label) > 1 and rng.random() < 0.12:
        short = rng.uniform(0.1, 0.6) * min(height, (right - left) / 2)
        left, right = (left + short, right) if rng.random() < 0.5 else (left, right - short)
    box = _roughly((left, top, right, bottom), rng)
    if rng.random() < 0.025 and len(runs) == 1:
        across, down = flip = rng.choice(list(TELLING_DIGITS))
        if set(run.label) & set(TELLING_DIGITS[flip] + LETTER):
            middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
            flipped = np.array([[across, 0, (1 - across) * middle[0]], [0, down, (1 - down) * middle[1]]])
            return cut(scene.pixels, Region(box, flipped), box, [Run([Piece(LETTER, box)])], rng)
    return cut(scene.pixels, Region(box, _askew(box, rng), is_light=run.is_light), box, runs, rng)


def example_of_cell(scene: Scene, cell: Cell, reference: Gray | None, rng: random.Random) -> Example | None:
    """Whole, or drawn to the size of its writing. A label or a unit that the reference shows too is not read."""
    is_label = reference is not None and not cell.is_printed
    runs = [run for run in cell.runs if run.label and not (run.is_form and is_label)]
    pieces = [piece for run in runs for piece in run.pieces if piece.label]
    left, top, right, bottom = cell.box
    slack = min(bottom - top, right - left) * rng.choice((0.02, 0.04, 0.09))
    box = (
        left + rng.gauss(0, slack),
        top + rng.gauss(0, slack),
        right + rng.gauss(0, slack),
        bottom + rng.gauss(0, slack),
    )
    if any(a.box[2] > b.box[0] for a, b in pairwise(sorted(runs, key=lambda run: run.box[0]))):
        runs = [run for run in runs if not run.is_form]  # the label above an answer is not read with it
        pieces = [piece for run in runs for piece in run.pieces if piece.label]
    focus = box
    if pieces and pieces[0].label != STACKED:
        written = box_around(pieces)
        if rng.random() < (0.45 if written[3] - written[1] > 0.4 * (bottom - top) else 0.7):
            start, upper, end, lower = _roughly(written, rng)
            reach = rng.choice((0, 1, 1)) * BOX_REACH * (lower - upper)
            focus = min(start, max(box[0], start - reach)), upper, max(end, min(box[2], end + reach)), lower
    to_page = _askew(box, rng)
    shift = np.array([[0, 0, rng.gauss(0, slack / 2)], [0, 0, rng.gauss(0, slack / 2)]]) * rng.choice((0, 1, 1))
    copy = None if reference is None else Reference(reference, to_page + shift)
    return cut(scene.pixels, Region(box, to_page, True, reference=copy), focus, runs, rng)


def _against_itself(scene: Scene, run: Run, rng: random.Random) -> Example | None:
    """A run with its own sheet as the reference is read only if it is handwritten. Forms find their print by that."""
    if not run.label:
        return None
    box = _roughly(run.box, rng)
    to_page = _askew(box, rng)
    region = Region(box, to_page, False, run.is_light, Reference(gray_of(scene.pixels), to_page))
    return cut(scene.pixels, region, box, [] if run.is_form else [run], rng)


def _of_nothing(scene: Scene, rng: random.Random) -> Example | None:
    """A detector's false alarm."""
    height, width = scene.pixels.shape[:2]
    tall = min(scene.canvas.size * rng.uniform(0.6, 1.3), height) if scene.canvas else height * rng.uniform(0.2, 1)
    wide = min(tall * rng.uniform(0.3, 2), width)
    x, y = rng.uniform(0, width - wide), rng.uniform(0, height - tall)
    if scene.canvas and not scene.canvas.is_free(x + wide / 2, y + tall / 2, max(wide, tall) * 0.7):
        return None
    box = x, y, x + wide, y + tall
    is_fixed, is_light = (not scene.canvas and rng.random() < 0.3 for _ in range(2))
    return cut(scene.pixels, Region.along(box, 0, is_fixed, is_light), box, [], rng)


def cut(pixels: Pixels, region: Region, focus: Sides, runs: list[Run], rng: random.Random) -> Example | None:
    """None if the writing does not show whole."""
    if min(focus[2] - focus[0], focus[3] - focus[1]) < 1 or focus[3] - focus[1] < 4:
        return None
    cropped = crop(pixels, region, focus, math.exp(rng.gauss(0, 0.12)))
    (left, top, right, _), (across, down) = cropped.window, cropped.zoom
    pieces: list[Piece] = []
    for run in sorted(runs, key=lambda run: run.box[0]):
        own = [piece for piece in run.pieces if piece.label]
        if own and pieces:
            pieces.append(Piece(SPACE, (pieces[-1].box[2], top, max(own[0].box[0], pieces[-1].box[2]), top)))
        pieces += own
    is_whole = all(left < (x.box[0] + x.box[2]) / 2 < right for x in pieces)
    if not is_whole or cropped.channels.shape[2] > WIDEST:
        return None
    moved = [
        replace(x, box=((a - left) * across, (b - top) * down, (c - left) * across, (d - top) * down))
        for x in pieces
        for a, b, c, d in [x.box]
    ]
    return Example(cropped.channels, moved)


def _roughly(box: Sides, rng: random.Random) -> Sides:
    left, top, right, bottom = box
    error = (bottom - top) * rng.choice((0.04, 0.07, 0.12))
    left, right = left + rng.gauss(0, 1.3 * error), right + rng.gauss(0, 1.3 * error)
    narrow = max(0.25 * (bottom - top) - right + left, 0) / 2
    return left - narrow, top + rng.gauss(0, error), right + narrow, bottom + rng.gauss(0, error)


def _askew(box: Sides, rng: random.Random) -> Affine:
    """Turned and sheared a little about its middle, but so that its ends stay on the writing."""
    middle, length = np.array([box[0] + box[2], box[1] + box[3]]) / 2, (box[2] - box[0]) / max(box[3] - box[1], 1)
    affine = rotation(rng.gauss(0, min(0.05, 0.1 / max(length, 1))))
    affine[0, 1] += rng.gauss(0, rng.choice((0.03, 0.03, 0.15)))
    affine[:, 2] = middle - affine[:, :2] @ middle
    return affine


def _reference(canvas: Canvas, rng: random.Random) -> Gray:
    """A blank copy of the form, or one filled in with other values, with the same ones, or this very sheet."""
    kind, ink = rng.random(), canvas.ink
    if kind < 0.35:
        ink = np.zeros_like(ink)
    elif kind < 0.72 or canvas.is_typed:
        row = canvas.cells[0].box[3] - canvas.cells[0].box[1]
        ink = np.roll(ink[:, ::-1] if canvas.is_typed else ink, (round(row), round(rng.gauss(0, canvas.size))), (0, 1))
    elif kind < 0.87:
        ink = np.roll(ink, [round(rng.gauss(0, 0.15 * canvas.size)) for _ in "yx"], (0, 1))
    dark = np.maximum(ink * rng.uniform(0.3, 1), np.maximum(canvas.print, canvas.tint * rng.uniform(0, 0.3)))
    blurred = cv2.GaussianBlur(dark, (0, 0), max(0.3, canvas.size * rng.uniform(0, 0.04)))
    return np.asarray(255 - 230 * blurred, np.uint8)
