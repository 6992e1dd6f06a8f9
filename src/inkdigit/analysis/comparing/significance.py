"""Whether a variant's gap to the leader is larger than the seeds alone would make it."""

import math
import statistics
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from inkdigit.recipes.study import MAX_SEEDS

Outcome = Literal["leader", "tie", "worse", "unstable", "too few seeds", "too close", "one seed", "diverged"]
UNSTABLE_RANGE = 0.05  # between the best and the worst seed
TEST_NAME = "the Games-Howell test"
ALPHA = 0.05
POWER = 0.8  # the chance of finding a real gap that counts as likely


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    text: str
    p_value: float | None = None
    seeds_needed: int | None = None


def is_unstable(scores: Sequence[float], images: int) -> bool:
    """Whether the seed decides much, and far more than scoring on so few `images` explains."""
    if len(scores) < 2 or max(scores) - min(scores) < UNSTABLE_RANGE:
        return False
    mean = statistics.mean(scores)
    return statistics.stdev(scores) > 3 * math.sqrt(mean * (1 - mean) / images)


def judge(groups: Sequence[Sequence[float]], images: int) -> list[Verdict]:
    """Each group holds a variant's validation accuracies, the leader's first."""
    leader, p_by_group = groups[0], p_values(groups, 1 / images)
    ties = [math.isclose(statistics.mean(x), statistics.mean(leader), abs_tol=1e-9) for x in groups]
    verdicts = []
    for index, (scores, p) in enumerate(zip(groups, p_by_group, strict=True)):
        needed = None
        if ties[index] and sum(ties) > 1:
            outcome: Outcome = "tie"
            text = "tie"
        elif not index:
            outcome = text = "leader"
        elif p is None:
            outcome, text = "one seed", "one seed: noise unknown"
        elif p < ALPHA:
            outcome, text = "worse", f"worse, beyond the noise ({p_text(p)})"
        elif needed := seeds_to_settle(leader, scores, sum(len(x) > 1 for x in groups), 1 / images, MAX_SEEDS):
            outcome, text = "too few seeds", f"too few seeds to tell ({p_text(p)}); about {needed} would settle it"
        else:
            outcome, text = "too close", f"too close to tell ({p_text(p)}), even with {MAX_SEEDS} seeds"
        if is_unstable(scores, images):
            spread = f"unstable, from {min(scores):.1%} to {max(scores):.1%}"
            if outcome in ("too few seeds", "too close"):
                outcome, text = "unstable", f"{spread}; every seed is worse" if max(scores) < min(leader) else spread
            else:
                text = f"{text}; {spread}"
        verdicts.append(Verdict(outcome, text, p, needed))
    return verdicts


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
        dof = (seeds - 1) * variances.sum() ** 2 / (variances**2).sum()  # Welch's
        likely = gap / np.sqrt(variances.sum() / seeds) - t.ppf(POWER, dof)
        return bool(likely > 0 and studentized_range.sf(np.sqrt(2) * likely, groups, dof) < ALPHA)

    seeds = bisect_left(range(most + 1), True, min(len(one), len(other)) + 1, key=is_enough)
    return seeds if seeds <= most else None


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _with_noise(values: Sequence[float], resolution: float) -> NDArray[np.float64]:
    """Equal values do not show that there is no noise, only that it is below one step."""
    return np.asarray(np.add(values, np.linspace(-1, 1, len(values)) * resolution * (np.ptp(values) == 0)))
