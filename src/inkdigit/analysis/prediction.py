"""`predict`: what a run makes of single images."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Classifier
from inkdigit.datasets.mnist import load_mnist_test
from inkdigit.errors import InkdigitError
from inkdigit.pictures.sources import Source, source_name
from inkdigit.training.classifier import RunClassifier, RunSource

FIRST = 10


@dataclass(frozen=True)
class Prediction:
    """`image` is what the network saw. If a picture could not be used, there is only a `message`."""

    name: str
    predicted: str | None = None
    confidence: float | None = None
    true: str | None = None
    image: NDArray[np.uint8] | None = field(default=None, repr=False, compare=False)
    message: str | None = None

    @property
    def is_mistake(self) -> bool:
        return self.true is not None and self.true != self.predicted


def predict(run: RunSource, *pictures: Source, first: int | None = None, device: str = "auto") -> list[Prediction]:
    """Classify pictures of one digit each, or with none given the `first` test images."""
    if first is not None and pictures:
        raise InkdigitError("Give either pictures or a number of first test images, not both.")
    if first is not None and first < 1:
        raise InkdigitError("The number of first test images must be at least 1.")
    classifier = RunClassifier(run, device)
    if pictures:
        return [_predict_picture(classifier, picture, index) for index, picture in enumerate(pictures)]
    test = load_mnist_test()[: first or FIRST]
    rows = zip(classifier.log_probabilities(test.images), test.images, test.labels, strict=True)
    return [
        _prediction(classifier, str(index), row, image, classifier.classes[label])
        for index, (row, image, label) in enumerate(rows)
    ]


def _predict_picture(classifier: Classifier, picture: Source, index: int) -> Prediction:
    from inkdigit.analysis.own_pictures import framed_digit  # OpenCV and ONNX Runtime, which test images do not need

    name = source_name(picture) or str(index)
    try:
        image = framed_digit(picture, classifier.image_size)
    except InkdigitError as error:
        return Prediction(name, message=str(error))
    return _prediction(classifier, name, classifier.log_probabilities(image[None])[0], image)


def _prediction(
    classifier: Classifier, name: str, row: NDArray[np.float32], image: NDArray[np.uint8], true: str | None = None
) -> Prediction:
    return Prediction(name, classifier.classes[row.argmax()], float(np.exp(row.max())), true, image)
