"""What evaluation and prediction need from a model, and several models that answer as one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError

MNIST_FILL = 20 / 28


@dataclass(frozen=True)
class Framing:
    """How a classifier's images are prepared, at `size` (height, width).

    A glyph is light on black, centred by its mass, and takes the share `fill` of the image. Pictures that are not of
    glyphs on paper have no `fill`, and are only scaled.
    """

    size: tuple[int, int]
    fill: float | None = MNIST_FILL


@dataclass(frozen=True)
class Origin:
    """The data that a classifier was trained on."""

    name: str
    digest: str | None


class Classifier(Protocol):
    name: str
    classes: tuple[str, ...]
    framing: Framing
    origins: set[Origin]

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """`[N, classes]` for images `[N, H, W]` that are framed in this classifier's way."""


class Ensemble:
    """The mean of its members' probabilities."""

    def __init__(self, members: Sequence[Classifier]) -> None:
        if not members:
            raise InkdigitError("Give at least one run.")
        self.members, first = members, members[0]
        self.name = " + ".join(member.name for member in members)
        self.classes, self.framing = first.classes, first.framing
        self.origins = {origin for member in members for origin in member.origins}
        for member in members[1:]:
            if difference := _difference(first, member):
                raise InkdigitError(f"{first.name} and {member.name} cannot form an ensemble: {difference}.")

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        each = [member.log_probabilities(images) for member in self.members]
        return np.asarray(np.logaddexp.reduce(each) - math.log(len(each)), np.float32)


def _difference(one: Classifier, other: Classifier) -> str | None:
    if lone := set(one.classes) ^ set(other.classes):
        return f"only one has the class {min(lone)!r}"
    if one.classes != other.classes:
        return "their classes are in different orders"
    if one.framing.size != other.framing.size:
        return "they take images of {1}x{0} and {3}x{2} pixels".format(*one.framing.size, *other.framing.size)
    return None if one.framing == other.framing else "their images are framed differently"
