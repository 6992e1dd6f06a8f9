"""Several classifiers that answer as one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Classifier
from inkdigit.errors import InkdigitError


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
