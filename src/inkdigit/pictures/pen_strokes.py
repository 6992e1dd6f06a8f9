"""A drawing as the points that a pen passed through."""

import math
from typing import Any, TypeAlias

import numpy as np

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.pictures.ink import Floats

Strokes: TypeAlias = list[Any] | tuple[Any, ...]  # each a list of (x, y), with y pointing down

MAX_STROKES, MAX_POINTS, MAX_COORDINATE = 200, 100_000, 1_000_000
KEPT_POINTS = 1024
_MALFORMED = "Each stroke must be a list of points, and each point two numbers, as in [[[10, 5], [10, 40]]]."


def packed(strokes: Strokes) -> Floats:
    """`[KEPT_POINTS, 3]`: x, y, and 1 if a line leads to the point. It is empty if nothing is drawn.

    Of too many points, every nth and the ends of each stroke are kept. Too few are made up by resting the pen.
    """
    if not (lines := _checked(strokes)):
        return np.zeros((0, 3), np.float32)
    stride = math.ceil(sum(map(len, lines)) / (KEPT_POINTS - 2 * len(lines)))
    kept = [np.concatenate([line[:-1:stride], line[-1:]]) for line in lines]
    points = np.concatenate([np.c_[line, np.arange(len(line)) > 0] for line in kept])
    return np.concatenate([points, np.tile([*points[-1, :2], 1], (KEPT_POINTS - len(points), 1))], dtype=np.float32)


def _checked(strokes: Strokes) -> list[Floats]:
    try:
        counts = [len(stroke) for stroke in strokes]
        if len(counts) > MAX_STROKES or sum(counts) > MAX_POINTS:
            raise LimitError(f"The drawing is over the limit of {MAX_STROKES} strokes or {MAX_POINTS:,} points.")
        lines = [np.asarray(stroke) for stroke, count in zip(strokes, counts, strict=True) if count]
    except (TypeError, ValueError):
        raise InkdigitError(_MALFORMED) from None
    if not all(line.shape[1:] == (2,) and line.dtype.kind in "iuf" for line in lines):
        raise InkdigitError(_MALFORMED)
    if not all((abs(line.astype(float)) <= MAX_COORDINATE).all() for line in lines):
        raise LimitError(f"Each x and y must lie between -{MAX_COORDINATE:,} and {MAX_COORDINATE:,}.")
    return [line.astype(np.float32) for line in lines]
