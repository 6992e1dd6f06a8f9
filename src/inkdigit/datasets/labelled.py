"""Images and labels as a user keeps them, before they are prepared or split."""

import re
from collections.abc import Iterable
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
    **dict.fromkeys(("test", "testing", "t10k", "eval", "evaluation"), "test"),
}
PART_WORD = re.compile(f"({'|'.join(PART_WORDS)})(?:[-_ ]?(?:set|data|dataset|images))?")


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


def parts_named(names: Iterable[str], whole: bool = False) -> dict[str, PartName]:
    """The part that each name speaks of, as x_test and train-00000 do; or that it is as a `whole`, as trainingSet is.

    Names of no part are left out. Beside a test part, eval is the validation part.
    """
    words = {name: word for name in dict.fromkeys(names) if (word := _part_word(name.lower(), whole))}
    evals = {name for name, word in words.items() if word.startswith("eval")}
    has_test = any(PART_WORDS[word] == "test" for name, word in words.items() if name not in evals)
    return {name: "validation" if has_test and name in evals else PART_WORDS[word] for name, word in words.items()}


def _part_word(name: str, whole: bool) -> str | None:
    words = [name] if whole else re.findall("t10k|[a-z]+", name)
    return next((found[1] for word in words if (found := PART_WORD.fullmatch(word))), None)


def noted(parts: Parts, note: str | None) -> Parts:
    """With one more note for the user."""
    key, part = next(iter(parts.items()))
    return parts | {key: replace(part, note=" ".join(filter(None, (part.note, note))) or None)}


def leaving_out(parts: Parts, strays: list[Path]) -> Parts:
    """With a note on files that lie beside the parts. They may be held-out images, so they are never trained on."""
    if not strays:
        return parts
    note = f"Files outside the train, validation and test parts are left out: {len(strays):,}, such as {strays[0]}."
    return noted(parts, note)
