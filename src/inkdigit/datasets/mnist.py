"""MNIST, which ships inside the package."""

from functools import cache
from pathlib import Path

import numpy as np

from inkdigit.datasets.dataset import Dataset, Split
from inkdigit.datasets.formats.idx import read_idx

NAME = "mnist"
FOLDER = Path(__file__).with_name("mnist_files")
CLASSES = tuple("0123456789")
IMAGE_SIZE = (28, 28)
TRAIN_IMAGES, VALIDATION_IMAGES = 55_000, 5_000


@cache
def load_mnist() -> Dataset:
    """Load the built-in MNIST: 55,000 images in `train`, 5,000 in `validation` and 10,000 in `test`.

    Each split has `images` of the shape `[N, 28, 28]` as bytes, and `labels`.
    """
    train = _split("train")
    return Dataset(NAME, CLASSES, train[VALIDATION_IMAGES:], train[:VALIDATION_IMAGES], load_mnist_test())


@cache
def load_mnist_test() -> Split:
    """The test images alone, which unzip in a seventh of the time."""
    return _split("t10k")


def _split(stem: str) -> Split:
    images, labels = (read_idx(FOLDER / f"{stem}-{kind}-ubyte.gz") for kind in ("images-idx3", "labels-idx1"))
    return Split(images, labels.astype(np.int64))
