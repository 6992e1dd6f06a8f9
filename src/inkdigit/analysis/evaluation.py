"""`evaluate`: a run's scores on the test set."""

import html
import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from inkdigit.analysis.classifiers import RunSources, open_classifier
from inkdigit.analysis.samples import choose_samples
from inkdigit.datasets.loading import Data
from inkdigit.errors import InkdigitError
from inkdigit.formatting import html_table, percent
from inkdigit.notebooks import figure_tags


@dataclass(frozen=True)
class ClassScore:
    """`precision` is None for a class that was never predicted, `recall` for one that never occurs."""

    name: str
    images: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`.

    `interval` is the accuracy's 95% Wilson interval. `confusion[true][predicted]` counts images.
    """

    data: str
    images: int
    accuracy: float
    interval: tuple[float, float]
    loss: float
    per_class: tuple[ClassScore, ...]
    confusion: tuple[tuple[int, ...], ...]
    note: str | None = None

    @property
    def summary(self) -> str:
        low, high = self.interval
        return f"Accuracy: {self.accuracy:.2%} of {self.images:,} test images (95% interval {low:.2%} to {high:.2%})"

    def table(self) -> list[tuple[object, ...]]:
        """Return the headings, and then a row for each class."""
        rows = [(x.name, x.images, *map(percent, (x.precision, x.recall, x.f1))) for x in self.per_class]
        return [("class", "images", "precision", "recall", "F1"), *rows]

    def _repr_html_(self) -> str:
        from inkdigit.analysis.reporting.mistakes import confusion_figure  # Matplotlib, which scoring does without
        from inkdigit.plotting.style import figure_bytes, house_style

        names = [score.name for score in self.per_class]
        with house_style(names) as fonts:
            figure = figure_tags([("confusion", figure_bytes(confusion_figure(np.array(self.confusion), names)))])
        return html_table(self.table(), caption=self.summary) + figure + html.escape(fonts.advice or "")


def evaluate(run: RunSources, *, data: Data | None = None, device: str = "auto") -> Evaluation:
    """Score a finished run, or a list of them as an ensemble, on its own test images or on `data`."""
    notes: list[str] = []
    classifier = open_classifier(run, device, notes.append)
    test = choose_samples(classifier, data)
    if test.labels is None:
        raise InkdigitError(f"{test.source} has no labels to score against. `inkdigit predict --data` classifies it.")
    count = len(test.labels)
    log_probabilities = classifier.log_probabilities(test.images)
    confusion = confusion_of(test.labels, log_probabilities.argmax(1), len(classifier.classes))
    right, true, predicted = confusion.diagonal().tolist(), confusion.sum(1).tolist(), confusion.sum(0).tolist()
    return Evaluation(
        data=test.source,
        images=count,
        accuracy=sum(right) / count,
        interval=wilson_interval(sum(right), count),
        loss=-float(log_probabilities[np.arange(count), test.labels].mean(dtype=np.float64)),
        per_class=tuple(
            ClassScore(name, images, _share(hits, guesses), _share(hits, images), _share(2 * hits, images + guesses))
            for name, hits, images, guesses in zip(classifier.classes, right, true, predicted, strict=True)
        ),
        confusion=tuple(map(tuple, confusion.tolist())),
        note=" ".join(filter(None, [test.note, *notes])) or None,
    )


def confusion_of(labels: NDArray[np.int64], guesses: NDArray[np.int64], classes: int) -> NDArray[np.int64]:
    return np.bincount(labels * classes + guesses, minlength=classes**2).reshape(classes, classes)


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share. Written out because importing SciPy's takes longer than the evaluation."""
    z = NormalDist().inv_cdf(0.975)
    centre, spread = right + z**2 / 2, z * math.sqrt(right * (total - right) / total + z**2 / 4)
    return max(0.0, (centre - spread) / (total + z**2)), min(1.0, (centre + spread) / (total + z**2))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
