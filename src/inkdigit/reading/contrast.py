"""A picture as the detector wants it. Training prepares its examples with the same code."""

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, brightness_and_colour, saturation

COARSER = 4  # the surroundings are averaged at this much lower a resolution, which is quicker and as good
SURROUNDINGS = (7, 7)
LEAST_VARIATION = 2  # gray levels
MOST_CONTRAST = 3
OFF_PAGE = -1  # in the colour channel


def local_contrast(pixels: Floats) -> Floats:
    """`[2, H, W]`: how far each pixel differs from its surroundings in brightness and in colour. Paper is near 0."""
    gray, colour = brightness_and_colour(pixels)
    both = np.zeros((2, *gray.shape), np.float32)
    both[0] = gray - _surroundings(gray)
    if colour is not None:
        colour -= _surroundings(colour)
        both[1] = saturation(colour)
    both /= 2.5 * _surroundings(np.abs(both[0]) + both[1]) + LEAST_VARIATION
    return np.clip(both, -MOST_CONTRAST, MOST_CONTRAST, out=both)


def _surroundings(values: Floats) -> Floats:
    size = values.shape[1], values.shape[0]
    coarse = cv2.resize(values, [-(-side // COARSER) for side in size], interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(cv2.blur(coarse, SURROUNDINGS), size), np.float32)
