"""What a pen draws beside digits and letters: marks, fillers, and the ways to cross out or ring a number."""

import math
import random

import numpy as np

from inkdigit.reading.regions import Sides
from inkdigit.synthesis.strokes import Points, curve
from inkdigit.synthesis.writing import BLOB, CROSS, DASH, SCRIBBLE, SWEEP, TICK


def gesture(character: str, rng: random.Random, point_height: float) -> Points | None:
    """Between y = 0 and 1, as a digit is. Some people put their decimal point above the line, at `point_height`."""
    between, gauss = rng.uniform, rng.gauss
    if character == ".":
        strokes = [_dot(point_height + gauss(0, 0.05), rng)]
    elif character == ":":
        strokes = [_dot(gauss(0.3, 0.08), rng), _dot(gauss(0.8, 0.08), rng)]
    elif character == ",":
        top, length = between(0.7, 1), between(0.2, rng.choice((0.4, 0.7)))
        if rng.random() < 0.45:  # as long as a 1, but lower
            top = between(0.35, 0.75)
            length = between(1.1, 1.5) - top
        strokes = [curve((0.1, top), (between(0.05, 0.14), top + length / 2), (between(-0.15, 0.12), top + length))]
    elif character == "-":
        strokes = [_dash(gauss(0.55, 0.11), between(0.25, 0.8), rng)]
    elif character == DASH:
        y, length = gauss(0.55, 0.15), between(1.4, rng.choice((2.5, 5)))
        strokes = [_dash(y + apart, length * between(0.85, 1), rng) for apart in rng.choice(([0], [0], [-0.15, 0.2]))]
    elif character == SWEEP:  # a stroke across an unused box
        length, rise = rng.choice((between(0.7, 1.3), between(1.2, 4))), between(0.6, 1.2)
        strokes = [curve((0, 1), (length / 2, 1 - rise * between(0.48, 0.62)), (length, 1 - rise))]
    elif character == "=":
        y, length, apart = gauss(0.6, 0.1), between(0.25, 0.8), between(0.1, 0.18)
        strokes = [_dash(y - apart, length, rng), _dash(y + apart, length, rng)]
    elif character == "+":
        y, reach = gauss(0.52, 0.08), between(0.2, 0.42)
        x = reach * between(0.75, 1.25)
        strokes = [_dash(y, 2 * reach, rng), curve((x, y - reach * between(0.8, 1.3)), (x + gauss(0, 0.05), y + reach))]
    elif character == "/":  # taller than a 1, or leaning further
        lean = rng.choice((between(0.1, 0.35), between(0.35, 0.9)))
        longer = between(0.4, 0.9) if lean < 0.35 else between(0.1, 0.8)
        top = -longer * between(0.25, 0.75)
        strokes = [curve((lean, top), (lean / 2 + gauss(0, 0.02), top + (1 + longer) / 2), (0, top + 1 + longer))]
    elif character in "()":
        bulge, top, bottom = (
            between(0.17, 0.35) * (1 if character == ")" else -1),
            between(-0.3, 0),
            between(1.05, 1.35),
        )
        strokes = [curve((0, top), (bulge, 0.3), (bulge, 0.75), (gauss(0, 0.05), bottom))]
    elif character == CROSS:
        strokes = _cross((0, between(-0.15, 0.3), between(0.5, 1.1), between(0.8, 1.1)), rng)
    elif character == TICK:
        x, foot = between(0.15, 0.35), between(0.85, 1.1)
        strokes = [
            curve((0, between(0.45, 0.75)), (x, foot)),
            curve((x, foot), (x + 0.35, 0.45), (between(0.9, 1.5), 0)),
        ]
    elif character == BLOB:
        strokes = _blob(rng)
    elif character == SCRIBBLE:
        strokes = _zigzag((0, between(0, 0.2), between(1, 2.5), between(0.8, 1)), rng, 3)
    else:
        return None
    return np.concatenate(strokes, axis=1)


def _dot(y: float, rng: random.Random) -> Points:
    reach = rng.uniform(0.015, 0.06)
    return curve((0, y), (reach, y - reach), (reach * rng.uniform(0.5, 2), y + rng.gauss(0, 0.02)))


def _dash(y: float, length: float, rng: random.Random) -> Points:
    return curve((0, y), (length / 2, y + rng.gauss(0, 0.02)), (length, y + rng.gauss(-0.02, 0.05)))


