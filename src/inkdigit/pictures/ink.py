"""Separate ink from paper, whatever the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]  # [H, W], 0 is black
Pixels = NDArray[np.uint8]  # gray, or RGB as [H, W, 3]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def brightness_and_colours(pixels: Pixels | Floats) -> tuple[Floats, list[Floats]]:
    """As in JPEG: `[H, W]` of brightness, and unless the pixels are gray, two such differences of colour."""
    planes = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)) if pixels.ndim == 3 else [pixels]
    gray, *colours = (np.asarray(plane, np.float32) for plane in planes)
    return gray, colours


def gray_of(pixels: Pixels) -> Gray:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def resized(pixels: Gray | Floats, width: int, height: int) -> Floats:
    """Average when shrinking, so that a hairline fades but stays whole."""
    width, height = max(width, 1), max(height, 1)
    shrink = min(pixels.shape[1] // width, pixels.shape[0] // height)
    if shrink >= 8 and pixels.dtype == np.uint8:  # spare a float copy of a large picture
        pixels = np.asarray(cv2.resize(pixels, (width * 4, height * 4), interpolation=cv2.INTER_AREA), np.uint8)
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_LINEAR
    return np.asarray(
        cv2.resize(pixels.astype(np.float32, copy=False), (width, height), interpolation=method), np.float32
    )


def halved(pixels: Pixels) -> Pixels:
    """Several times quicker than any other averaging."""
    return np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)


def shrunk(pixels: Gray, zoom: float) -> Gray:
    """Never enlarged."""
    size = max(round(pixels.shape[1] * zoom), 1), max(round(pixels.shape[0] * zoom), 1)
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = halved(pixels)
    if zoom >= 1 or size == pixels.shape[1::-1]:
        return pixels
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def relative_darkness(gray: Gray, widest_stroke: int) -> Floats:
    """The share of the light that strokes take from the paper around them, which a shadow does not change."""
    paper = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, np.ones((widest_stroke, widest_stroke), np.uint8))
    return np.asarray(cv2.divide(cv2.subtract(paper, gray), np.maximum(paper, 60), dtype=cv2.CV_32F), np.float32)


def darkness(gray: Floats, widest_stroke: int) -> Floats:
    """Gray levels by which strokes are darker than the paper around them. Shadows and black borders count as paper."""
    window = np.ones((widest_stroke, widest_stroke), np.uint8)
    return np.asarray(cv2.morphologyEx(gray, cv2.MORPH_BLACKHAT, window), np.float32)
