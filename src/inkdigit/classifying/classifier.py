"""What evaluation and prediction need from a model."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Classifier(Protocol):
    classes: tuple[str, ...]
    image_size: tuple[int, int]

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """`[N, classes]` for images `[N, H, W]` of light ink on dark."""