def _cross(box: Sides, rng: random.Random) -> list[Points]:
    left, top, right, bottom = box

    def near(x: float, y: float) -> tuple[float, float]:
        return x + rng.gauss(0, 0.06), y + rng.gauss(0, 0.06)

    middle = (left + right) / 2, (top + bottom) / 2
    return [curve(near(a, top), near(*middle), near(b, bottom)) for a, b in ((left, right), (right, left))]


def _blob(rng: random.Random) -> list[Points]:
    """A round spot, filled in by circling; or a star."""
    radius = rng.uniform(0.15, 0.65)
    if rng.random() < 0.2:
        ends = [
            (0.4 * math.cos(x), 0.4 * math.sin(x)) for x in np.arange(rng.random(), math.pi + 1, rng.uniform(0.7, 1))
        ]
        return [curve((x, 0.5 + y), (-x, 0.5 - y)) for x, y in ends]
    turns = np.linspace(0, 1, int(2500 * radius * radius) + 200)
    angles, reach = turns * radius * rng.uniform(60, 170), radius * np.sqrt(turns)
    reach *= 1 + 0.1 * np.sin(angles * rng.uniform(0.7, 2.3))
    return [np.array([reach * np.cos(angles) * rng.uniform(0.75, 1.1), 0.55 + reach * np.sin(angles)], np.float32)]


def _zigzag(box: Sides, rng: random.Random, density: float = 1) -> list[Points]:
    left, top, right, bottom = box
    if rng.random() < 0.5:
        ys, tilt = np.linspace(top + 0.15, bottom - 0.15, int(density * rng.randint(3, 7)) + 1), rng.uniform(-0.3, 0.1)
        ends = [((left, right)[i % 2], y + tilt * (i % 2 - 0.5)) for i, y in enumerate(ys)]
    else:
        xs = np.linspace(left, right, int(density * (right - left) * rng.uniform(4, 8)) + 3)
        ends = [(x + 0.2 * (i % 2), (bottom, top)[i % 2]) for i, x in enumerate(xs)]
    ends = [(x + rng.gauss(0, 0.07), y + rng.gauss(0, 0.07)) for x, y in ends]
    return [curve(ends[i], ends[i + 1]) for i in range(len(ends) - 1)]


def crossing_out(box: Sides, rng: random.Random, may_be_one_stroke: bool) -> Points:
    left, top, right, bottom = box
    kind, middle, reach = rng.random(), (top + bottom) / 2, rng.uniform(0.1, 0.4)
    if kind < 0.42:
        rise = rng.choice((0, 0.1, 0.3, 0.5)) + rng.gauss(0, 0.05)
        levels = [0.0] if may_be_one_stroke and kind < 0.32 else [-0.12, 0.12]
        ys = [middle + level + rng.gauss(0, 0.05) for level in levels]
        strokes = [curve((left - reach, y + rise), (right + reach, y - rise)) for y in ys]
    elif kind < 0.54:
        strokes = _cross((left - 0.15, top, right + 0.15, bottom), rng)
    else:
        strokes = _zigzag((left - reach, top, right + reach, bottom), rng, rng.choice((1, 1, 2, 3)))
    return np.concatenate(strokes, axis=1)


def ring(box: Sides, rng: random.Random) -> Points:
    left, top, right, bottom = box
    across, down = (right - left) / 2 + rng.uniform(0.2, 0.7), (bottom - top) / 2 + rng.uniform(0.2, 0.6)
    angles = rng.uniform(0, 7) + np.linspace(0, 2 * math.pi + rng.gauss(0.1, 0.3), 13)
    wobble = np.array([1 + rng.gauss(0, 0.03) for _ in angles])
    xs, ys = (left + right) / 2 + across * np.cos(angles) * wobble, (top + bottom) / 2 + down * np.sin(angles) * wobble
    return curve(*zip(xs, ys, strict=True))


def underline(box: Sides, rng: random.Random) -> Points:
    left, _, right, bottom = box
    y, reach = bottom + rng.uniform(0.05, 0.5), rng.uniform(-0.1, 0.5)
    return curve(
        (left - reach, y + rng.gauss(0, 0.08)), ((left + right) / 2, y), (right + reach, y + rng.gauss(0, 0.08))
    )
