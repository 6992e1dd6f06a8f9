"""In a grid of settings, each one's own effect and each pair's interaction, by a balanced analysis of variance."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inkdigit.analysis.comparing.significance import ALPHA, p_text
from inkdigit.training.runs import Run


@dataclass(frozen=True)
class Effect:
    """Of one setting, or the interaction of two. `explained` is its share of all variation between the runs.

    `size` is the gap between a setting's best and worst value, or the most that such a gap changes with the other.
    """

    settings: tuple[str, ...]
    size: float
    explained: float
    p_value: float | None
    best: str | None

    @property
    def name(self) -> str:
        return " with ".join(self.settings)

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "one seed: noise unknown"
        return f"{'beyond the noise' if self.is_clear else 'not shown by these seeds'} ({p_text(self.p_value)})"

    @property
    def sentence(self) -> str:
        points = f"{100 * self.size:.2f} points"
        if len(self.settings) == 1:
            text = f"On average, {self.name} moves accuracy by {points}"
            return f"{text}, and {self.best} is best." if self.is_clear else f"{text}, which may be noise."
        first, second = self.settings
        if self.is_clear:
            return f"{first} and {second} interact: one's effect changes by up to {points} with the other."
        return f"If {first} and {second} interact, it is too little for these seeds to show."


@dataclass(frozen=True)
class Grid:
    """`scores` are validation accuracies, with an axis for each setting and a last one for the seeds."""

    levels: dict[str, list[str]]
    scores: NDArray[np.float64] = field(repr=False, compare=False)
    resolution: float
    has_diverged: bool

    @classmethod
    def of(
        cls, cells: Mapping[str, Mapping[str, str]], runs: Mapping[str, Sequence[Run]], resolution: float
    ) -> Self | None:
        """`cells` gives each variant's values. None unless they are every combination of two settings or more."""
        keys = {
            key: [*dict.fromkeys(cell.get(key, "") for cell in cells.values())] for x in cells.values() for key in x
        }
        levels = {key: values for key, values in keys.items() if len(values) > 1}
        names = {tuple(cell.get(key, "") for key in levels): name for name, cell in cells.items()}
        shape = [len(values) for values in levels.values()]
        if len(levels) < 2 or not len(names) == len(cells) == math.prod(shape):
            return None
        records = [run.record for cell in itertools.product(*levels.values()) for run in runs[names[cell]]]
        scores = [1 / len(x.classes) if x.validation_accuracy is None else x.validation_accuracy for x in records]
        return cls(levels, np.reshape(scores, (*shape, -1)), resolution, any(x.status == "diverged" for x in records))

    def means(self, *keys: str) -> NDArray[np.float64]:
        """With an axis for each of the keys."""
        axes = [[*self.levels].index(key) for key in keys]
        kept = np.moveaxis(self.scores, axes, range(len(axes)))
        return np.asarray(kept.reshape(*kept.shape[: len(axes)], -1).mean(-1))

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        return tuple(self._effect(keys) for count in (1, 2) for keys in itertools.combinations(self.levels, count))

    @property
    def method(self) -> str:
        text = (
            "A setting's size is the gap between its best and worst value, in points of validation accuracy. For two "
            "settings it is the most that one's effect changes with the other. Variation is the share of all "
            f"differences between runs that it explains. The test is an analysis of variance at {ALPHA:.0%}."
        )
        return f"{text} A run that diverged counts as guessing." if self.has_diverged else text

    def table(self) -> list[tuple[str, ...]]:
        rows = [(x.name, f"{100 * x.size:.2f}", x.best or "-", f"{x.explained:.0%}", x.verdict) for x in self.effects]
        return [("effect of", "size", "best", "variation", "verdict"), *rows]

    def numbers(self) -> list[tuple[object, ...]]:
        rows = [(x.name, round(x.size, 6), x.best, round(x.explained, 6), x.p_value) for x in self.effects]
        return [("effect_of", "size", "best", "share_of_variation", "p_value"), *rows]

    def _effect(self, keys: tuple[str, ...]) -> Effect:
        from scipy.stats import f

        deviations = means = self.means(*keys)
        for axis in range(len(keys)):
            deviations = deviations - deviations.mean(axis, keepdims=True)
        squares, dof = (
            float((deviations**2).mean()) * self.scores.size,
            math.prod(size - 1 for size in deviations.shape),
        )
        p_value, seeds = None, self.scores.shape[-1]
        if seeds > 1:
            # Equal values do not show that there is no noise, only that it is below one step.
            noise = max(float(self.scores.var(-1, ddof=1).mean()), self.resolution**2)
            p_value = float(f.sf(squares / dof / noise, dof, self.scores.size // seeds * (seeds - 1)))
        size = float(np.ptp(means) if len(keys) == 1 else np.ptp(means[:, None] - means[None], axis=2).max())
        best = self.levels[keys[0]][int(means.argmax())] if len(keys) == 1 and size > 1e-9 else None
        total = float(self.scores.var()) * self.scores.size
        return Effect(keys, size, squares / total if total > 1e-18 else 0, p_value, best)
