"""The ruled lines that the detector saw."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.reading.contract import CELL, RULE_ACROSS, RULE_DOWN, USUAL_HEIGHT
from inkdigit.reading.detection import Level
from inkdigit.reading.regions import Points

SHORTEST_RULE = 1.5  # in heights of the writing
SMALLEST_GRID = 4  # the cells that its lines cover each way, in lengths of that
LINE_LOGIT = -1.0


@dataclass(frozen=True)
class Ruling:
    """For lines across and for lines down: points along each. `grids` are the outlines of those that hang together."""

    lines: tuple[list[Points], list[Points]]
    grids: list[Points]


def find_ruling(levels: list[Level], height: float) -> Ruling:
    """On the level that suits writing of that height."""
    level = min(levels, key=lambda level: abs(np.log(height * level.zoom[1] / USUAL_HEIGHT)))
    shortest = SHORTEST_RULE * height * level.zoom[1] / CELL
    masks = [(level.cells[kind] > LINE_LOGIT).astype(np.uint8) for kind in (RULE_ACROSS, RULE_DOWN)]
    across, down = (
        _lines(level, mask, kind, shortest) for mask, kind in zip(masks, (RULE_ACROSS, RULE_DOWN), strict=True)
    )
    count, parts = cv2.connectedComponents(cv2.dilate(masks[0] | masks[1], np.ones((3, 3), np.uint8)))
    has_both = [np.bincount(parts[mask > 0], minlength=count) > SMALLEST_GRID * shortest for mask in masks]
    outlines = (
        np.stack(level.to_page(*np.nonzero(parts == part)), 1) for part in np.flatnonzero(has_both[0] & has_both[1])
    )
    return Ruling((across, down), [np.asarray(cv2.convexHull(points)[:, 0], np.float64) for points in outlines])


def _lines(level: Level, mask: np.ndarray, kind: int, shortest: float) -> list[Points]:
    _, parts, facts, _ = cv2.connectedComponentsWithStats(mask)
    axis, lines = kind - RULE_ACROSS, []
    for part in np.flatnonzero(facts[1:, 2 + axis] >= shortest) + 1:
        left, top, width, height, _ = facts[part]
        rows, columns = np.nonzero(parts[top : top + height, left : left + width] == part)
        points = np.stack(level.to_page(rows + top, columns + left), 1)
        weights, steps = 1 / (1 + np.exp(-level.cells[kind, rows + top, columns + left])), (columns, rows)[axis]
        # The middle of its width at each step along it.
        lines.append(
            np.stack([np.bincount(steps, x * weights) / np.bincount(steps, weights) for x in points.T], axis=1)
        )
    return lines
