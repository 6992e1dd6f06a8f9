"""`load_data`, and how data is named in commands and in runs."""

import os
from typing import TYPE_CHECKING, Union

from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.formats import emnist
from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from inkdigit.datasets.formats.arrays import Arrays

Data = Union[str, os.PathLike[str], "Arrays", Dataset]

DOWNLOADED = ("fashion-mnist", "kmnist", *(f"emnist-{split}" for split in emnist.CLASSES))
ARRAYS = "arrays"


def load_data(data: Data = "mnist", size: tuple[int, int] | None = None) -> Dataset:
    """Load data as `train` would see it, with its `train`, `validation` and `test` splits.

    `data` is a name, a file, a folder or arrays. `size` is the height and width of the images.
    """
    if isinstance(data, Dataset):
        return data
    if is_mnist(data) and size in (None, mnist.IMAGE_SIZE):
        return mnist.load_mnist()
    from inkdigit.datasets.assembling import assemble, digest_of  # OpenCV, which MNIST does not need
    from inkdigit.datasets.opening import open_parts

    parts = open_parts(data)
    return assemble(parts, data_name(data), digest_of(parts), size)


def data_name(data: object) -> str:
    """What a run remembers: a name, or a path that holds from any folder."""
    if not isinstance(data, str | os.PathLike):
        return ARRAYS
    return data if isinstance(data, str) and data in (mnist.NAME, *DOWNLOADED) else os.path.abspath(data)  # noqa: PTH100


def reloadable(name: str, run: object) -> str:
    """The name of a run's data, provided that it can be loaded again by it."""
    if name == ARRAYS:
        raise InkdigitError(f"{run} was trained on arrays, which it does not keep. Give them as data.")
    return name


def is_mnist(data: object) -> bool:
    return isinstance(data, str) and data == mnist.NAME
