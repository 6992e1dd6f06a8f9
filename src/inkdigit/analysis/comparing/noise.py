"""Whether a gap between variants exceeds what their seeds alone would make."""

from collections.abc import Sequence

import numpy as np

TEST_NAME = "the Games-Howell test"
LEVEL = 0.05


def p_values(groups: Sequence[Sequence[float]], resolution: float) -> list[float | None]:
    """For each group against the first; None for the first, and where either has a single value.

    The test allows for unequal spreads, and for every pair, since any group might have come out first.
    `resolution` is the smallest step that a value can make.
    """
    from scipy.stats import tukey_hsd  # most of a second, which the report on one run need not spend

    tested = [index for index, group in enumerate(groups) if len(group) > 1]
    if len(tested) < 2 or tested[0] != 0:
        return [None] * len(groups)
    # Equal values do not show that there is no noise, only that it is below one step.
    samples = [
        np.add(groups[i], np.linspace(-1, 1, len(groups[i])) * resolution * (np.ptp(groups[i]) == 0)) for i in tested
    ]
    against_first = dict(zip(tested, tukey_hsd(*samples, equal_var=False).pvalue[0].tolist(), strict=True))
    return [against_first.get(index) if index else None for index in range(len(groups))]
