"""What evaluation and prediction need from a model."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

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
