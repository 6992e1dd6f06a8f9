"""`predict`: what a run makes of single images."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Classifier
from inkdigit.datasets.mnist import load_mnist_test
from inkdigit.errors import InkdigitError
from inkdigit.training.classifier import RunClassifier, RunSource


@dataclass(frozen=True)
class Prediction:
    """`image` is what the network saw. `true` is None where the label is not known."""

    name: str
    predicted: str
    confidence: float
    true: str | None
    image: NDArray[np.uint8] = field(repr=False, compare=False)

    @property
    def is_mistake(self) -> bool:
        return self.true is not None and self.true != self.predicted


def predict(run: RunSource, *, first: int = 10, device: str = "auto") -> list[Prediction]:
    """Classify the first test images."""
    if first < 1:
        raise InkdigitError("first must be at least 1.")
    classifier, test = RunClassifier(run, device), load_mnist_test()[:first]
    truths: list[str | None] = [classifier.classes[label] for label in test.labels]
    return _classify(classifier, test.images, [str(index) for index in range(len(test))], truths)


def _classify(
    classifier: Classifier, images: NDArray[np.uint8], names: list[str], truths: list[str | None]
) -> list[Prediction]:
    probabilities = np.exp(classifier.log_probabilities(images))
    return [
        Prediction(name, classifier.classes[row.argmax()], float(row.max()), true, image)
        for name, row, true, image in zip(names, probabilities, truths, images, strict=True)
    ]
