"""Cut a straight strip of writing out of a picture, as the recogniser wants it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats, Gray, darkness, resized
from inkdigit.reading.contract import LINE_HEIGHT, LINE_STRIDE

WIDEST_STROKE = 15  # in the strip's pixels
MAX_COLUMNS = 2048


@dataclass(frozen=True)
class Band:
    """A rectangle in a frame that is turned clockwise by `angle` radians about the picture's corner."""

    left: float
    top: float
    right: float
    bottom: float
    angle: float = 0
    stretch: float = 1  # how much wider than life the strip is drawn

    @property
    def columns(self) -> int:
        natural = self.stretch * LINE_HEIGHT * (self.right - self.left) / (self.bottom - self.top)
        return min(max(round(natural / LINE_STRIDE), 2) * LINE_STRIDE, MAX_COLUMNS)

    def corners(self) -> NDArray[np.float64]:
        """Top left, top right, bottom left and bottom right, in the picture."""
        corners = [(x, y) for y in (self.top, self.bottom) for x in (self.left, self.right)]
        return turned(np.array(corners), self.angle)


def turned(points: NDArray[np.float64], angle: float) -> NDArray[np.float64]:
    """Points `[N, 2]` turned clockwise, as seen with y pointing down."""
    cos, sin = math.cos(angle), math.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]], np.float64)


def cut_band(pixels: Gray, band: Band, light_ink: bool = False) -> Floats:
    """Ink `[LINE_HEIGHT, columns]`, from 0 to 1."""
    gray = _resample(pixels, band, light_ink)
    ink = darkness(gray, WIDEST_STROKE)
    ink -= np.partition(ink.ravel(), ink.size * 2 // 5)[ink.size * 2 // 5]  # the paper's own grain
    # Ruling and neighbours lie near the edges, so the middle sets the scale.
    contrast = max(float(ink[LINE_HEIGHT // 5 : -LINE_HEIGHT // 5].max()), 1.0)
    return np.asarray(np.clip(ink / contrast, 0, 1), np.float32)


def _resample(pixels: Gray, band: Band, light_ink: bool) -> Floats:
    """The band's pixels, dark on light. What lies outside the picture is filled with paper."""
    corners, limit = band.corners(), np.array(pixels.shape[::-1])
    low = np.clip(np.floor(corners.min(0)), 0, limit - 1).astype(int)
    high = np.clip(np.ceil(corners.max(0)), low + 1, limit).astype(int)
    # Work at twice the final size: turning blurs, and the last halving hides it.
    width, height = 2 * band.columns, 2 * LINE_HEIGHT
    size = np.maximum(np.round((high - low) * height / (band.bottom - band.top)), 1).astype(int)
    region = resized(pixels[low[1] : high[1], low[0] : high[0]], *size)
    if light_ink:
        region = 255 - region
    sample = region[::4, ::4].ravel()
    paper = float(np.partition(sample, len(sample) * 3 // 4)[len(sample) * 3 // 4])
    source = ((corners[:3] - low) * size / (high - low) - 0.5).astype(np.float32)
    target = np.array([(0, 0), (width, 0), (0, height)], np.float32) - np.float32(0.5)
    strip = cv2.warpAffine(region, cv2.getAffineTransform(source, target), (width, height), borderValue=(paper,))
    return resized(np.asarray(strip, np.float32), band.columns, LINE_HEIGHT)
