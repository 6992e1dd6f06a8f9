"""EMNIST stores its images transposed and its classes as numbers, in IDX and CSV alike."""

import re
import string
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from inkdigit.datasets.labelled import Labelled

MERGED = string.digits + string.ascii_uppercase + "abdefghnqrt"  # the other small letters look like their capitals
CLASSES = {
    "balanced": MERGED,
    "byclass": string.digits + string.ascii_uppercase + string.ascii_lowercase,
    "bymerge": MERGED,
    "digits": string.digits,
    "letters": string.ascii_uppercase,
    "mnist": string.digits,
}


def as_named(part: "Labelled", file_name: str) -> "Labelled":
    """Upright and with its class names, if the file's name says that it is EMNIST."""
    if not (found := re.match(f"emnist[-_]({'|'.join(CLASSES)})", file_name.lower())):
        return part
    assert isinstance(part.images, np.ndarray)
    upright = replace(part, images=np.ascontiguousarray(part.images.transpose(0, 2, 1)))
    return upright.named(tuple(CLASSES[found[1]]), first=found[1] == "letters")
