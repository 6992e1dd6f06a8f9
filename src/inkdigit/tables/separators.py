"""Where one row or column ends and the next begins: by the ruling where that can be trusted, and else by the gaps."""

from itertools import pairwise

import numpy as np

from inkdigit.reading.regions import Points

FEWEST_NUMBERS = 3  # that make a table or a column
STEPS = 8  # of a profile, in each height of the writing
RULED = 0.4  # the share of the table that a line must run across
CROSSED = 0.3  # the share of the writing beside it that it may run through
WIDEST_SQUARE = 2  # of squared paper, in heights
VALLEY = 0.3  # how low the writing's profile must fall between two peaks
NARROWEST = 0.6  # in heights: lines closer than this are one
NARROWEST_BLANK = 0.55  # of the usual row or column
STRAY_REACH = 0.9  # in heights
TRIM = 0.3  # of a run's height, on each side
MOSTLY = 0.75
MARGIN = 0.3  # in heights, around the outermost writing


def separators(boxes: Points, is_number: np.ndarray, lines: list[Points], axis: int) -> list[float]:
    """For columns with `axis` 0, and rows with 1. Boxes and lines are flattened, and in heights of the writing."""
    starts, stops = boxes[:, axis], boxes[:, axis + 2]
    # A row is known by its middle, since tall writing runs into the next. A column is known by its whole width.
    trim = (stops - starts) * TRIM if axis else np.minimum(stops - starts, 0.5) * TRIM
    cores = np.stack([starts + trim, stops - trim], axis=1)
    rules = _rules(lines, boxes, cores[is_number], axis)
    # A run across a line, such as two entries that touch, is taken for its longer part.
    for rule in rules:
        is_across, is_before = (cores[:, 0] < rule) & (rule < cores[:, 1]), cores.mean(1) < rule
        cores[is_across & is_before, 1], cores[is_across & ~is_before, 0] = rule - TRIM, rule + TRIM
    cores.sort(1)
    bands = _bands(cores[is_number])
    for start, stop in _bands(cores[~is_number & ~_touches(cores, bands)]):
        bands.append((start, stop))
    bands = _without_strays(_joined(sorted(bands)), cores, rules)
    places = np.searchsorted(_between(bands), cores.mean(1))
    usual = (
        float(np.median(np.diff([np.mean(band) for band in bands])))
        if len(bands) > 1
        else bands[0][1] - bands[0][0] + 1
    )

    first, last = (starts[places == 0], stops[places == len(bands) - 1])
    before, after = [x for x in rules if x < bands[0][0]], [x for x in rules if x > bands[-1][1]]
    before, after = [x for x in before if bands[0][0] - x < usual], [x for x in after if x - bands[-1][1] < usual]
    edges = [before[-1] if before else float(first.min(initial=bands[0][0])) - MARGIN]
    inner = [[x for x in rules if np.mean(a) < x < np.mean(b)] for a, b in pairwise(bands)]
    is_ruled = 2 * sum(map(bool, inner)) > len(inner)
    # Several lines in most gaps are those of paper that is not used line by line.
    has_blanks = sum(len(found) > 1 for found in inner) < max(MOSTLY * len(inner), 2)
    for index, (found, gap) in enumerate(zip(inner, _between(bands), strict=True)):
        kept = found[:1]
        for x in found[1:]:
            kept += [x] * (x - kept[-1] > NARROWEST_BLANK * usual)
        if len(kept) > 1 and has_blanks:
            edges += kept
        elif found:
            edges.append(min(found, key=lambda x: abs(x - gap)))
        elif not is_ruled or _stand_together(boxes[is_number], places[is_number] - index, axis):
            edges.append(gap)
    return [*edges, after[0] if after else float(last.max(initial=bands[-1][1])) + MARGIN]


