"""From the parts that a source gives to a data set: classes, one framing, and three splits."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Framing
from inkdigit.classifying.own_pictures import are_digits
from inkdigit.classifying.preparing import Survey, prepare, survey
from inkdigit.datasets.dataset import MAX_BYTES, Dataset, Split
from inkdigit.datasets.labelled import Labelled, Parts, Pictures
from inkdigit.errors import InkdigitError

MAX_CLASSES = 10_000
HELD_OUT = {"test": (0.15, 10_000), "validation": (0.1, 5_000)}  # the share, and the most images
SEED = 0  # not the run's, so that all runs on one data set are scored on the same images


def assemble(parts: Parts, name: str, digest: str, size: tuple[int, int] | None) -> Dataset:
    notes = [part.note for part in parts.values() if part.note]
    parts = dict(parts)
    first = parts.pop("train", None) or parts.pop(next(iter(parts)))
    classes, seen = _classes(first), survey(first.images)
    framing = seen.framing(size)
    splits = {"train": _as_split(first, classes, framing, seen)}
    for key, part in parts.items():
        if part.labels is None:
            notes.append(f"{part.name} has no labels, so it can only be predicted.")
        else:
            own = survey(part.images)
            is_alike = (own.shape, own.is_dark_ink, own.is_clean) == (seen.shape, seen.is_dark_ink, seen.is_clean)
            splits[key] = _as_split(part, classes, framing, seen if is_alike else own)
    if "validation" in splits:  # holding out would shuffle them, and some uses take only their first rows
        splits |= {key: shuffled(splits[key]) for key in ("train", "validation")}
    for kind, (share, at_most) in HELD_OUT.items():
        if kind not in splits:
            splits["train"], splits[kind] = hold_out(splits["train"], share, at_most)
            if not splits[kind]:
                raise InkdigitError(f"{first.name} has too few images: at least one class needs three.")
            notes.append(f"There is no {kind} part, so a seeded, stratified {len(splits[kind]):,} images are held out.")
    if change := _change(seen, framing):
        notes.append(f"The images are {change} at {framing.size[1]}x{framing.size[0]} pixels.")
    return Dataset(name, classes, **splits, fill=framing.fill, digest=digest, notes=tuple(notes))


def _as_split(part: Labelled, classes: tuple[str, ...], framing: Framing, seen: Survey) -> Split:
    labels = class_indices(part, classes)
    return Split(framed_images(part, classes, framing, seen), labels)


def framed_images(
    part: Labelled, classes: tuple[str, ...], framing: Framing, seen: Survey | None = None
) -> NDArray[np.uint8]:
    if len(part.images) * framing.size[0] * framing.size[1] > MAX_BYTES:
        raise InkdigitError(f"At this size, the images of {part.name} are over the limit of {MAX_BYTES // 10**9} GB.")
    return prepare(part.images, framing, are_digits(classes), seen)


def class_indices(part: Labelled, classes: tuple[str, ...]) -> NDArray[np.int64]:
    if part.labels is None:
        raise InkdigitError(f"{part.name} has no labels.")
    values, rows = np.unique(part.labels, return_inverse=True)
    places = {name: index for index, name in enumerate(classes)}
    indices = np.array([places.get(str(value), -1) for value in values], np.int64)[rows]
    if (indices < 0).any():
        row = int(indices.argmin())
        known = ", ".join(classes[:12]) + (", …" if len(classes) > 12 else "")
        raise InkdigitError(
            f"{part.name}, image {row + 1:,}: the class {str(part.labels[row])!r} was not trained on, only {known}."
        )
    return indices


def digest_of(parts: Parts) -> str:
    """Changes with any image or label."""
    checksum = 0
    for _, part in sorted(parts.items()):
        if isinstance(part.images, np.ndarray):
            checksum = zlib.crc32(np.ascontiguousarray(part.images).data, checksum)
        for source in part.images.sources if isinstance(part.images, Pictures) else ():
            with suppress(OSError):  # decoding it will say why
                checksum = zlib.crc32(source.read_bytes() if isinstance(source, Path) else source, checksum)
        checksum = zlib.crc32(b"" if part.labels is None else np.ascontiguousarray(part.labels).tobytes(), checksum)
    return f"{checksum:08x}"


def _classes(part: Labelled) -> tuple[str, ...]:
    if part.labels is None:
        raise InkdigitError(f"{part.name} has no labels, so it can only be predicted.")
    found = {str(value) for value in np.unique(part.labels)}
    if empty := [name for name in part.classes if name not in found]:
        raise InkdigitError(f"{part.name}: the class {empty[0]!r} is empty.")
    if not 2 <= len(found) <= MAX_CLASSES:
        raise InkdigitError(f"Training takes 2 to {MAX_CLASSES:,} classes, but {part.name} has {len(found):,}.")
    return tuple(dict.fromkeys(part.classes)) or _in_natural_order(found)


def _in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(names, key=lambda name: (re.sub("[0-9]+", lambda number: number[0].zfill(20), name), name)))


def _change(seen: Survey, framing: Framing) -> str | None:
    if framing.fill is not None and not seen.has_fill(framing.fill, 0.6):
        return "freed of their paper and framed as MNIST's are,"
    if framing.fill is not None and seen.is_dark_ink:
        return "turned light on dark,"
    return None if seen.shape == framing.size else "scaled, and trained on"


def shuffled(split: Split) -> Split:
    order = np.random.default_rng(SEED).permutation(len(split))
    return Split(split.images[order], split.labels[order])


def hold_out(split: Split, share: float, at_most: int) -> tuple[Split, Split]:
    """The rest and the part held out, both shuffled. Every class keeps an image in the rest."""
    order = np.random.default_rng(SEED).permutation(len(split))
    labels = split.labels[order]
    counts = np.bincount(labels)
    by_class = labels.argsort(kind="stable")
    ranks = np.empty(len(split))
    ranks[by_class] = np.arange(len(split)) - (counts.cumsum() - counts)[labels[by_class]]
    # Each class's images are spread evenly from 0 to 1, so the lowest of all come from each in proportion.
    places = np.where(ranks < counts[labels] - 1, (ranks + 0.5) / counts[labels], np.inf)
    held = np.zeros(len(split), bool)
    held[places.argsort(kind="stable")[: min(max(round(share * len(split)), 1), at_most)]] = True
    held &= np.isfinite(places)
    rest, out = (Split(split.images[rows], split.labels[rows]) for rows in (order[~held], order[held]))
    return rest, out
