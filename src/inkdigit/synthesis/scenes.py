"""A made-up picture, with all that is known of it. The detector and the recogniser learn from the same kinds."""

import random
from dataclasses import dataclass, field

import cv2
import numpy as np

from inkdigit.pictures.ink import Pixels, resized
from inkdigit.reading.contract import DIGITS, LETTER
from inkdigit.synthesis import layouts, texts
from inkdigit.synthesis.blemishes import blemish
from inkdigit.synthesis.camera import photograph, rephotographed
from inkdigit.synthesis.canvas import Canvas, Cell, Point
from inkdigit.synthesis.clutter import scenery, surround
from inkdigit.synthesis.handwriting import Sample
from inkdigit.synthesis.noise import noise
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.strokes import HEIGHT
from inkdigit.synthesis.writing import Piece, Run


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    runs: list[Run] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    rules: list[tuple[Point, Point]] | None = field(default_factory=list)  # None where they are not known
    canvas: Canvas | None = None


def scrap(stock: Stock, rng: random.Random, size: float) -> Scene:
    author = layouts.Author(stock, rng, size)
    return _finished(layouts.scrap(author), author)


def page(stock: Stock, rng: random.Random, size: float, width: int, height: int, shares: tuple[int, ...]) -> Scene:
    """`shares` are those of notes, tables, forms and boxes for marks."""
    author = layouts.Author(stock, rng, size)
    layout = rng.choices((layouts.notes, layouts.table, layouts.form, layouts.marks), shares)[0]
    return _finished(layout(author, width, height), author)


def margin(stock: Stock, rng: random.Random, size: float, width: int, height: int) -> Scene:
    """A number or none, alone on much paper, often beside the edge of the page."""
    author, canvas = layouts.Author(stock, rng, size), Canvas(width, height, size, rng)
    writing = author.write(rng.choice("0001147") if rng.random() < 0.3 else author.phrase())
    left, top, right, bottom = writing.box
    x, y = rng.uniform(0, max(width - right + left, 0)), rng.uniform(0, max(height - bottom + top, 0))
    if rng.random() < 0.8:
        canvas.write(writing, x, y)
    for _ in range(rng.choice((0, 0, 1, 2))):  # a clerk's ticks and crosses
        place = rng.uniform(0, width - size), rng.uniform(0, height - size)
        if canvas.is_free(*place, 2.5 * size):
            canvas.write(author.write(texts.no_number(rng), size * rng.uniform(0.5, 1.1)), *place)
    for wall in (x - size * rng.uniform(0.2, 2), x + right - left + size * rng.uniform(0.1, 2)):
        if rng.random() < 0.4:
            canvas.rule((wall, -2), (wall + rng.gauss(0, 1), height + 2))
    if rng.random() < 0.35:  # the first or last strokes of lines that run off the picture
        is_left, showing = rng.random() < 0.3, size * rng.uniform(0.2, 0.9)
        for level in np.arange(rng.uniform(0, height / 2), height, size * rng.uniform(1.5, 4)).tolist():
            words = author.write(author.words(), size * rng.uniform(0.6, 1.2))
            if canvas.is_free(0 if is_left else width, level, 2 * size):
                canvas.paste(words, showing - words.box[2] + words.box[0] if is_left else width - showing, level)
    return _finished(canvas, author, edge_chance=0.6)


def _finished(canvas: Canvas, author: layouts.Author, edge_chance: float = 0.12) -> Scene:
    rng, border = author.rng, None
    blemish(canvas, author)
    if rng.random() < edge_chance:
        boxes = np.array([run.box for run in canvas.runs] or [(canvas.width / 2, canvas.height / 2) * 2])
        keep = (*(boxes[:, :2].min(0) - 0.2 * canvas.size), *(boxes[:, 2:].max(0) + 0.2 * canvas.size))
        border = surround(canvas.ink.shape, keep, rng)
    return Scene(photograph(canvas, author.stock.papers, rng, border), canvas.runs, canvas.cells, canvas.rules, canvas)


def real(sample: Sample, rng: random.Random) -> Scene:
    """On its own paper. Of a line, a few words are taken."""
    assert sample.box
    pixels, box = sample.pixels, sample.box
    if not sample.label:
        start = rng.choice(sample.word_gaps[:-1])
        stop = min((x for x in sample.word_gaps if x > start + 3 * len(pixels)), default=pixels.shape[1])
        pixels = pixels[:, start : min(stop, start + 6 * len(pixels))]
        if (words := sample.words(start, start + pixels.shape[1])) is None:
            return photo(rng, *pixels.shape[::-1])
        inked = np.flatnonzero((words[0] > 0.3).any(0)).tolist()
        box = inked[0], words[2], inked[-1], words[2] + words[1]
    runs = [Run([Piece(sample.label or LETTER, box)])]
    return Scene(rephotographed(pixels, rng), runs, [Cell((0, 0, pixels.shape[1], len(pixels)), runs)], None)


def thumbnail(stock: Stock, rng: random.Random) -> Scene:
    """One digit as data sets and small canvases have it: a few pixels high, bold, and often touching the edges."""
    digit = rng.choice(DIGITS)
    if (points := rng.choice(stock.inked_set(rng)[digit]).ink) is None:
        return thumbnail(stock, rng)
    x, y = np.array([(points[0] + rng.gauss(0, 0.15) * points[1]) * rng.uniform(0.8, 1.25), points[1]]) * HEIGHT
    x, y = (axis - axis.min() + 4 for axis in (x, y))
    ink = np.zeros((int(y.max()) + 5, int(x.max()) + 5), np.float32)
    ink[y.astype(int), x.astype(int)] = points[2]
    boldness = rng.choice((2, 3, 3, 5)) if points[2].sum() < 0.2 * HEIGHT**2 else 2
    ink = np.minimum(cv2.dilate(ink, np.ones((boldness, boldness), np.uint8)) * rng.uniform(1, 2), 1)
    left, top, width, height = cv2.boundingRect((ink > 0.3).astype(np.uint8))
    side = rng.choice((16, 16, 20, 28, 28, 32))
    zoom = side * rng.choice((1, 1, 0.72, rng.uniform(0.55, 1))) / max(width, height)
    small = resized(ink[top : top + height, left : left + width], round(width * zoom), round(height * zoom))
    top, left = (round((side - extent) * rng.choice((0.5, rng.random()))) for extent in small.shape)
    ink = np.zeros((side, side), np.float32)
    ink[top : top + len(small), left : left + small.shape[1]] = small
    blurred = cv2.GaussianBlur(ink, (0, 0), rng.choice((0.3, 0.5, rng.uniform(0.3, side / 22))))
    runs = [Run([Piece(digit, (left, top, left + small.shape[1], top + len(small)))])]
    return Scene(np.asarray(255 - blurred * rng.choice((255, 180)), np.uint8), runs, [Cell((0, 0, side, side), runs)])


def photo(rng: random.Random, width: int, height: int) -> Scene:
    """Of anything but writing."""
    gray = scenery((height, width), rng)
    if rng.random() < 0.5:
        return Scene(gray, rules=None)
    tables = [
        np.interp(np.arange(256), (0, 85, 170, 255), [x + rng.gauss(0, 35) for x in (0, 85, 170, 255)]) for _ in "rgb"
    ]
    pixels = np.transpose(tables)[gray]
    for channel in range(3):
        pixels[..., channel] += rng.choice((0, 10, 30)) * noise(rng, gray.shape, rng.uniform(4, 30))
    return Scene(np.clip(pixels, 0, 255).astype(np.uint8), rules=None)
