"""Whether a gap between variants exceeds what their seeds alone would make."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

TEST_NAME = "the Games-Howell test"
LEVEL = 0.05
POWER = 0.8  # the chance of finding a real gap that counts as likely


def p_values(groups: Sequence[Sequence[float]], resolution: float) -> list[float | None]:
    """For each group against the first; None for the first, and where either has a single value.

    The test allows for unequal spreads, and for every pair, since any group might have come out first.
    `resolution` is the smallest step that a value can make.
    """
    from scipy.stats import tukey_hsd  # most of a second, which the report on one run need not spend

    tested = [index for index, group in enumerate(groups) if len(group) > 1]
    if len(tested) < 2 or tested[0] != 0:
        return [None] * len(groups)
    samples = [_with_noise(groups[index], resolution) for index in tested]
    against_first = dict(zip(tested, tukey_hsd(*samples, equal_var=False).pvalue[0].tolist(), strict=True))
    return [against_first.get(index) if index else None for index in range(len(groups))]


def seeds_to_settle(
    one: Sequence[float], other: Sequence[float], groups: int, resolution: float, most: int
) -> int | None:
    """The fewest with which the test, among that many `groups`, would likely find the gap if it is as it looks."""
    from scipy.stats import studentized_range, t

    variances = np.array([_with_noise(x, resolution).var(ddof=1) for x in (one, other)])
    gap = abs(np.mean(one) - np.mean(other))

    def is_enough(seeds: int) -> bool:
        freedom = (seeds - 1) * variances.sum() ** 2 / (variances**2).sum()  # Welch's
        likely = gap / np.sqrt(variances.sum() / seeds) - t.ppf(POWER, freedom)
        return bool(likely > 0 and studentized_range.sf(np.sqrt(2) * likely, groups, freedom) < LEVEL)

    seeds = bisect_left(range(most + 1), True, min(len(one), len(other)) + 1, key=is_enough)
    return seeds if seeds <= most else None


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _with_noise(values: Sequence[float], resolution: float) -> NDArray[np.float64]:
    """Equal values do not show that there is no noise, only that it is below one step."""
    return np.asarray(np.add(values, np.linspace(-1, 1, len(values)) * resolution * (np.ptp(values) == 0)))
