"""What every source of labelled images is turned into."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import MNIST_FILL

MAX_BYTES = 4 * 10**9  # of one file, unpacked


@dataclass(frozen=True)
class Split:
    """Images `[N, H, W]`, light ink on dark, and for each the index of its class."""

    images: NDArray[np.uint8]
    labels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice) -> "Split":
        return Split(self.images[rows], self.labels[rows])


@dataclass(frozen=True)
class Dataset:
    """`digest` tells it from others of its name. `notes` say what was done to it. For `fill`, see `Framing`."""

    name: str
    classes: tuple[str, ...]
    train: Split
    validation: Split
    test: Split
    fill: float | None = MNIST_FILL
    digest: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def splits(self) -> dict[str, Split]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    @property
    def image_size(self) -> tuple[int, int]:
        return self.train.images.shape[1], self.train.images.shape[2]

    def class_counts(self, split: Split) -> list[int]:
        return [int(count) for count in np.bincount(split.labels, minlength=len(self.classes))]
