"""A small picture of one phrase, with whatever a crop from a real page has around it."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Gray
from inkdigit.pictures.turning import turn_boxes, turn_picture
from inkdigit.reading.contract import DIGITS, MARKS, NOT_GLYPHS, SPACE
from inkdigit.synthesis import texts
from inkdigit.synthesis.camera import photograph
from inkdigit.synthesis.clutter import surround
from inkdigit.synthesis.hands import Hand
from inkdigit.synthesis.pens import Inked, Pen
from inkdigit.synthesis.sheet import Sheet
from inkdigit.synthesis.stock import Stock

COMB_SHARE = 0.06


@dataclass(frozen=True)
class Scene:
    """A made-up picture, with a label and a box (left, top, right, bottom) for each character that counts."""

    pixels: Gray
    labels: str
    boxes: NDArray[np.float64]

    def turned(self, quarter_turns: int) -> "Scene":
        """Turned anticlockwise."""
        boxes = turn_boxes(self.boxes, self.pixels.shape, quarter_turns)
        return Scene(turn_picture(self.pixels, quarter_turns), self.labels, boxes)


def make_snippet(stock: Stock, rng: random.Random, size: float, text: str | None = None) -> Scene:
    """Dark on light, with digits about `size` pixels high."""
    if text is None and rng.random() < COMB_SHARE:
        return _in_cells(stock, rng, size)
    text = text or texts.phrase(rng, stock.letters)
    # Words, signs and lists are as often printed as written.
    hand = Hand(stock, rng, wordy=len(text) > 1 and bool(text.strip(DIGITS + MARKS + "=")) and not texts.is_greek(text))
    pen = Pen(rng, hand.is_solid)
    writing = pen.draw(hand, text, size, rng.gauss(0, rng.choice((0.02, 0.12)) if len(text) == 1 else 0.025))
    if not writing.labels.strip(NOT_GLYPHS):
        return make_snippet(stock, rng, size)

    low, high = writing.boxes[:, :2].min(0), writing.boxes[:, 2:].max(0)
    reach = rng.choice((0.02, 0.1, 0.3, 0.6, 1.2))
    left, top, right, bottom = (size * rng.uniform(-0.03, reach * wider) for wider in (1.5, 1, 1.5, 1))
    width, height = np.maximum(high - low + (left + right, top + bottom), 4).astype(int)
    sheet = Sheet(width, height, size, rng)
    x, y = left - low[0], top - low[1]
    sheet.paste(writing, x, y)
    _add_ruling(sheet, rng)
    if reach > 0.05 and rng.random() < 0.22:
        _add_neighbour(sheet, pen.draw(hand, texts.digits(rng, len(text)), size), rng)
    for _ in range(rng.choice((0, 0, 0, 0, 1, 3))):
        speck_y = (
            rng.uniform(0, top + 0.2 * size) if rng.random() < 0.6 else height - rng.uniform(0, bottom - 0.2 * size)
        )
        sheet.speck(rng.uniform(0, width), speck_y, size * 0.04)
    keep = (left - 0.2 * size, top - 0.2 * size, width - right + 0.2 * size, height - bottom + 0.2 * size)
    border = surround((height, width), keep, rng) if reach > 0.5 and rng.random() < 0.15 else None
    return Scene(photograph(sheet.finished(), size, rng, border), sheet.labels, sheet.boxes)


def _in_cells(stock: Stock, rng: random.Random, size: float) -> Scene:
    """One digit in each of a form's boxes, or between the ticks of its comb. Digits may run into the lines."""
    hand, cell = Hand(stock, rng), rng.uniform(0.9, 1.7)
    writing = Pen(rng, hand.is_solid).draw(hand, texts.digits(rng, rng.randint(4, 9)), size, rng.gauss(0, 0.008), cell)
    if len(writing.labels) < 4:
        return make_snippet(stock, rng, size)
    margin = round(size * rng.uniform(0.5, 1.1))
    sheet = Sheet(writing.ink.shape[1] + 2 * margin, writing.ink.shape[0] + margin, size, rng)
    sheet.paste(writing, margin, margin / 2)
    middles, blanks = sheet.boxes[:, ::2].mean(1), rng.choice((0, 0, 1))
    walls = middles.mean() + (np.arange(len(middles) + 1 + blanks) - len(middles) / 2) * cell * size
    bottom = float(np.median(sheet.boxes[:, 3])) + size * rng.uniform(-0.08, 0.3)
    is_comb, lean = rng.random() < 0.5, rng.gauss(0, 0.03) * size
    top = bottom - size * (rng.uniform(0.35, 0.75) if is_comb else rng.uniform(1.2, 1.9))
    for x in walls:
        sheet.rule((x + lean, top), (x, bottom))
    for y in (bottom,) if is_comb else (top, bottom):
        sheet.rule((walls[0], y), (walls[-1], y))
    return Scene(photograph(sheet.finished(), size, rng), sheet.labels, sheet.boxes)


