"""Put a hand's points on paper with a pen."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats, Gray, resized
from inkdigit.reading.contract import SPACE
from inkdigit.synthesis.hands import Hand
from inkdigit.synthesis.noise import noise
from inkdigit.synthesis.strokes import HEIGHT

BORDER = 10


@dataclass(frozen=True)
class Inked:
    """Ink `[H, W]` from 0 to 1, with a label and a box (left, top, right, bottom) for each character."""

    ink: Floats
    labels: str
    boxes: NDArray[np.float64]


class Pen:
    def __init__(self, rng: random.Random, solid: bool) -> None:
        self._rng = rng
        self._pixels = (
            rng.choice((1, 1, 2, 3)) if solid else rng.choices(range(2, 13), (17, 22, 20, 13, 9, 6, 4, 3, 2, 2, 1))[0]
        )
        self._tip = self._make_tip(is_nib=not solid and self._pixels > 3 and rng.random() < 0.25)
        self._is_hollow = rng.random() < (0.07 if self._pixels > 8 else 0.01 if solid else 0)
        self._pressure = 0 if solid else rng.choice((0, 0.1, 0.2, 0.3))
        self._roughness = rng.choice((0, 0, 0, 0.1, 0.25))

    def _make_tip(self, is_nib: bool) -> Gray:
        offsets = np.arange(self._pixels) - (self._pixels - 1) / 2
        x, y = offsets[None], offsets[:, None]
        tip = np.hypot(x, y) <= self._pixels / 2
        if is_nib:
            angle = self._rng.uniform(-1, 0.4)
            tip &= np.abs(y * math.cos(angle) - x * math.sin(angle)) <= max(1, self._pixels / 5)
        return np.asarray(tip, np.uint8)

    def draw(self, hand: Hand, text: str, size: float, tilt: float = 0, cell: float | None = None) -> Inked:
        """The text with digits about `size` pixels high, along a line that falls by `tilt` radians."""
        rng, written = self._rng, hand.write(text, self._pixels / HEIGHT, cell)
        if not written:
            return Inked(np.zeros((1, 1), np.float32), "", np.zeros((0, 4)))
        turn = HEIGHT * np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]], np.float32)
        points = turn @ np.concatenate([glyph.points for glyph in written], axis=1)
        points -= points.min(1, keepdims=True) - BORDER
        x, y = points.astype(np.intp)
        canvas = np.zeros((y.max() + BORDER + 1, x.max() + BORDER + 1), np.uint8)
        is_ink = np.repeat([glyph.label != SPACE for glyph in written], [glyph.points.shape[1] for glyph in written])
        canvas[y[is_ink], x[is_ink]] = 255
        drawn = cv2.dilate(canvas, self._tip)
        if self._is_hollow:
            drawn = cv2.subtract(cv2.dilate(drawn, np.ones((5, 5), np.uint8)), drawn)

        scale = size / HEIGHT
        ink = resized(np.asarray(drawn, np.uint8), round(drawn.shape[1] * scale), round(drawn.shape[0] * scale)) / 255
        if self._pressure:
            ink *= np.clip(0.85 + self._pressure * noise(rng, ink.shape, size * rng.uniform(0.25, 1.3)), 0.25, 1)
        if self._roughness:
            ink *= np.clip(0.9 + self._roughness * noise(rng, ink.shape), 0.1, 1)

        starts = np.cumsum([0] + [glyph.points.shape[1] for glyph in written[:-1]])
        low, high = np.minimum.reduceat(points, starts, axis=1), np.maximum.reduceat(points, starts, axis=1)
        boxes = np.concatenate([low - self._pixels / 2, high + self._pixels / 2]).T.astype(np.float64) * scale
        labelled = [bool(glyph.label) for glyph in written]
        return Inked(ink.astype(np.float32), "".join(glyph.label for glyph in written), boxes[labelled])
