"""Pen strokes as pixels.

The web export records these functions into its graph, so they never branch on a value. Every sum is of whole numbers,
which are exact in any order: a browser then gets the very pixels that Python gets.
"""

import numpy as np

from inkdigit.pictures.ink import Floats

SAMPLES = 1024  # along the whole path
STEPS_PER_PIXEL = 16  # in which lengths are counted
DOT = 2  # pixels' worth of ink that the pen leaves where it lands
PEN_LEVELS = 64  # shades between the path and the end of the pen's reach
INK_FLOW = 1.4  # the darkness in the middle of a line, before it is cut off at 1


def sampled(places: Floats, is_joined: Floats) -> tuple[Floats, Floats]:
    """Evenly spaced points `[SAMPLES, 2]` along a path `[N, 2]` in pixels, and the distance between them."""
    steps = (places - np.concatenate([places[:1], places[:-1]])) * is_joined[:, None]
    lengths = np.rint(np.sqrt((steps * steps).sum(1)) * STEPS_PER_PIXEL) + (1 - is_joined) * (DOT * STEPS_PER_PIXEL)
    ends = lengths.cumsum(0)
    spacing = ends[-1:] * (1 / SAMPLES)
    stops = (np.arange(SAMPLES, dtype=np.float32) + 0.5) * spacing
    step = (ends < stops[:, None]).astype(np.int32).sum(1)
    short = (ends[step] - stops) * np.reciprocal(lengths[step])
    return places[step] - steps[step] * short[:, None], spacing * (1 / STEPS_PER_PIXEL)


def inked(samples: Floats, spacing: Floats, height: int, width: int, reach: float) -> Floats:
    """Ink `[height, width]` from 0 to 1, up to `reach` pixels from the path.

    Each sample leaves a soft spot, which is a row's share times a column's.
    """

    def shares(places: Floats, count: int) -> Floats:
        away = ((np.arange(count, dtype=np.float32) + 0.5)[:, None] - places) * (1 / reach)
        near = np.maximum(1 - away * away, 0)
        levels: Floats = np.rint(near * near * PEN_LEVELS)
        return levels

    spots = shares(samples[:, 1], height) @ shares(samples[:, 0], width).T
    return np.minimum(spots * (spacing * (INK_FLOW / reach / PEN_LEVELS**2)), 1)
