"""A picture as the detector wants it. Training prepares its examples with the same code."""

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Pixels, brightness_and_colours

COARSER = 4  # the surroundings are averaged at this much lower a resolution, which is quicker and as good
SURROUNDINGS = (7, 7)
USUAL_VARIATION, LEAST_VARIATION = 2.5, 2  # the unit of contrast: times the mean deviation, plus gray levels
MOST_CONTRAST = 3
OFF_PAGE = -1  # in the colour channel


def local_contrast(pixels: Pixels) -> Floats:
    """`[2, H, W]`: how far each pixel differs from its surroundings in brightness and in colour. Paper is near 0."""
    gray, colours = brightness_and_colours(pixels)
    both = np.zeros((2, *gray.shape), np.float32)
    both[0] = _deviation(gray)
    for colour in map(_deviation, colours):
        both[1] += np.square(colour, out=colour)
    np.sqrt(both[1], out=both[1])
    both /= _surroundings(np.abs(both[0]) + both[1]) * USUAL_VARIATION + LEAST_VARIATION
    return np.clip(both, -MOST_CONTRAST, MOST_CONTRAST, out=both)


def _deviation(values: Floats) -> Floats:
    return np.subtract(values, _surroundings(values), out=values)


def _surroundings(values: Floats) -> Floats:
    step = 1 / min(COARSER, *values.shape)  # a whole factor is several times quicker than any other
    coarse = cv2.resize(values, None, fx=step, fy=step, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(cv2.blur(coarse, SURROUNDINGS), values.shape[::-1]), np.float32)