def _add_ruling(sheet: Sheet, rng: random.Random) -> None:
    boxes, size = sheet.glyph_boxes(), sheet.size
    (left, top), (right, bottom) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
    base, tilt, kind = float(np.median(boxes[:, 3])), rng.gauss(0, 0.02), rng.random()
    if kind < 0.25:
        sheet.rule_across(base + size * rng.uniform(-0.15, 0.3), tilt, dashed=rng.random() < 0.15)
        if rng.random() < 0.35:
            sheet.rule_across(top - size * rng.uniform(-0.1, 0.4), tilt)
    elif kind < 0.28:
        y = bottom + size * rng.uniform(0.08, 0.3)
        sheet.rule((left, y), (right, y + size * rng.gauss(0, 0.07)))
    elif kind < 0.42 and top > 0.3 * size:  # a table's cells, or a form's boxes or comb
        top, bottom = top - size * rng.uniform(0.25, 0.7), bottom + size * rng.uniform(0.1, 0.6)
        inked = sheet.boxes[[label != SPACE for label in sheet.labels]]
        gaps = zip(inked[:-1, 2], inked[1:, 0], strict=True)
        walls = [a + (b - a) * rng.uniform(0.3, 0.7) for a, b in gaps if b - a > 0.35 * size]
        is_comb = rng.random() < 0.35
        ends = (
            sheet.boxes[:, 0].min() - size * rng.uniform(0.1, 0.7),
            sheet.boxes[:, 2].max() + size * rng.uniform(0.1, 0.7),
        )
        for x in (*ends, *walls):
            sheet.rule((x, bottom - rng.uniform(0.2, 0.45) * size if is_comb else top), (x + tilt * size, bottom))
        for y in (bottom,) if is_comb else (top, bottom):
            sheet.rule_across(y) if rng.random() < 0.6 else sheet.rule((ends[0], y), (ends[1], y))
    elif 0.42 < kind < 0.45 and sheet.height > 1.5 * size:  # squared paper
        pitch = size * rng.uniform(0.6, 1.4)
        sheet.fade_ruling()
        for x in np.arange(rng.uniform(0, pitch), sheet.width, pitch):
            sheet.rule_down(x, tilt)
        for y in np.arange(rng.uniform(0, pitch), sheet.height, pitch):
            sheet.rule_across(y, tilt)
    # A margin line, which unlike a 1 runs on well above and below the writing.
    if rng.random() < 0.2 and min(top, sheet.height - bottom) > 0.4 * size:
        away = size * rng.uniform(0.1, 0.8)
        sheet.rule_down(left - away if rng.random() < 0.5 else right + away, rng.gauss(0, 0.03))


def _add_neighbour(sheet: Sheet, other: Inked, rng: random.Random) -> None:
    """The edge of the writing above, below or beside, cut off by the crop."""
    if not set(other.labels) & set(DIGITS):
        return
    own_low, own_high = sheet.boxes[:, :2].min(0), sheet.boxes[:, 2:].max(0)
    low, high = other.boxes[:, :2].min(0), other.boxes[:, 2:].max(0)
    x, y = own_low - low + (rng.gauss(0, 0.4 * sheet.size), 0)
    showing, clear = sheet.size * rng.uniform(0.05, 0.35), sheet.size * rng.uniform(0, 0.15)
    match rng.randrange(4):
        case 0:
            y = min(showing, own_low[1] - clear) - high[1]
        case 1:
            y = max(sheet.height - showing, own_high[1] + clear) - low[1]
        case 2 if other.labels[-1] != "1":
            x = min(showing / 2, own_low[0] - clear) - high[0]
        case 3 if other.labels[0] != "1":
            x = max(sheet.width - showing / 2, own_high[0] + clear) - low[0]
        case _:
            return
    sheet.paste(other, x, y, counts=False)