def _bands(cores: Points) -> list[tuple[float, float]]:
    """The stretches in which writing gathers."""
    if not len(cores):
        return []
    origin = cores.min() - 1
    steps = np.rint((cores - origin) * STEPS).astype(int)
    profile = np.zeros(steps.max() + STEPS)
    np.add.at(profile, steps[:, 0], 1)
    np.add.at(profile, steps[:, 1] + 1, -1)
    profile, is_open, bands = profile.cumsum(), np.ones(len(profile), bool), []
    while (profile * is_open).any():
        peak = int((profile * is_open).argmax())
        low = np.flatnonzero((profile <= VALLEY * profile[peak]) | ~is_open)
        start, stop = low[low < peak][-1] + 1, low[low > peak][0]
        if is_open[start - 1] and is_open[stop]:  # or it is the shoulder of a higher peak
            bands.append((origin + start / STEPS, origin + (stop - 1) / STEPS))
        is_open[start:stop] = False
    return sorted(bands)


def _joined(bands: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Two that are too close for writing to stand side by side in them are one."""
    joined = bands[:1]
    for band in bands[1:]:
        if np.mean(band) - np.mean(joined[-1]) < MOSTLY:
            band = joined.pop()[0], band[1]
        joined.append(band)
    return joined


def _without_strays(bands: list[tuple[float, float]], cores: Points, rules: list[float]) -> list[tuple[float, float]]:
    """One entry that stands a little out of line, such as a correction, belongs to the band beside it."""
    counts = np.bincount(np.searchsorted(_between(bands), cores.mean(1)), minlength=len(bands))
    kept = list(bands)
    for index, (before, after) in enumerate(pairwise(bands)):
        fewer, more = sorted(counts[index : index + 2])
        is_apart = after[0] - before[1] > STRAY_REACH or any(before[1] < x < after[0] for x in rules)
        if (
            fewer == 1
            and more > FEWEST_NUMBERS
            and not is_apart
            and (stray := before if counts[index] == 1 else after) in kept
        ):
            kept.remove(stray)
    return kept


def _between(bands: list[tuple[float, float]]) -> list[float]:
    return [(before[1] + after[0]) / 2 for before, after in pairwise(bands)]


def _touches(cores: Points, bands: list[tuple[float, float]]) -> np.ndarray:
    spans = np.array(bands).reshape(-1, 2)
    return np.asarray(((cores[:, :1] <= spans[:, 1] + 1 / STEPS) & (cores[:, 1:] >= spans[:, 0] - 1 / STEPS)).any(1))


def _rules(lines: list[Points], boxes: Points, cores: Points, axis: int) -> list[float]:
    """The places of the lines that part cells. Squared paper, which people write across, gives none."""
    low, high = boxes[:, 1 - axis].min() - 1, boxes[:, 3 - axis].max() + 1
    pieces = [line[(line[:, 1 - axis] > low) & (line[:, 1 - axis] < high)] for line in lines]
    found = sorted((float(np.median(x[:, axis])), float(np.ptp(x[:, 1 - axis]))) for x in pieces if len(x) > 1)
    groups: list[list[tuple[float, float]]] = []
    for place, length in found:
        if groups and place - groups[-1][0][0] < NARROWEST:
            groups[-1].append((place, length))
        else:
            groups.append([(place, length)])
    long = [np.array(group).T for group in groups if sum(length for _, length in group) > RULED * (high - low)]
    places = np.array([np.average(place, weights=length) for place, length in long])
    is_crossed = (cores[:, :1] < places) & (cores[:, 1:] > places)
    if len(places) > 1 and is_crossed.any(1).mean() > CROSSED and np.median(np.diff(places)) < WIDEST_SQUARE:
        return []
    is_near = (cores[:, :1] - 1 < places) & (cores[:, 1:] + 1 > places)
    return list(places[is_crossed.sum(0) <= MOSTLY * is_near.sum(0)].tolist())


def _stand_together(boxes: Points, sides: np.ndarray, axis: int) -> bool:
    """Whether numbers of both bands often stand side by side. If not, they are only placed unevenly in one."""
    first, second = (boxes[sides == side][:, [1 - axis, 3 - axis]] for side in (0, 1))
    together = ((first.mean(1)[:, None] > second[:, 0]) & (first.mean(1)[:, None] < second[:, 1])).any(1).sum()
    return bool(together >= max(min(len(first), len(second)) / 2, min(2, max(len(first), len(second))), 1))
