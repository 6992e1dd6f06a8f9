"""Training examples for the recogniser: snippets cut out as the reader would cut them, laid end to end."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inkdigit.pictures.ink import Floats
from inkdigit.reading.bands import Band, cut_band
from inkdigit.reading.contract import LETTER, LINE_HEIGHT, NOT_GLYPHS, SPACE
from inkdigit.synthesis.clutter import scenery
from inkdigit.synthesis.snippets import Scene, make_snippet
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.texts import WORDS

STRIP_WIDTH = 512
SEPARATION = 8


class Span(NamedTuple):
    """The columns at which a character starts and ends. It may be said within `reach` widths of their middle."""

    left: float
    right: float
    reach: float = 0.25


@dataclass(frozen=True)
class Line:
    """Ink `[LINE_HEIGHT, W]`, its text, and where each character lies."""

    ink: Floats
    text: str
    spans: list[Span]


def make_line(stock: Stock, rng: random.Random) -> Line:
    if rng.random() < 0.04:
        height = rng.randint(30, 110)
        width = round(height * rng.uniform(0.6, 1.6))
        return Line(cut_band(scenery((height, width), rng), Band(0, 0, width, height)), "", [])
    size = rng.choice((rng.uniform(11, 22), rng.uniform(20, 40), rng.uniform(28, 44)))
    scene = _turned(stock, rng, size) if rng.random() < 0.03 else make_snippet(stock, rng, size)

    glyphs = scene.boxes[[label not in NOT_GLYPHS for label in scene.labels]]
    top, bottom = glyphs[:, 1].min(), glyphs[:, 3].max()
    height = bottom - top
    # The finder's boxes are not exact, and on an uneven row the band is taller than its digits.
    above, below = (height * rng.choice((0.12, 0.12, 0.12, 0.25)) * rng.uniform(0, 2) for _ in range(2))
    before, after = (height * rng.uniform(0.1, 0.6) for _ in range(2))
    left, right = scene.boxes[:, 0].min() - before, scene.boxes[:, 2].max() + after
    band = Band(left, top - above, right, bottom + below, stretch=math.exp(rng.gauss(0, 0.11)))
    zoom = band.columns / (right - left)
    spans = [Span((box[0] - left) * zoom, (box[2] - left) * zoom) for box in scene.boxes]
    return Line(cut_band(scene.pixels, band), scene.labels, spans)


def _turned(stock: Stock, rng: random.Random, size: float) -> Scene:
    """Writing on its side or its head is no digit, which lets the reader tell which way up a page is."""
    turns = rng.choice((1, 2, 2, 3))
    digit = rng.choice("347" if turns == 2 else "2345789")
    scene = make_snippet(
        stock, rng, size, " ".join(rng.choices(WORDS, k=2)) if turns == 2 and rng.random() < 0.6 else digit
    )
    labels = "".join(label if label == SPACE else LETTER for label in scene.labels)
    return Scene(scene.pixels, labels[::-1], scene.boxes[::-1]).turned(turns)


def pack_strips(next_line: Callable[[], Line], rng: random.Random, count: int) -> list[Line]:
    """Lines packed into strips of one width, so that a batch wastes little on padding."""
    ink = np.zeros((count, LINE_HEIGHT, STRIP_WIDTH), np.float32)
    used, texts = [0] * count, [""] * count
    spans: list[list[Span]] = [[] for _ in range(count)]
    misfits = 0
    while misfits < 3:
        line = next_line()
        width = line.ink.shape[1]
        row = next((row for row in range(count) if used[row] + width <= STRIP_WIDTH), None)
        if row is None:
            misfits += 1
            continue
        start = used[row]
        ink[row, :, start : start + width] = line.ink
        if line.text and texts[row] and start - spans[row][-1].right < LINE_HEIGHT:
            texts[row] += SPACE
            spans[row].append(Span(spans[row][-1].right, start + line.spans[0].left))
        texts[row] += line.text
        spans[row] += [Span(start + left, start + right, reach) for left, right, reach in line.spans]
        used[row] += width + SEPARATION + rng.randrange(4)
    return [Line(*parts) for parts in zip(ink, texts, spans, strict=True)]
