"""Training examples for the finder: patches of pages, tables, small crops and photos, with every glyph's box."""

import math
import random
from dataclasses import dataclass

import numpy as np

from inkdigit.pictures.ink import Floats, local_contrast, resized
from inkdigit.reading.contract import NOT_GLYPHS, TURN_SHARES
from inkdigit.synthesis import texts
from inkdigit.synthesis.camera import photograph
from inkdigit.synthesis.clutter import scenery, surround
from inkdigit.synthesis.hands import Hand
from inkdigit.synthesis.noise import noise
from inkdigit.synthesis.pens import Inked, Pen
from inkdigit.synthesis.sheet import Sheet
from inkdigit.synthesis.snippets import Scene, make_snippet
from inkdigit.synthesis.stock import Stock

PATCH = 128
SEPARATION = 12
MAX_PHRASES = 14


@dataclass(frozen=True)
class Glyph:
    label: str
    box: tuple[float, float, float, float]
    is_light: bool
    quarter_turns: int
    is_whole: bool  # False if the picture's edge cuts much of it off


@dataclass(frozen=True)
class Patch:
    contrast: Floats  # [PATCH, PATCH]
    glyphs: list[Glyph]


def make_patch(stock: Stock, rng: random.Random) -> Patch:
    """One picture that fills the patch, or a few small ones, each prepared by itself as the reader would."""
    patch = Patch(np.zeros((PATCH, PATCH), np.float32), [])
    kind = rng.random()
    if kind < 0.14:
        _place(patch, Scene(scenery((PATCH, PATCH), rng), "", np.zeros((0, 4))), 0, 0, rng)
    elif kind < 0.55:
        side = PATCH if rng.random() < 0.8 else rng.randint(30, PATCH)
        _place(patch, make_page(stock, rng, side, _glyph_size(rng)), 0, 0, rng)
    else:
        top = rng.randrange(8)
        while top < PATCH - 24:
            left, tallest = rng.randrange(8), 0
            while left < PATCH - 30:
                scene = _miniature(stock, rng) if rng.random() < 0.25 else make_snippet(stock, rng, _glyph_size(rng))
                height, width = _place(patch, scene, left, top, rng)
                left, tallest = left + width + SEPARATION, max(tallest, height)
            top += tallest + SEPARATION
    return patch


