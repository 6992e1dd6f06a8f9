"""Quarter turns of a picture, and of boxes on it."""

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Gray


def turn_picture(pixels: Gray, quarter_turns: int) -> Gray:
    """Anticlockwise."""
    return np.ascontiguousarray(np.rot90(pixels, quarter_turns))


def turn_boxes(boxes: NDArray[np.float64], shape: tuple[int, ...], quarter_turns: int) -> NDArray[np.float64]:
    """Where boxes (left, top, right, bottom) on a picture of `shape` lie once it is turned anticlockwise."""
    height, width = shape
    for _ in range(quarter_turns % 4):
        left, top, right, bottom = boxes.T
        boxes, height, width = np.stack([top, width - right, bottom, width - left], axis=1), width, height
    return boxes
