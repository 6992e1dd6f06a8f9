"""Glyphs as clouds of points, so that any glyph can be bent: its pen's path, to draw with any pen, or its own ink."""

import random
from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray, resized

# [2, N]: x and y, with y pointing down, in units of a digit's height. Real ink has its darkness as a third row.
Points = Floats
HEIGHT = 48  # pixels in one such unit, both when tracing and when drawing
DETAIL = 1.15 * HEIGHT  # ink is sampled a little finer than it is drawn, so that it has no holes
KEPT_SLANT = 0.5

_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)  # clockwise from north


def _thinning_table(second_pass: bool) -> Gray:
    """Guo and Hall's rule: for each pattern of eight neighbours, whether the pixel stays."""
    table = np.ones(256, np.uint8)
    for code in range(256):
        n, ne, e, se, s, sw, w, nw = ((code >> bit) & 1 for bit in range(8))
        crossings = sum(not a and (b or c) for a, b, c in ((n, ne, e), (e, se, s), (s, sw, w), (w, nw, n)))
        arms = min((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
        is_held = (n or ne or not se) and e if second_pass else (s or sw or not nw) and w
        table[code] = not (crossings == 1 and 2 <= arms <= 3 and not is_held)
    return table


_THINNING = [_thinning_table(False), _thinning_table(True)]


def thinned(mask: Gray) -> Gray:
    """The centre lines of a mask of 0 and 1."""
    before = -1
    while (count := cv2.countNonZero(mask)) != before:
        before = count
        for table in _THINNING:
            neighbours = cv2.filter2D(mask, -1, _NEIGHBOUR_BITS, borderType=cv2.BORDER_CONSTANT)
            mask = mask & np.asarray(cv2.LUT(neighbours, table), np.uint8)
    return mask


def points_of(mask: Gray) -> Points:
    return np.array(np.nonzero(mask)[::-1], np.float32)


def ink_of(image: Gray) -> Floats | None:
    """From 0 to 1, in a picture of one glyph of either polarity, without any edge of its box. None if it is blank."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    is_light = np.median(image) < 128 if min(image.shape) > 32 else np.median(border) < 128
    paper = np.median(image) if min(image.shape) > 32 else border.min() if is_light else border.max()
    ink = np.maximum((image.astype(np.float32) - np.float32(paper)) * (1 if is_light else -1), 0)
    if ink.max() < 20:
        return None
    _, parts, facts, _ = cv2.connectedComponentsWithStats((ink > 0.15 * ink.max()).astype(np.uint8))
    is_own = np.bincount(parts[4:-4, 4:-4].ravel(), minlength=len(facts)) > 0.3 * facts[:, 4]
    is_own &= facts[:, 4] > 0.04 * facts[1:, 4].max()
    is_own[0] = False
    if min(image.shape) > 32:
        ink *= cv2.dilate(is_own[parts].astype(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(ink / ink.max(), np.float32) if ink.max() >= 20 else None


def trace_ink(ink: Floats, height: float, top: float) -> Points:
    """The ink itself, where digits are `height` pixels high from `top` down."""
    zoom = DETAIL / height
    enlarged = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    y, x = np.nonzero(enlarged > 0.12)
    darkness = np.minimum(enlarged[y, x], 1)
    return np.array([(x - x.min()) / DETAIL, y / DETAIL - top / height, darkness], np.float32)


def trace_glyph_ink(ink: Floats) -> Points | None:
    _, top, _, height = cv2.boundingRect((ink > 0.25).astype(np.uint8))
    return upright(trace_ink(np.pad(ink, 2), height, top + 2)) if height > 8 else None


def trace_path(ink: Floats) -> Points | None:
    """The pen's path through the ink of one glyph."""
    # A hairline in a scan is fainter in places than at its darkest, and must not break there.
    level = 0.5 * (0.55 if (ink > 0.5).mean() < 0.06 else 1)
    x, y, width, height = cv2.boundingRect((ink > level).astype(np.uint8))
    region, zoom = np.pad(ink, 1)[y : y + height + 2, x : x + width + 2], 1.1 * HEIGHT / max(height, width / 2)
    enlarged = resized(region, round(region.shape[1] * zoom), round(region.shape[0] * zoom))
    mask = np.pad(cv2.blur(enlarged, (3, 3)) > 0.9 * level, 1).astype(np.uint8)
    if not (path := thinned(mask)).any():
        return None
    # Where a loop has filled in, its centre line alone would change the digit, so the blot is kept.
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    radius = float(np.median(depth[path > 0]))
    return upright(points_of(path | (depth > 1.25 * radius) if depth.max() > 1.7 * radius else path))


def trace_strokes(strokes: Iterable[Floats]) -> Points | None:
    """Evenly spaced points along polylines `[N, 2]`."""
    strokes = list(strokes)
    spacing = max(float(np.ptp(np.concatenate(strokes), axis=0).max()), 1e-3) / (1.3 * HEIGHT)
    parts = []
    for stroke in strokes:
        along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(stroke, axis=0).T))])
        stops = np.arange(0, along[-1] + spacing, spacing)
        parts.append([np.interp(stops, along, stroke[:, axis]) for axis in (0, 1)])
    return upright(np.concatenate(parts, axis=1).astype(np.float32))


def trace_shape(shape: str, variant: int) -> Points | None:
    """One hand's rendering of a shape from shapes.toml."""
    rng = random.Random(f"{shape}{variant}")
    wobble = rng.uniform(0.15, 0.5)
    moved = {
        name: [int(value, 16) + rng.gauss(0, wobble) for value in name]
        for name in sorted(set(shape.replace("|", "").split()))
    }
    return trace_strokes(spline(np.array([moved[name] for name in part.split()])) for part in shape.split("|"))


def spline(knots: Floats) -> Floats:
    """A Catmull-Rom curve through `[N, 2]` knots."""
    slopes = np.gradient(knots, axis=0)
    t = np.linspace(0, 1, 7)[:, None]
    pieces = [
        (1 + 2 * t) * (1 - t) ** 2 * a + t * (1 - t) ** 2 * da + t**2 * (3 - 2 * t) * b + t**2 * (t - 1) * db
        for (a, da), (b, db) in pairwise(zip(knots, slopes, strict=True))
    ]
    return np.concatenate(pieces).astype(np.float32)


def upright(points: Points) -> Points | None:
    """Scaled to a height of 1, with most of its slant taken out: a line of writing brings its own."""
    if points.shape[1] < 10 or np.ptp(points[1]) < np.ptp(points[0]) / 3:
        return None
    x, y = (points[:2] - points[:2].mean(1, keepdims=True)) / np.ptp(points[1])
    x = x - (1 - KEPT_SLANT) * np.clip((x @ y) / (y @ y), -0.8, 0.8) * y
    return np.array([x - x.min(), y - y.min(), *points[2:]], np.float32)


def curve(*knots: tuple[float, ...]) -> Points:
    """Points close enough to draw, along a smooth curve through a few knots."""
    coarse = spline(np.array(knots, np.float32)) if len(knots) > 2 else np.array(knots, np.float32)
    count = int(np.abs(np.diff(coarse, axis=0)).sum() * HEIGHT * 1.3) + 2
    stops, known = np.linspace(0, len(coarse) - 1, count), np.arange(len(coarse))
    return np.array([np.interp(stops, known, coarse[:, axis]) for axis in (0, 1)], np.float32)