def _miniature(stock: Stock, rng: random.Random) -> Scene:
    """A whole photo or sheet as the coarsest scales show it, where its outline could pass for one glyph."""
    if rng.random() < 0.5:
        pixels = scenery((PATCH, PATCH), rng)
    else:
        page = make_page(stock, rng, 64, rng.uniform(5, 12)).pixels
        margins = [(rng.randint(0, 50), rng.randint(0, 50)) for _ in range(2)]
        around = rng.choice((np.median(page), np.median(page), rng.randint(0, 120)))
        padded = np.pad(np.tile(page, (rng.randint(1, 2), 1)), margins, constant_values=around)
        pixels = np.asarray(
            np.clip(padded * (1 + rng.choice((0, 0.03, 0.15)) * noise(rng, padded.shape, 60)), 0, 255), np.uint8
        )
    zoom = rng.uniform(0.15, 0.45)
    small = resized(pixels, round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
    return Scene(small.astype(np.uint8), "", np.zeros((0, 4)))


def _glyph_size(rng: random.Random) -> float:
    """Mostly a size to answer for, and at times one to stay silent about."""
    low, high = rng.choices(((11, 30), (3.5, 11), (30, 110)), (76, 11, 13))[0]
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _place(patch: Patch, scene: Scene, left: int, top: int, rng: random.Random) -> tuple[int, ...]:
    turns, is_light = rng.choices(range(4), TURN_SHARES)[0], rng.random() < 0.2
    scene = scene.turned(turns)
    pixels = scene.pixels[: PATCH - top, : PATCH - left].astype(np.float32)
    height, width = pixels.shape
    patch.contrast[top : top + height, left : left + width] = local_contrast(255 - pixels if is_light else pixels)
    for label, box in zip(scene.labels, scene.boxes, strict=True):
        x0, y0, x1, y1 = np.clip(box, 0, (width, height, width, height)).tolist()
        shown = (x1 - x0) * (y1 - y0) / ((box[2] - box[0]) * (box[3] - box[1]))
        if label not in NOT_GLYPHS and shown > 0.35:
            patch.glyphs.append(Glyph(label, (left + x0, top + y0, left + x1, top + y1), is_light, turns, shown > 0.7))
    return pixels.shape


def make_page(stock: Stock, rng: random.Random, side: int, size: float) -> Scene:
    """A square of a page: rows of writing, on plain, ruled or tabled paper."""
    sheet, tilt = Sheet(side, side, size, rng), rng.gauss(0, rng.choice((0.01, 0.04, 0.12)))
    is_wordy, layout = rng.random() < 0.2, rng.choices(("plain", "ruled", "table", "squared"), (45, 20, 28, 7))[0]
    hand = Hand(stock, rng, is_wordy)
    pen = Pen(rng, hand.is_solid)
    longest = rng.choice((1, 1, 2, 3))
    row_pitch = size * (
        rng.uniform(1.4, 3.5) if layout == "table" else rng.choice((1.25, 1.6, 2, 3)) * rng.uniform(1, 1.2)
    )
    column_pitch = size * (longest * (0.8 + max(hand.gap, 0)) + rng.uniform(0.6, rng.choice((2, 2, 4))))
    rows = np.arange(-rng.uniform(0, row_pitch), side, row_pitch)
    columns = np.arange(-rng.uniform(0, column_pitch), side, column_pitch)
    filled, budget = rng.choice((0, 0.3, 0.7, 1, 1, 1)), MAX_PHRASES

    for y in rows:
        x = columns[0] if layout == "table" else rng.uniform(-size, side / 3)
        while x < side and budget:
            text = (
                rng.choice((texts.word, texts.prose))(rng)
                if is_wordy and rng.random() < 0.8
                else texts.phrase(rng, stock.letters)
            )
            if layout == "table":
                text = texts.digits(rng, rng.randint(1, longest))
            step = column_pitch
            if rng.random() < filled and y + row_pitch > size / 2:
                writing, budget = pen.draw(hand, text, size, tilt), budget - 1
                height, width = writing.ink.shape
                if layout != "table":
                    step = width + size * rng.uniform(0.2, 2.5)
                middle = x + step / 2 + rng.gauss(0, 0.08 * size)
                centre = y + row_pitch / 2 + (middle - side / 2) * math.tan(tilt) + rng.gauss(0, 0.08 * size)
                lean = (centre - side / 2) * math.tan(tilt)
                sheet.paste(writing, middle - lean - width / 2, centre - height / 2)
            x += step

    _rule(sheet, layout, rows, columns, tilt, rng)
    if rng.random() < 0.08:  # writing on the back that shows through
        back = pen.draw(hand, texts.digits(rng, 5), size)
        mirrored = Inked(back.ink[:, ::-1], "", back.boxes)
        sheet.paste(mirrored, rng.uniform(-size, side / 2), rng.uniform(0, side), False, rng.uniform(0.04, 0.12))
    for _ in range(rng.choice((0, 0, 2, 6))):
        sheet.speck(rng.uniform(0, side), rng.uniform(0, side), rng.choice((0.5, 1, 3)))
    if rng.random() < (0.15 if sheet.labels else 0.6):
        x, y, radius = rng.uniform(0, side), rng.uniform(0, side), rng.uniform(4, 20)
        if (np.abs(sheet.boxes - (x, y, x, y)).reshape(-1, 2).max(1) > 2.5 * radius).all():
            sheet.punch(x, y, radius)
    border = None
    if rng.random() < 0.3:
        middle = np.array([[0.4, 0.4, 0.6, 0.6]]) * side
        boxes = sheet.boxes if sheet.labels else middle
        border = surround((side, side), (*boxes[:, :2].min(0), *boxes[:, 2:].max(0)), rng)
    return Scene(photograph(sheet.finished(), min(size, 30), rng, border), sheet.labels, sheet.boxes)


def _rule(sheet: Sheet, layout: str, rows: np.ndarray, columns: np.ndarray, tilt: float, rng: random.Random) -> None:
    if layout == "plain":
        return
    if layout == "squared":
        sheet.fade_ruling()
        rows = columns = np.arange(0, sheet.width, max(sheet.size * rng.uniform(0.6, 1.4), 3))
    elif layout == "ruled":
        rows, columns = (
            rows - rng.uniform(0, 0.6) * (rows[1] - rows[0] - sheet.size if len(rows) > 1 else 0),
            columns[:0],
        )
    wobble = rng.choice((0, 0, 0.02))  # ruled by hand
    for y in rows:
        sheet.rule_across(y, tilt + rng.gauss(0, wobble))
    for x in columns:
        sheet.rule_down(x, tilt + rng.gauss(0, wobble))
    if layout == "table" and rng.random() < 0.5:  # the table ends inside the picture
        sheet.erase_ruling_outside(*(_edge(lines, rng, last) for last in (False, True) for lines in (columns, rows)))


def _edge(lines: np.ndarray, rng: random.Random, is_last: bool) -> float:
    line = lines[-1 if is_last else min(1, len(lines) - 1)]
    return float(line + rng.uniform(1, 4) * (1 if is_last else -1))
