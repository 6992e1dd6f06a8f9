"""Put a hand's points on paper with a pen."""

import math
import random

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray, resized
from inkdigit.synthesis.hands import Hand, Written
from inkdigit.synthesis.noise import noise
from inkdigit.synthesis.strokes import HEIGHT
from inkdigit.synthesis.writing import Writing, runs_of

BORDER = 9
WIDTHS, WIDTH_SHARES = range(1, 13), (4, 18, 23, 20, 13, 8, 5, 3, 2, 2, 1, 1)  # in pixels of a digit HEIGHT high


class Pen:
    def __init__(self, hand: Hand, rng: random.Random) -> None:
        self.hand, self._rng = hand, rng
        own = hand.stroke_width()
        self._pixels = min(max(round(own * HEIGHT), 2), 12) if own else rng.choices(WIDTHS, WIDTH_SHARES)[0]
        self._tip = self._make_tip(is_nib=not own and self._pixels > 3 and rng.random() < 0.3)
        self._is_hollow = not own and self._pixels > 8 and rng.random() < 0.1
        self._spread = rng.choice((-1, 0, 0, 0, 1)) if self._pixels > 4 else rng.choice((0, 0, 1))
        self._pressure = rng.choice((0, 0.1, 0.2, 0.3)) * (0.5 if own else 1)
        self._roughness = rng.choice((0, 0, 0, 0.1, 0.25))

    def _make_tip(self, is_nib: bool) -> Gray:
        offsets = np.arange(self._pixels) - (self._pixels - 1) / 2
        x, y = offsets[None], offsets[:, None]
        tip = np.hypot(x, y) <= self._pixels / 2
        if is_nib:
            angle = self._rng.uniform(-1, 0.4)
            tip &= np.abs(y * math.cos(angle) - x * math.sin(angle)) <= max(0.8, self._pixels / 6)
        return np.asarray(tip, np.uint8)

    def draw(self, text: str, size: float, tilt: float = 0, pitch: float | None = None) -> Writing:
        """The text with digits about `size` pixels high, along a line that falls by `tilt` radians."""
        rng = self._rng
        if text.replace(" ", "").isalpha() and text.isascii() and len(text) > 1 and rng.random() < 0.5:
            return self._in_script(text, size)
        if not (written := self.hand.write(text, self._pixels / HEIGHT, pitch)):
            return Writing(np.zeros((1, 1), np.float32), [])
        turn = HEIGHT * np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]], np.float32)
        for glyph in written:
            glyph.points[:2] = turn @ glyph.points[:2]
        boxes = np.array([glyph.box for glyph in written])
        origin = boxes[:, :2].min(0) - BORDER
        boxes -= np.tile(origin, 2)
        drawn = self._drawn(written, origin, boxes[:, :1:-1].max(0).astype(int) + BORDER + 1)

        zoom = size / HEIGHT
        ink = resized(drawn, round(drawn.shape[1] * zoom), round(drawn.shape[0] * zoom)) * np.float32(1 / 255)
        if zoom > 1.5:  # large writing is sharp, not an enlargement
            ink = np.clip((np.asarray(cv2.GaussianBlur(ink, (0, 0), zoom / 2)) - 0.25) * 4, 0, 1)
        boxes += np.outer([len(glyph.points) == 2 for glyph in written], (-0.5, -0.5, 0.5, 0.5)) * self._pixels
        return Writing(self._uneven(ink, size), runs_of([glyph.text for glyph in written], boxes * zoom))

    def _drawn(self, written: list[Written], origin: np.ndarray, shape: np.ndarray) -> Gray:
        paths, inks = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
        for glyph in written:
            x, y = (glyph.points[:2] - origin[:, None]).astype(np.intp)
            if len(glyph.points) == 3:
                inks[y, x] = np.maximum(inks[y, x], glyph.points[2] * 255)
            elif glyph.text != " ":
                paths[y, x] = 255
        drawn = cv2.dilate(paths, self._tip)
        if self._is_hollow:
            drawn = cv2.subtract(cv2.dilate(drawn, np.ones((5, 5), np.uint8)), drawn)
        if any(len(glyph.points) == 3 for glyph in written):
            # Stretching leaves holes among the points. Closing them by more or less thickens or thins the stroke.
            grown = cv2.dilate(inks, np.ones((3, 3), np.uint8))
            drawn = cv2.max(drawn, cv2.erode(grown, np.ones((3 - self._spread,) * 2, np.uint8)))
        return np.asarray(drawn, np.uint8)

    def _in_script(self, text: str, size: float) -> Writing:
        """Words in a handwriting font, whose letters join."""
        writing = self.hand.font.set(text, size, self._rng)
        shape = writing.ink.shape
        y, x = (axis + 0.04 * size * noise(self._rng, shape, size / 2) for axis in np.indices(shape, np.float32))
        ink = np.asarray(cv2.remap(writing.ink, x, y, cv2.INTER_LINEAR), np.float32)
        return Writing(self._uneven(ink, size), writing.runs)

    def _uneven(self, ink: Floats, size: float) -> Floats:
        rng = self._rng
        strokes = ink[ink > 0.4 * ink.max()]
        ink = np.minimum(ink / (1.2 * float(strokes.mean()) if strokes.size else 1), 1)
        if self._pressure:
            ink *= np.clip(0.85 + self._pressure * noise(rng, ink.shape, size * rng.uniform(0.25, 1.3)), 0.35, 1)
        if self._roughness:
            ink *= np.clip(0.9 + self._roughness * noise(rng, ink.shape), 0.1, 1)
        return np.asarray(ink, np.float32)
