"""Gather a page's writing into tables, and find the corners of their cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.errors import LimitError
from inkdigit.reading.layout import SAME_ROW, rows_of
from inkdigit.reading.regions import Points, apply, rotation
from inkdigit.tables.flattening import Flattening
from inkdigit.tables.ruling import Ruling
from inkdigit.tables.separators import FEWEST_NUMBERS, TRIM, separators

MAX_TABLES, MAX_ROWS, MAX_COLUMNS = 20, 120, 60
ROW_GAP, COLUMN_GAP, WORD_GAP = 3.2, 25, 8  # in heights: the widest within a table that has no ruling
LINE_SLACK, ROW_SLACK, COLUMN_SLACK = 0.08, 0.2, 0.5  # in heights: how straight ruling and writing run
LINE_STEP = 6  # points of a line between the two of a pair


@dataclass(frozen=True)
class Grid:
    """`xs` and `ys` part its columns and rows. They and the `boxes` of its writing are flattened."""

    flattening: Flattening
    xs: list[float]
    ys: list[float]
    boxes: Points
    is_number: np.ndarray


def find_grids(corners: Points, is_number: np.ndarray, ruling: Ruling, angle: float) -> list[Grid]:
    """For runs with `corners` `[N, 4, 2]` on a page that is skewed by `angle`. From top to bottom."""
    level = apply(rotation(-angle), corners)
    boxes = np.concatenate([level.min(1), level.max(1)], axis=1)
    groups = _groups(boxes, is_number, _grid_of(corners.mean(1), ruling))
    if len(groups) > MAX_TABLES:
        raise LimitError(f"The page has more than the limit of {MAX_TABLES} tables.")
    grids = [_grid(corners[own], boxes[own], is_number[own], ruling, angle) for own in groups]
    if any(len(grid.ys) > MAX_ROWS + 1 or len(grid.xs) > MAX_COLUMNS + 1 for grid in grids):
        raise LimitError(f"A table has more than the limit of {MAX_ROWS} rows or {MAX_COLUMNS} columns.")
    return [grid for grid in grids if len(grid.ys) > 2 or len(grid.xs) > FEWEST_NUMBERS]


def _grid_of(middles: Points, ruling: Ruling) -> np.ndarray:
    """For each point, the ruled grid that it lies in, from 1; or 0."""
    found = np.zeros(len(middles), int)
    outlines = sorted((x.astype(np.float32) for x in ruling.grids), key=cv2.contourArea, reverse=True)
    for number, outline in enumerate(outlines, 1):
        is_inside = np.array([cv2.pointPolygonTest(outline, point, False) > 0 for point in middles.tolist()])
        found[is_inside & (found == 0)] = number
    return found


def _neighbours(boxes: Points) -> tuple[Points, Points]:
    """For each pair in a row, the gap from the first to the second in heights; and the same for those in a column."""
    heights = boxes[:, 3] - boxes[:, 1]
    unit, middles = (heights[:, None] + heights) / 2, (boxes[:, :2] + boxes[:, 2:]) / 2
    right, below = (boxes[:, axis] - boxes[:, axis + 2, None] for axis in (0, 1))
    rise, advance = middles[:, 1] - middles[:, 1, None], middles[:, 0] - middles[:, 0, None]
    in_row = (np.abs(rise) < SAME_ROW * unit) & (advance > 0)
    in_column = (np.maximum(right, right.T) < TRIM * unit) & (rise > SAME_ROW * unit)
    return np.where(in_row, right / unit, np.inf), np.where(in_column, below / unit, np.inf)


def _groups(boxes: Points, is_number: np.ndarray, grid: np.ndarray) -> list[np.ndarray]:
    """The runs of each table: those in one ruled grid, or columns of numbers with the words around them."""
    across, down = _neighbours(boxes)
    is_pair = is_number[:, None] & is_number & ((grid[:, None] == grid) | (grid[:, None] == 0) | (grid == 0))
    in_column = is_pair & (down < ROW_GAP)
    is_stacked = in_column.any(0) | in_column.any(1)
    is_loose = (grid[:, None] == 0) & (grid == 0)
    links = (in_column & is_loose) | (is_pair & (across < COLUMN_GAP) & is_stacked[:, None] & is_stacked & is_loose)
    links |= (grid[:, None] == grid) & (grid > 0)
    # Ruling that has faded leaves a table in pieces.
    links |= is_pair & ((down < 1) | (across < 2)) & is_stacked[:, None] & is_stacked
    labels = _components(links | links.T)
    groups = []
    is_free = (grid == 0) & (np.bincount(labels)[labels] == 1)
    for label in np.flatnonzero(np.bincount(labels, is_number) >= FEWEST_NUMBERS):
        own = labels == label
        if (grid[own] == 0).mean() > 0.5:
            for near in (np.minimum(across, across.T) < WORD_GAP, down < ROW_GAP / 2, np.minimum(across, across.T) < 1):
                own |= is_free & near[:, own].any(1)
        is_free &= ~own
        groups.append(np.flatnonzero(own))
    outlines = np.array([[*boxes[own, :2].min(0), *boxes[own, 2:].max(0)] for own in groups]).reshape(-1, 4)
    return [groups[index] for row in rows_of(outlines) for index in row]


def _components(links: np.ndarray) -> np.ndarray:
    labels = np.arange(len(links))
    while ((lowest := np.where(links, labels, labels[:, None]).min(1)) != labels).any():
        labels = lowest[lowest]
    return labels


def _grid(corners: Points, boxes: Points, is_number: np.ndarray, ruling: Ruling, angle: float) -> Grid:
    height = float(np.median((boxes[:, 3] - boxes[:, 1])[is_number]))
    low, high = corners.min((0, 1)) - 2 * height, corners.max((0, 1)) + 2 * height
    lines = [
        [part for line in each if len(part := line[((line > low) & (line < high)).all(1)]) > 2] for each in ruling.lines
    ]
    pairs, slack = [], []
    middles = corners.mean(1)[is_number]
    for own, gaps, written_slack in zip(lines, _neighbours(boxes[is_number]), (ROW_SLACK, COLUMN_SLACK), strict=True):
        first = np.flatnonzero(np.isfinite(gaps.min(1)))
        written = np.stack([middles[first], middles[gaps[first].argmin(1)]], axis=1)
        ruled = [
            np.stack([line[:-step], line[step:]], 1)[::2]
            for line in own
            for step in (LINE_STEP, len(line) // 2)
            if step < len(line)
        ]
        pairs.append(np.concatenate([written, *ruled]))
        slack.append(height * np.where(np.arange(len(pairs[-1])) < len(written), written_slack, LINE_SLACK))
    flattening = Flattening.fitted(corners.reshape(-1, 2), angle, (pairs[0], pairs[1]), (slack[0], slack[1]))
    # By the middles of its sides, since a tilted box's corners would make it too large.
    sides = flattening((corners + np.roll(corners, 1, axis=1)) / 2)
    flat = np.stack([sides[:, 0, 0], sides[:, 1, 1], sides[:, 2, 0], sides[:, 3, 1]], axis=1)
    xs, ys = (
        [
            height * x
            for x in separators(flat / height, is_number, [flattening(x) / height for x in lines[1 - axis]], axis)
        ]
        for axis in (0, 1)
    )
    return Grid(flattening, xs, ys, flat, is_number)
