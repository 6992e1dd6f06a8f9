"""Arrange glyphs in rows, and rows in stretches that are read at one go."""

from dataclasses import dataclass

import numpy as np

from inkdigit.reading.bands import turned
from inkdigit.reading.glyphs import Glyphs

ANGLES = np.radians(np.arange(-24, 24.5, 0.5))
OTHER_SIZE, ROOM_BETWEEN_SIZES = 1.7, 0.9  # a ratio of heights, and a gap in the larger one
LONGEST_STRETCH = 40  # glyphs


@dataclass(frozen=True)
class Stretch:
    """Glyphs that stand close in one row, left to right. Their boxes are in the frame turned by `angle`."""

    glyphs: Glyphs
    angle: float
    row: int
    room: tuple[float, float]  # how far the paper is free before and after it

    @property
    def height(self) -> float:
        return typical_height(self.glyphs)


def typical_height(glyphs: Glyphs) -> float:
    heights = np.sort(glyphs.extents[:, 1])
    return float(heights[len(heights) * 2 // 3])


def arrange(glyphs: Glyphs, widest_gap: float) -> list[Stretch]:
    """Top to bottom and left to right. A gap wider than `widest_gap` digit heights ends a stretch."""
    if not len(glyphs):
        return []
    page_angle = skew(glyphs)
    level = in_frame(glyphs, page_angle)
    stretches = []
    for row, members in enumerate(row for row in _rows(level) if not _are_marks(level, row)):
        boxes = level.boxes[members]
        gaps = boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 2])
        room = [np.inf, *gaps.tolist(), np.inf]
        spacing = np.where(_changes_size(boxes, gaps), np.inf, gaps / typical_height(level[members]))
        for start, stop in _cuts(spacing, 0, len(members), widest_gap):
            part = members[start:stop]
            angle = page_angle + _slope(level[part])
            stretches.append(Stretch(in_frame(glyphs[part], angle), angle, row, (room[start], room[stop])))
    return stretches


def in_frame(glyphs: Glyphs, angle: float) -> Glyphs:
    centres, half = turned(glyphs.centres, -angle), glyphs.extents / 2
    return glyphs.moved_to(np.concatenate([centres - half, centres + half], axis=1))


def skew(glyphs: Glyphs) -> float:
    """The angle at which most neighbours line up. A few uneven digits are not taken for a tilted page."""
    anchors = glyphs[:: len(glyphs) // 200 + 1]
    offsets = (glyphs.centres[None] - anchors.centres[:, None]) / anchors.sizes[:, None, None]
    is_alike = np.abs(np.log(glyphs.sizes[None] / anchors.sizes[:, None])) < 0.6
    dx, dy = offsets[is_alike & (offsets[..., 0] > 0.3) & (offsets[..., 0] < 7) & (np.abs(offsets[..., 1]) < 3.5)].T
    misses = dy * np.cos(ANGLES)[:, None] - dx * np.sin(ANGLES)[:, None]
    support = (np.exp(-((misses / 0.25) ** 2)) / np.sqrt(np.maximum(dx, 1))).sum(1)
    return float(ANGLES[np.argmax(support - 8 * ANGLES**2)])


def _rows(glyphs: Glyphs) -> list[list[int]]:
    """Each glyph, from the left, joins the row whose latest members it lies most level with."""
    rows: list[list[int]] = []
    levels, heights, ends = (np.zeros(len(glyphs)) for _ in range(3))
    centres, extents = glyphs.centres, glyphs.extents
    for index in np.argsort(centres[:, 0], kind="stable").tolist():
        (x, y), height, count = centres[index], extents[index, 1], len(rows)
        taller, shorter = np.maximum(heights[:count], height), np.minimum(heights[:count], height)
        misses = np.abs(levels[:count] - y) / taller
        distances = (x - ends[:count]) / taller
        allowed = np.clip(0.55 + 0.12 * distances, 0, 0.85)
        costs = np.where(
            (misses < allowed) & (taller < 3.5 * shorter), misses + 0.02 * np.minimum(distances, 15), np.inf
        )
        if count and np.isfinite(costs.min()):
            row = int(costs.argmin())
            rows[row].append(index)
            levels[row], heights[row], ends[row] = (levels[row] + y) / 2, (2 * heights[row] + height) / 3, x
        else:
            rows.append([index])
            levels[count], heights[count], ends[count] = y, height, x
    return sorted(rows, key=lambda members: centres[members, 1].mean())


def _are_marks(glyphs: Glyphs, row: list[int]) -> bool:
    """A comma can look like a small 1 in a row of its own, but it hangs on much larger writing."""
    centres, sizes = glyphs.centres, glyphs.sizes
    return all(((sizes > 1.7 * sizes[i]) & (np.abs(centres - centres[i]).max(1) < 1.1 * sizes)).any() for i in row)


def _changes_size(boxes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """For each gap, whether it parts writing of two sizes, as a label and its answer. No one view suits both."""
    heights, changes = boxes[:, 3] - boxes[:, 1], np.zeros(len(gaps), bool)
    for index in np.flatnonzero(gaps > ROOM_BETWEEN_SIZES * np.maximum(heights[:-1], heights[1:])):
        small, large = sorted((heights[max(index - 2, 0) : index + 1].max(), heights[index + 1 : index + 4].max()))
        changes[index] = large > OTHER_SIZE * small
    return changes


def _cuts(gaps: np.ndarray, start: int, stop: int, widest_gap: float) -> list[tuple[int, int]]:
    """Ranges of glyphs, cut at the widest gaps until none is too wide and no range too long."""
    ranges, pending = [], [(start, stop)]
    while pending:
        start, stop = pending.pop()
        inner = gaps[start : stop - 1]
        if len(inner) and (inner.max() > widest_gap or (stop - start > LONGEST_STRETCH and inner.max() > 0.3)):
            cut = start + 1 + int(inner.argmax())
            pending += [(cut, stop), (start, cut)]
        else:
            ranges.append((start, stop))
    return ranges


def _slope(glyphs: Glyphs) -> float:
    """How much a stretch still climbs or falls, damped so that a short one counts as level."""
    x, y = ((glyphs.centres - glyphs.centres.mean(0)) / typical_height(glyphs)).T
    return float(np.arctan(x @ y / (x @ x + 6)))
