"""Separate ink from paper, whatever the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]  # [H, W], 0 is black
Floats = NDArray[np.float32]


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


def darkness(gray: Floats, widest_stroke: int) -> Floats:
    """Gray levels by which strokes are darker than the paper around them. Shadows and black borders count as paper."""
    window = np.ones((widest_stroke, widest_stroke), np.uint8)
    return np.asarray(cv2.morphologyEx(gray, cv2.MORPH_BLACKHAT, window), np.float32)


def local_contrast(gray: Floats) -> Floats:
    """Each pixel's difference from its surroundings, in units of how much they vary. Paper is near 0."""
    difference = gray - cv2.blur(gray, (25, 25))
    variation = np.sqrt(np.maximum(cv2.blur(difference * difference, (41, 41)), 0))
    return np.asarray(np.clip(difference / (2 * variation + 3), -3, 3), np.float32)
