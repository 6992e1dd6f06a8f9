"""What a comparison found."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.analysis.comparing.noise import LEVEL, TEST_NAME, p_values
from inkdigit.datasets.dataset import Dataset
from inkdigit.tables import html_table, percent
from inkdigit.training.classifier import RunClassifier
from inkdigit.training.runs import Run

TRAINING_SAMPLE = 1_000
HEADINGS = (
    "variant",
    "validation",
    "spread",
    "test",
    "training",
    "overfit",
    "time",
    "parameters",
    "against the leader",
)


@dataclass(frozen=True)
class Standing:
    """One variant. Accuracies are means over the seeds that did not diverge; `spread` is validation's deviation."""

    name: str
    runs: tuple[Run, ...] = field(repr=False)
    validation: float | None
    spread: float | None
    test: float | None
    training: float | None
    seconds: float
    parameters: int
    diverged: int
    p_value: float | None = None
    verdict: str = ""

    @property
    def finished(self) -> list[Run]:
        return _finished(self.runs)


@dataclass(frozen=True)
class Comparison:
    """`standings` are ranked by validation accuracy, after any variant that diverged has gone to the end."""

    path: Path
    question: str | None
    standings: tuple[Standing, ...]

    @property
    def finding(self) -> str:
        leader, *others = self.standings
        if leader.validation is None:
            return "Every run diverged. Try a smaller rate."
        score = f"{leader.validation:.2%} on validation ({leader.test:.2%} on test)"
        sentences = [f"{leader.name} {'leads with' if others else 'reaches'} {score}."]
        groups = {
            "It is ahead of {} by more than the noise between seeds.": [
                x for x in others if x.verdict.startswith("worse")
            ],
            "Its lead over {} is within the noise between seeds, so it may be chance.": [
                x for x in others if "within" in x.verdict
            ],
            "One seed cannot show whether its lead over {} is chance.": [x for x in others if "one seed" in x.verdict],
            "Training diverged for {}.": [x for x in self.standings if x.diverged],
        }
        sentences += [text.format(_listed([x.name for x in group])) for text, group in groups.items() if group]
        return " ".join(sentences)

    @property
    def method(self) -> str:
        return (
            "Means over the seeds; spread is the standard deviation of validation. Overfit is training minus "
            f"validation. Gaps are judged on validation by {TEST_NAME} at {LEVEL:.0%}, which allows for the number of "
            "comparisons."
        )

    def table(self) -> list[tuple[str, ...]]:
        """The headings, then a row for each variant."""
        rows = [
            (
                x.name, *map(percent, (x.validation, x.spread, x.test, x.training)),
                percent(None if x.training is None or x.validation is None else x.training - x.validation),
                f"{x.seconds:.1f} s", f"{x.parameters:,}", x.verdict,
            )
            for x in self.standings
        ]  # fmt: skip
        return [HEADINGS, *rows]

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit compare --json` prints."""
        variants = [vars(x) | {"runs": [str(run.path) for run in x.runs]} for x in self.standings]
        return {"out": str(self.path), "finding": self.finding, "method": self.method, "variants": variants}

    def _repr_html_(self) -> str:
        return html_table(self.table(), caption=self.finding)


def rank(variants: dict[str, list[Run]], datasets: dict[str, Dataset]) -> tuple[Standing, ...]:
    standings = sorted(
        (_standing(name, runs, datasets[name]) for name, runs in variants.items()),
        key=lambda x: (x.diverged > 0, -(x.validation or 0)),
    )
    groups = [[] if x.diverged else [run.record.validation_accuracy or 0 for run in x.runs] for x in standings]
    chances = p_values(groups, 1 / len(datasets[standings[0].name].validation))
    return tuple(
        replace(x, p_value=p, verdict=_verdict(x, standings[0], p)) for x, p in zip(standings, chances, strict=True)
    )


def _standing(name: str, runs: list[Run], dataset: Dataset) -> Standing:
    finished = _finished(runs)
    validation = [run.record.validation_accuracy or 0 for run in finished]
    seen = dataset.train[: min(runs[0].recipe.images or TRAINING_SAMPLE, TRAINING_SAMPLE)]
    guesses = [RunClassifier(run, "cpu").log_probabilities(seen.images).argmax(1) for run in finished]
    training = [float(np.mean(own == seen.labels)) for own in guesses]
    return Standing(
        name=name,
        runs=tuple(runs),
        validation=_mean(validation),
        spread=statistics.stdev(validation) if len(validation) > 1 else None,
        test=_mean([run.test_accuracy or 0 for run in finished]),
        training=_mean(training),
        seconds=statistics.mean(run.train_seconds for run in runs),
        parameters=runs[0].record.parameters,
        diverged=len(runs) - len(finished),
    )


def _verdict(standing: Standing, leader: Standing, p_value: float | None) -> str:
    if standing.diverged:
        return f"diverged on {standing.diverged} of {len(standing.runs)} seeds"
    if standing is leader:
        return "leader"
    if p_value is None:
        return "one seed: noise unknown"
    shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    return f"{'worse, beyond' if p_value < LEVEL else 'within'} the noise ({shown})"


def _finished(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.record.status == "finished"]


def _mean(values: list[float]) -> float | None:
    return statistics.mean(values) if values else None


def _listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
