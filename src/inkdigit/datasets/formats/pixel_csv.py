"""A CSV with one image in each row: Kaggle's, the tutorials' without a header, and either as a spreadsheet saves it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars
from numpy.typing import NDArray

from inkdigit.datasets.dataset import MAX_BYTES
from inkdigit.datasets.formats.arrays import LABEL_WORDS, labelled
from inkdigit.datasets.formats.emnist import as_named
from inkdigit.datasets.labelled import Parts
from inkdigit.errors import InkdigitError
from inkdigit.tables import Row, read_rows, separator_of

FEWEST_PIXELS = 16
LABEL_HEADINGS = LABEL_WORDS | {"class", "digit", "character", "category"}
ID_HEADINGS = {"", "id", "imageid", "image_id", "index", "unnamed: 0"}


@dataclass(frozen=True)
class _Layout:
    first_row: int
    width: int  # with any empty columns at the end
    pixels: list[int]
    label: int | None


def holds_pixels(path: Path) -> bool:
    return any(sum(map(_is_number, row.texts)) >= FEWEST_PIXELS for row in islice(read_rows(path), 12))


def read_pixel_csv(path: Path) -> Parts:
    if path.stat().st_size > MAX_BYTES:
        raise InkdigitError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB.")
    layout = _layout(path)
    pixels, labels = _read_quickly(path, layout) or _read_row_by_row(path, layout)
    return {"train": as_named(labelled(str(path), pixels, None if labels is None else _numbered(labels)), path.name)}


def _layout(path: Path) -> _Layout:
    rows = [row for row in islice(read_rows(path), 40) if sum(map(bool, row.texts)) >= FEWEST_PIXELS]  # not titles
    headings = [text.lower() for text in rows[0].texts]
    used = max(index for row in rows[:1] for index, text in enumerate(row.texts) if text) + 1
    steps = np.diff([_number(text) for text in headings[1 : used - 1]])
    if not (np.isnan(steps).all() or (steps == 1).all()):  # pandas names columns by counting
        label = _unnamed_label(rows, used)
        pixels = [index for index in range(used) if index != label]
    else:
        label = next((index for index, heading in enumerate(headings) if heading in LABEL_HEADINGS), None)
        pixels = [index for index in range(used) if index != label and headings[index] not in ID_HEADINGS]
        rows = rows[1:]
        if label is None and rows and (place := _unnamed_label(rows, len(pixels), pixels[0])) is not None:
            label = pixels.pop(place)
    if not rows:
        raise InkdigitError(f"{path} holds no images.")
    if not _is_square(len(pixels)):
        raise InkdigitError(f"{path}, row {rows[0].number}: {len(pixels):,} pixels do not make a square image.")
    return _Layout(rows[0].number, len(rows[0].cells), pixels, label)


def _unnamed_label(rows: list[Row], width: int, start: int = 0) -> int | None:
    """With one column too many for a square, the first or the last. The other is a corner, which seldom varies."""
    if not _is_square(width - 1):
        return None
    first, last = ({"".join(row.texts[start + index :][:1]) for row in rows} for index in (0, width - 1))
    return width - 1 if len(first) == 1 < len(last) else 0


def _read_quickly(path: Path, layout: _Layout) -> tuple[NDArray[Any], Sequence[str] | None] | None:
    """None if any cell is out of the ordinary."""
    separator, pixels = separator_of(path), set(layout.pixels)
    for kind in (polars.UInt8, polars.Float32):
        with suppress(polars.exceptions.PolarsError):
            table = polars.read_csv(
                path, has_header=False, skip_rows=layout.first_row - 1, separator=separator, glob=False,
                schema={str(index): kind if index in pixels else polars.String for index in range(layout.width)},
                decimal_comma=separator == ";",
            )  # fmt: skip
            wanted = [*layout.pixels, *([] if layout.label is None else [layout.label])]
            empty = table.null_count().row(0)
            if any(empty[index] for index in wanted) or min(empty[max(wanted) + 1 :], default=len(table)) < len(table):
                return None
            values = table[:, layout.pixels].to_numpy(order="c")
            labels = None if layout.label is None else table[:, layout.label].to_list()
            return (values, labels) if kind == polars.UInt8 or np.isfinite(values).all() else None
    return None


def _read_row_by_row(path: Path, layout: _Layout) -> tuple[NDArray[Any], Sequence[str] | None]:
    """Passes over empty rows, and names the first cell that is wrong."""
    pixels, labels, used = [], [], max(*layout.pixels, layout.label or 0) + 1
    for row in read_rows(path):
        if row.number < layout.first_row:
            continue
        texts, place = row.texts, f"{path}, row {row.number:,}"
        if len(texts) < used or any(texts[used:]):
            raise InkdigitError(f"{place} has {len(texts):,} values, but the rows before it have {used:,}.")
        pixels.append(np.array([_number(texts[index]) for index in layout.pixels], np.float32))
        if not (is_finite := np.isfinite(pixels[-1])).all():
            column = layout.pixels[int(is_finite.argmin())]
            raise InkdigitError(f"{place}, column {column + 1}: {texts[column][:20]!r} is not a pixel value.")
        if layout.label is not None and not texts[layout.label]:
            raise InkdigitError(f"{place}: the label is empty.")
        labels.append(texts[layout.label or 0])
    return np.stack(pixels), None if layout.label is None else labels


def _numbered(labels: Sequence[str]) -> NDArray[Any]:
    """7, 7.0 and 7.0e+00 are one class. Where any label is a name, or has a leading zero, all stay as written."""
    names, rows = np.unique(labels, return_inverse=True)
    numbers = np.array([math.nan if re.match(r"0\d", name) else _number(name) for name in names])
    return numbers[rows] if (numbers % 1 == 0).all() else names[rows]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _is_number(text: str) -> bool:
    return math.isfinite(_number(text))


def _is_square(count: int) -> bool:
    return math.isqrt(count) ** 2 == count
