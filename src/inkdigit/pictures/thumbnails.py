"""The small pictures that stand beside values, for the person who checks them."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Pixels, shrunk

THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH = 88, 640  # at most; twice the size at which they are shown
QUALITY = 75


def thumbnail(page: Pixels, corners: NDArray[np.float64]) -> bytes:
    """Upright, from corners that run clockwise from the writing's top left."""
    width, height = (max(math.ceil(math.dist(corners[0], corners[index])), 1) for index in (1, 3))
    target = np.array([(0, 0), (width, 0), (0, height)], np.float32)
    to_page = cv2.getAffineTransform(target - np.float32(0.5), (corners[[0, 1, 3]] - 0.5).astype(np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    upright = cv2.warpAffine(page, to_page, (width, height), flags=flags, borderValue=(255, 255, 255))
    return jpeg_bytes(shrunk(np.asarray(upright, np.uint8), min(THUMBNAIL_HEIGHT / height, THUMBNAIL_WIDTH / width)))


def jpeg_bytes(pixels: Pixels) -> bytes:
    stored = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", stored, (cv2.IMWRITE_JPEG_QUALITY, QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1))[1].tobytes()
