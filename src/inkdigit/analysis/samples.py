"""The images that `evaluate` and `predict` work on, prepared as the classifier's own were."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Classifier, Framing, Origin
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.loading import ARRAYS, Data, data_name, is_mnist, reloadable
from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from inkdigit.datasets.labelled import Labelled

NUMBERED = ("fashion-mnist", "kmnist")  # their classes have names, and in most files only their numbers


@dataclass(frozen=True)
class Samples:
    """`names` are files or IDs, and None for images that have only a row."""

    source: str
    images: NDArray[np.uint8]
    labels: NDArray[np.int64] | None
    names: list[str] | None = None
    note: str | None = None


def choose_samples(classifier: Classifier, data: Data | None, every_row: bool = False) -> Samples:
    """The test part of `data`, or all of it if it has none; by default, the test images of the classifier's own data.

    Data that it was trained on gives only the images held out then, unless `every_row` is asked for.
    """
    chosen = _remembered(classifier.origins) if data is None else data
    if is_mnist(chosen) and classifier.framing == Framing(mnist.IMAGE_SIZE) and classifier.classes == mnist.CLASSES:
        test = mnist.load_mnist_test()
        return Samples(mnist.NAME, test.images, test.labels)
    if isinstance(chosen, Dataset):
        chosen = (chosen.test.images, np.array(chosen.classes)[chosen.test.labels])

    from inkdigit.datasets.assembling import assemble, digest_of  # OpenCV, which MNIST does not need
    from inkdigit.datasets.opening import open_parts

    parts, source = open_parts(chosen), data_name(chosen)
    digest, known = digest_of(parts), {origin.digest for origin in classifier.origins if origin.digest}
    if digest in known and (data is None or not every_row):
        test = assemble(parts, source, digest, classifier.framing.size).test
        return Samples(source, test.images, test.labels)
    if data is None and known:
        raise InkdigitError(f"{source} has changed since training. To use it as it is now, name it with --data.")
    samples = _framed(classifier, source, parts.get("test") or parts.get("validation") or parts["train"])
    has_changed = digest not in known and source != ARRAYS and source in {origin.name for origin in classifier.origins}
    if has_changed and "test" not in parts:
        return replace(
            samples, note=f"{source} has changed since training, so images that were trained on are scored too."
        )
    return samples


def _framed(classifier: Classifier, source: str, part: "Labelled") -> Samples:
    from inkdigit.datasets.assembling import class_indices, framed_images

    if all(origin.name in NUMBERED for origin in classifier.origins):
        part = part.named(classifier.classes)
    labels = None if part.labels is None else class_indices(part, classifier.classes)
    return Samples(source, framed_images(part, classifier.classes, classifier.framing), labels, part.names, part.note)


def _remembered(origins: set[Origin]) -> str:
    names = sorted({origin.name for origin in origins})
    if len(names) > 1:
        raise InkdigitError(f"The runs were trained on {' and '.join(names)}. Choose with --data.")
    if names == [""]:
        raise InkdigitError("The model does not say which data it was trained on. Name some with --data.")
    return reloadable(names[0], "The run")
