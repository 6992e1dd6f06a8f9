"""Put boxes in reading order."""

import numpy as np
from numpy.typing import NDArray

SAME_ROW = 0.6  # how far two middles may differ, in heights of the higher box
DRIFT, MOST_DRIFT = 0.1, 0.3  # how much more for each height between them, and in all


def rows_of(boxes: NDArray[np.float64]) -> list[list[int]]:
    """Top to bottom and left to right. Each box, from the left, joins the row whose end it lies most level with."""
    rows: list[list[int]] = []
    levels, heights, ends = np.zeros((3, len(boxes)))
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    for index in np.argsort(boxes[:, 0], kind="stable").tolist():
        (left, top, right, bottom), count = boxes[index], len(rows)
        higher = np.maximum(heights[:count], bottom - top)
        misses, gaps = np.abs(levels[:count] - middles[index]) / higher, (left - ends[:count]) / higher
        costs = np.where(misses < SAME_ROW + np.minimum(DRIFT * gaps, MOST_DRIFT), misses, np.inf)
        if count and np.isfinite(costs.min()):
            row = int(costs.argmin())
            rows[row].append(index)
            levels[row], heights[row] = (levels[row] + middles[index]) / 2, (heights[row] + bottom - top) / 2
        else:
            rows.append([index])
            row, levels[count], heights[count] = count, middles[index], bottom - top
        ends[row] = right
    return sorted(rows, key=lambda row: middles[row].mean())
