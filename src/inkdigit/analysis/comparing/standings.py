"""Rank variants by their runs."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from inkdigit.analysis.comparing.significance import Outcome, is_unstable, judge
from inkdigit.datasets.dataset import Dataset
from inkdigit.training.run_classifier import RunClassifier
from inkdigit.training.runs import Run

TRAINING_SAMPLE = 1_000


@dataclass(frozen=True)
class Standing:
    """One variant. Accuracies are means over the seeds that did not diverge; `spread` is validation's deviation.

    `images_seen` counts an image each time that it is trained on. `outcome` is the `verdict` in a word.
    """

    name: str
    runs: tuple[Run, ...] = field(repr=False)
    validation: float | None
    spread: float | None
    test: float | None
    training: float | None
    seconds: float
    parameters: int
    diverged: int
    images_seen: int
    steps: int
    is_unstable: bool
    p_value: float | None = None
    verdict: str = ""
    outcome: Outcome = "diverged"
    seeds_needed: int | None = None

    @property
    def finished(self) -> list[Run]:
        return _finished(self.runs)

    @property
    def scores(self) -> list[float]:
        return _scores(self.runs)

    @property
    def overfit(self) -> float | None:
        return None if self.training is None or self.validation is None else self.training - self.validation


def rank(variants: dict[str, list[Run]], datasets: dict[str, Dataset]) -> tuple[Standing, ...]:
    standings = sorted(
        (_standing(name, runs, datasets[name]) for name, runs in variants.items()),
        key=lambda x: (x.diverged > 0, -round(x.validation or 0, 9)),
    )
    if whole := [x.scores for x in standings if not x.diverged]:
        for index, x in enumerate(judge(whole, len(datasets[standings[0].name].validation))):
            standings[index] = replace(
                standings[index], p_value=x.p_value, verdict=x.text, outcome=x.outcome, seeds_needed=x.seeds_needed
            )
    return tuple(standings)


def _standing(name: str, runs: list[Run], dataset: Dataset) -> Standing:
    finished, validation = _finished(runs), _scores(runs)
    diverged = len(runs) - len(finished)
    return Standing(
        name=name,
        runs=tuple(runs),
        validation=_mean(validation),
        spread=statistics.stdev(validation) if len(validation) > 1 else None,
        test=_mean([run.test_accuracy or 0 for run in finished]),
        training=_mean([_training_accuracy(run, dataset) for run in finished]),
        seconds=statistics.mean(run.train_seconds for run in runs),
        parameters=runs[0].record.parameters,
        diverged=diverged,
        images_seen=round(statistics.mean(run.images_seen for run in finished or runs)),
        steps=round(statistics.mean(run.record.steps for run in finished or runs)),
        is_unstable=is_unstable(validation, len(dataset.validation)),
        verdict=f"diverged on {diverged} of {len(runs)} seeds" if diverged else "",
    )


def _training_accuracy(run: Run, dataset: Dataset) -> float:
    """On images that it really saw, which for a short run are not the data's first."""
    from inkdigit.training.tasks.sampler import first_pass  # PyTorch, which the report on one run does without

    train = dataset.train[: run.recipe.images]
    rows = first_pass(len(train), run.record.seed)[: min(run.images_seen, TRAINING_SAMPLE)].numpy()
    return float(
        np.mean(RunClassifier(run, "cpu").log_probabilities(train.images[rows]).argmax(1) == train.labels[rows])
    )


def _finished(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.record.status == "finished"]


def _scores(runs: Sequence[Run]) -> list[float]:
    return [run.record.validation_accuracy or 0 for run in _finished(runs)]


def _mean(values: list[float]) -> float | None:
    return statistics.mean(values) if values else None
