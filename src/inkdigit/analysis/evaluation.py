"""`evaluate`: a run's scores on the test set."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from inkdigit.datasets.mnist import load_mnist_test
from inkdigit.training.classifier import RunClassifier, RunSource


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
    """`interval` is the accuracy's 95% Wilson interval. `confusion[true][predicted]` counts images."""

    images: int
    accuracy: float
    interval: tuple[float, float]
    loss: float
    per_class: tuple[ClassScore, ...]
    confusion: tuple[tuple[int, ...], ...]


def evaluate(run: RunSource, *, device: str = "auto") -> Evaluation:
    """Score a finished run on the test images."""
    classifier, test = RunClassifier(run, device), load_mnist_test()
    log_probabilities = classifier.log_probabilities(test.images)
    confusion = np.zeros((len(classifier.classes),) * 2, np.int64)
    np.add.at(confusion, (test.labels, log_probabilities.argmax(1)), 1)
    right, true, predicted = confusion.diagonal().tolist(), confusion.sum(1).tolist(), confusion.sum(0).tolist()
    return Evaluation(
        images=len(test),
        accuracy=sum(right) / len(test),
        interval=wilson_interval(sum(right), len(test)),
        loss=-float(log_probabilities[np.arange(len(test)), test.labels].mean(dtype=np.float64)),
        per_class=tuple(
            ClassScore(name, images, _share(hits, guesses), _share(hits, images), _share(2 * hits, images + guesses))
            for name, hits, images, guesses in zip(classifier.classes, right, true, predicted, strict=True)
        ),
        confusion=tuple(map(tuple, confusion.tolist())),
    )


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share. Written out because importing SciPy's takes longer than the evaluation."""
    z = NormalDist().inv_cdf(0.975)
    centre, spread = right + z**2 / 2, z * math.sqrt(right * (total - right) / total + z**2 / 4)
    return max(0.0, (centre - spread) / (total + z**2)), min(1.0, (centre + spread) / (total + z**2))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
