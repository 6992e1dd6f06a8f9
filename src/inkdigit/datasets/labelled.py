"""Images and labels as a user keeps them, before they are prepared or split."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray
from inkdigit.pictures.sources import count_pages, load_page

PartName = Literal["train", "validation", "test"]
PART_WORDS: dict[str, PartName] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}


@dataclass(frozen=True)
class Pictures:
    """Files or their bytes, decoded one at a time. `places` name them in messages."""

    sources: list[Path | bytes]
    places: list[str]

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: int) -> Gray:
        try:
            source = self.sources[index]
            if (
                isinstance(source, Path)
                and source.suffix.lower() in (".pdf", ".tif", ".tiff")
                and count_pages(source) > 1
            ):
                raise InkdigitError("The file has several pages, but a label is for one picture.")
            return load_page(source).pixels
        except InkdigitError as error:
            raise InkdigitError(f"{self.places[index]}: {error}") from None


Images = NDArray[np.uint8] | Pictures  # [N, H, W], in either polarity


@dataclass(frozen=True)
class Labelled:
    """`labels` are class names, or bare numbers where the source has no names. `classes` is the source's own list."""

    name: str
    images: Images
    labels: NDArray[np.str_] | NDArray[np.int64] | None
    classes: tuple[str, ...] = ()
    names: list[str] | None = None  # of the images, where they have any
    note: str | None = None

    def __post_init__(self) -> None:
        if not len(self.images):
            raise InkdigitError(f"{self.name} holds no images.")
        if self.labels is not None and len(self.labels) != len(self.images):
            raise InkdigitError(f"{self.name} has {len(self.images):,} images but {len(self.labels):,} labels.")

    def named(self, classes: tuple[str, ...], first: int = 0) -> "Labelled":
        """With numbers from `first` on turned into these names."""
        if self.labels is None or self.labels.dtype.kind == "U":
            return replace(self, classes=classes)
        indices = self.labels.astype(np.int64) - first
        if len(outside := np.flatnonzero((indices < 0) | (indices >= len(classes)))):
            row = outside[0]
            raise InkdigitError(
                f"{self.name}, row {row + 1:,}: the label {self.labels[row]} is not one of the {len(classes)} classes."
            )
        return replace(self, labels=np.array(classes)[indices], classes=classes)


Parts = dict[PartName, Labelled]  # data with no split of its own is all "train"


def part_named(name: str) -> PartName | None:
    """The part that a name such as x_test or train-00000 speaks of."""
    return next((PART_WORDS[word] for word in re.findall("t10k|[a-z]+", name.lower()) if word in PART_WORDS), None)
