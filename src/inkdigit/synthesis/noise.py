"""Random fields, cut from one stored sheet of noise because drawing fresh noise would take most of the time."""

import random
from functools import cache

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats

SIDE = 2048


@cache
def _sheet() -> Floats:
    return np.random.default_rng(0).standard_normal((SIDE, SIDE), np.float32)


def noise(rng: random.Random, shape: tuple[int, ...], grain: float = 1) -> Floats:
    """Values of deviation about 1 that change over `grain` pixels."""
    height, width = (min(int(side / grain) + 2 * (grain != 1), SIDE) for side in shape)
    top, left = rng.randint(0, SIDE - height), rng.randint(0, SIDE - width)
    patch = _sheet()[top : top + height, left : left + width]
    return patch if patch.shape == shape else np.asarray(cv2.resize(patch, shape[::-1], interpolation=cv2.INTER_CUBIC))


def fibres(rng: random.Random, shape: tuple[int, ...]) -> Floats:
    """Short winding ridges, as in paper, fur or grass: the places where a smooth field crosses zero."""
    grain = rng.uniform(3, 14)
    ridges = np.exp(-((noise(rng, shape, grain) / rng.uniform(0.1, 0.4)) ** 2))
    return np.asarray(ridges * noise(rng, shape, grain * 1.5), np.float32)
