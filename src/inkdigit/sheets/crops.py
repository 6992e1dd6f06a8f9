"""The small pictures that stand beside values, for the person who checks them."""

import cv2

from inkdigit.pictures.ink import Gray, shrunk
from inkdigit.reading.results import Box

CROP_HEIGHT, CROP_WIDTH = 88, 640  # at most; twice the size at which they are shown


def crop_bytes(pixels: Gray) -> bytes:
    return jpeg_bytes(shrunk(pixels, min(CROP_HEIGHT / pixels.shape[0], CROP_WIDTH / pixels.shape[1])))


def jpeg_bytes(pixels: Gray) -> bytes:
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()


def around(pixels: Gray, box: Box, zoom: float) -> Gray:
    """With some paper on each side, where a missed point or digit would show. `zoom` takes the box to the pixels."""
    margin = 0.3 * min(box.right - box.left + 10, box.bottom - box.top)
    left, top = (max(int((side - reach * margin) * zoom), 0) for side, reach in ((box.left, 2), (box.top, 1)))
    return pixels[top : int((box.bottom + margin) * zoom) + 1, left : int((box.right + 2 * margin) * zoom) + 1]
