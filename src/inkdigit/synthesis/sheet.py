"""A piece of paper that collects writing, ruling and stray marks."""

import math
import random

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.reading.contract import NOT_GLYPHS
from inkdigit.synthesis.pens import Inked

FRACTION_BITS = 3


class Sheet:
    """`ink` runs from 0 to 1. `labels` and `boxes` list the characters that count. `size` is a digit's height."""

    def __init__(self, width: int, height: int, size: float, rng: random.Random) -> None:
        self.width, self.height, self.size, self._rng = width, height, size, rng
        self.ink = np.zeros((height, width), np.float32)
        self.labels, self.boxes = "", np.zeros((0, 4))
        self._ruling = np.zeros((height, width), np.uint8)
        self._rule_shade = rng.choice((60, 110, 180, 255))
        self._rule_width = max(1, round(size * rng.uniform(0.02, 0.075)))

    def paste(self, writing: Inked, x: float, y: float, counts: bool = True, strength: float = 1) -> None:
        left, top = round(x), round(y)
        part = writing.ink[max(-top, 0) : max(self.height - top, 0), max(-left, 0) : max(self.width - left, 0)]
        target = self.ink[max(top, 0) :, max(left, 0) :][: part.shape[0], : part.shape[1]]
        np.maximum(target, part * strength, out=target)
        if counts:
            self.labels += writing.labels
            self.boxes = np.concatenate([self.boxes, writing.boxes + np.array([left, top, left, top])])

    def glyph_boxes(self) -> NDArray[np.float64]:
        """The boxes of digits, letters and signs."""
        return self.boxes[[label not in NOT_GLYPHS for label in self.labels]]

    def rule(self, start: tuple[float, float], end: tuple[float, float], dashed: bool = False) -> None:
        if not dashed:
            self._line([start, end], self._rule_shade)
            return
        count = max(int(math.dist(start, end) / max(self.size * self._rng.uniform(0.1, 0.25), 2)), 2)
        stops = np.linspace(start, end, count).tolist()
        for index in range(0, count - 1, 2):
            self._line(stops[index : index + 2], self._rule_shade)

    def fade_ruling(self) -> None:
        """Make further ruling faint, as it is where people write across it."""
        self._rule_shade, self._rule_width = self._rng.randint(30, 110), 1

    def rule_across(self, y: float, tilt: float = 0, dashed: bool = False) -> None:
        rise = math.tan(tilt) * self.width / 2
        self.rule((0, y - rise), (self.width, y + rise), dashed)

    def rule_down(self, x: float, tilt: float = 0) -> None:
        lean = math.tan(tilt) * self.height / 2
        self.rule((x + lean, 0), (x - lean, self.height))

    def erase_ruling_outside(self, *box: float) -> None:
        left, top, right, bottom = (max(round(side), 0) for side in box)
        self._ruling[:top] = self._ruling[bottom:] = self._ruling[:, :left] = self._ruling[:, right:] = 0

    def speck(self, x: float, y: float, reach: float) -> None:
        """Dirt, or a slip of the pen."""
        rng = self._rng
        self._line([(x, y), (x + rng.gauss(0, reach), y + rng.gauss(0, reach / 2))], rng.randint(60, 255))

    def punch(self, x: float, y: float, radius: float) -> None:
        """A hole for a binder: rounder than any 0."""
        width = self._rng.choice((-1, 1, 1, 2))
        cv2.circle(self._ruling, (round(x), round(y)), round(radius), (self._rng.randint(80, 255),), width, cv2.LINE_AA)

    def finished(self) -> NDArray[np.float32]:
        return np.asarray(np.maximum(self.ink, self._ruling * np.float32(1 / 255)))

    def _line(self, ends: list[tuple[float, float]], shade: int) -> None:
        start, end = ((round(x * 2**FRACTION_BITS), round(y * 2**FRACTION_BITS)) for x, y in ends)
        cv2.line(self._ruling, start, end, (shade,), self._rule_width, cv2.LINE_AA, FRACTION_BITS)
