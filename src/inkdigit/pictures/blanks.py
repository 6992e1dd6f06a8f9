"""Tell a blank page from one whose writing the scanner or camera has lost."""

import cv2
import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray, relative_darkness, shrunk

SIDE = 1000  # pixels of the longer side at which a page is judged
DARKEST_PAPER = 60  # a gray level
FAINTEST_SMUDGE = 0.03  # the share of the paper's light that it takes
BLURRED = 0.4  # the contrast of fine detail beside that of coarse; what shows through from the front has more


def is_blank(pixels: Gray) -> bool:
    """Apart from shadows, dust and show-through. Raises InkdigitError if the page is too dark or blurred to tell."""
    small = shrunk(pixels, SIDE / max(pixels.shape))
    if (relative_darkness(small, 15) > 0.3).mean() >= 2e-4:
        return False
    if np.median(small) < DARKEST_PAPER:
        raise InkdigitError("The page is too dark to read. Scan it again.")
    smooth = np.asarray(cv2.GaussianBlur(small, (0, 0), 1), np.uint8)
    fine, coarse = (_contrast(smooth, widest_stroke) for widest_stroke in (7, 61))
    if coarse > FAINTEST_SMUDGE and fine < BLURRED * coarse:
        raise InkdigitError("The page is too blurred to read. Scan it again.")
    return True


def _contrast(pixels: Gray, widest_stroke: int) -> float:
    """Of the darkest marks against the paper's grain, away from the edges, where a desk may show."""
    top, left = np.array(pixels.shape) // 8
    middle = relative_darkness(pixels, widest_stroke)[top : -top or None, left : -left or None]
    grain, marks = np.quantile(middle, (0.5, 0.99))
    return float(marks - grain)
