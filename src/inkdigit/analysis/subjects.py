"""The images that `evaluate` and `predict` work on, prepared as the classifier's own were."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Classifier, Framing, Origin
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.names import ARRAYS, Data, data_name, is_mnist, reloadable
from inkdigit.errors import InkdigitError

NUMBERED = ("fashion-mnist", "kmnist")  # their classes have names, and in most files only their numbers


@dataclass(frozen=True)
class Subjects:
    """`names` are files or IDs, and None for images that have only a row."""

    source: str
    images: NDArray[np.uint8]
    labels: NDArray[np.int64] | None
    names: list[str] | None = None
    note: str | None = None


def choose_subjects(classifier: Classifier, data: Data | None, every_row: bool = False) -> Subjects:
    """The test part of `data`, or all of it if it has none; by default, the test images of the classifier's own data.

    Data that it was trained on gives only the images held out then, unless `every_row` is asked for.
    """
    is_remembered = data is None
    data = _remembered(classifier.origins) if data is None else data
    if is_mnist(data) and classifier.framing == Framing(mnist.IMAGE_SIZE) and classifier.classes == mnist.CLASSES:
        test = mnist.load_mnist_test()
        return Subjects(mnist.NAME, test.images, test.labels)
    if isinstance(data, Dataset):
        data = (data.test.images, np.array(data.classes)[data.test.labels])

    from inkdigit.datasets import assembling  # OpenCV, which MNIST does not need
    from inkdigit.datasets.opening import open_parts

    parts, source = open_parts(data), data_name(data)
    is_own = assembling.digest_of(parts) in {origin.digest for origin in classifier.origins}
    if is_remembered and not is_own and any(origin.digest for origin in classifier.origins):
        raise InkdigitError(f"{source} has changed since training. To use it as it is now, name it with --data.")
    if is_own and (is_remembered or not every_row):
        dataset = assembling.assemble(parts, source, classifier.framing.size)
        return Subjects(source, dataset.test.images, dataset.test.labels)
    part = parts.get("test") or parts.get("validation") or parts["train"]
    if all(origin.name in NUMBERED for origin in classifier.origins):
        part = part.named(classifier.classes) if part.labels is not None and part.labels.dtype.kind != "U" else part
    labels = None if part.labels is None else assembling.class_indices(part, classifier.classes)
    has_changed = (
        not is_own and "test" not in parts and source != ARRAYS and source in {x.name for x in classifier.origins}
    )
    note = (
        f"{source} has changed since training, so images that were trained on are scored too."
        if has_changed
        else part.note
    )
    return Subjects(
        source, assembling.framed_images(part, classifier.classes, classifier.framing), labels, part.names, note
    )


def _remembered(origins: set[Origin]) -> str:
    names = sorted({origin.name for origin in origins})
    if len(names) > 1:
        raise InkdigitError(f"The runs were trained on {' and '.join(names)}. Choose with --data.")
    if names == [""]:
        raise InkdigitError("The model does not say which data it was trained on. Name some with --data.")
    return reloadable(names[0], "The run")
