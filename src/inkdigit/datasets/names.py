"""How data is named in commands and in runs."""

import os
from typing import TYPE_CHECKING, Union

from inkdigit.datasets import mnist
from inkdigit.datasets.formats import emnist
from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from inkdigit.datasets.dataset import Dataset
    from inkdigit.datasets.formats.arrays import Arrays

Data = Union[str, os.PathLike[str], "Arrays", "Dataset"]

DOWNLOADED = ("fashion-mnist", "kmnist", *(f"emnist-{split}" for split in emnist.CLASSES))
ARRAYS = "arrays"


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
