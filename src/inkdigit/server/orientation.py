"""How many clockwise quarter turns set a page upright for the person who looks at it."""

import math
from collections.abc import Sequence

import numpy as np

from inkdigit.pictures.ink import Pixels
from inkdigit.reading.detection import detections, search
from inkdigit.reading.page import read_page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.poses import votes
from inkdigit.reading.regions import apply, corners_of
from inkdigit.reading.rules import Rule


def turn_of(corners: Sequence[Sequence[float]]) -> int:
    """`corners` run clockwise from the top left of some writing. A mirrored page is not turned."""
    (x, y), (down_x, down_y) = np.subtract([corners[1], corners[3]], corners[0]).tolist()
    return round(-math.atan2(y, x) / (math.pi / 2)) % 4 if x * down_y > y * down_x else 0


def detected_turn(pixels: Pixels, pipeline: Pipeline) -> int:
    """The turn that the reader chooses. The page is read only if the detector doubts that it is upright."""
    if max(votes(detections(search(pixels, pipeline.detector)))) <= 0:
        return 0
    return turn_of(apply(read_page(pixels, pipeline, Rule()).back, corners_of((0, 0, 1, 1))).tolist())
