"""What the seeds show about each variant against the leader."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from inkdigit.analysis.comparing.significance import LEVEL, p_text, p_values, seeds_to_settle
from inkdigit.recipes.study import MAX_SEEDS

Outcome = Literal["leader", "tie", "worse", "unstable", "too few seeds", "too close", "one seed", "diverged"]
UNSTABLE_RANGE = 0.05  # between the best and the worst seed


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
    leader, chances = groups[0], p_values(groups, 1 / images)
    ties = [math.isclose(statistics.mean(x), statistics.mean(leader), abs_tol=1e-9) for x in groups]
    verdicts = []
    for index, (scores, p) in enumerate(zip(groups, chances, strict=True)):
        needed = None
        if ties[index] and sum(ties) > 1:
            outcome: Outcome = "tie"
            text = "tie"
        elif not index:
            outcome = text = "leader"
        elif p is None:
            outcome, text = "one seed", "one seed: noise unknown"
        elif p < LEVEL:
            outcome, text = "worse", f"worse, beyond the noise ({p_text(p)})"
        elif needed := seeds_to_settle(leader, scores, sum(len(x) > 1 for x in groups), 1 / images, MAX_SEEDS):
            outcome, text = "too few seeds", f"too few seeds to tell ({p_text(p)}); about {needed} would settle it"
        else:
            outcome, text = "too close", f"too close to tell ({p_text(p)}), even with {MAX_SEEDS} seeds"
        if is_unstable(scores, images):
            spread = f"unstable, from {min(scores):.1%} to {max(scores):.1%}"
            if outcome in ("too few seeds", "too close"):
                outcome, text = "unstable", spread + "; every seed is worse" * (max(scores) < min(leader))
            else:
                text = f"{text}; {spread}"
        verdicts.append(Verdict(outcome, text, p, needed))
    return verdicts
