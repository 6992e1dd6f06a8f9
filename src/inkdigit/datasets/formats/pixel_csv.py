"""A CSV with one image in each row: Kaggle's, the tutorials' without a header, and either as a spreadsheet saves it."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.dataset import MAX_BYTES
from inkdigit.datasets.formats.arrays import FEWEST_PIXELS, LABEL_HEADINGS, as_labels, labelled, number_in
from inkdigit.datasets.formats.emnist import as_named
from inkdigit.datasets.labelled import Parts
from inkdigit.errors import InkdigitError
from inkdigit.rows import Row, csv_format, read_rows

Cells = tuple[NDArray[Any], dict[int | None, list[str]], list[int]]  # pixels, the other columns, and each row's number
SAMPLE_ROWS = 200
ID_HEADING = re.compile(r"|(.*[_ ]|image|row)?id|index|unnamed: 0|file.?name|file|path|name")
COLUMN_FIRST = re.compile(r"(x|c|col|column)[\W_]*[0-9]+[\W_]*(y|r|row)[\W_]*[0-9]")


@dataclass(frozen=True)
class Columns:
    first_row: int
    used: int
    width: int  # with any empty columns at the end
    pixels: list[int]
    label: int | None
    name: int | None = None


def holds_pixels(path: Path) -> bool:
    return any(_count_numbers(row) >= FEWEST_PIXELS for row in islice(read_rows(path), 12))


def read_pixel_csv(path: Path) -> Parts:
    if path.stat().st_size > MAX_BYTES:
        raise InkdigitError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB.")
    columns = _find_columns(path)
    others = [index for index in (columns.label, columns.name) if index is not None]
    pixels, texts, rows = _read_quickly(path, columns, others) or _read_row_by_row(path, columns, others)
    labels = as_labels(np.array(texts[columns.label]), str(path), rows) if columns.label in texts else None
    part = replace(labelled(str(path), pixels, None), labels=labels, names=texts.get(columns.name))
    return {"train": as_named(part, path.name)}


def _read_quickly(path: Path, columns: Columns, others: list[int]) -> Cells | None:
    """None if any cell is out of the ordinary."""
    import polars  # a fifth of a second, which other formats need not spend

    (encoding, separator), pixels = csv_format(path), set(columns.pixels)
    for kind in (polars.UInt8, polars.Float32):
        with suppress(polars.exceptions.PolarsError, UnicodeError):
            table = polars.read_csv(
                path, has_header=False, skip_rows=columns.first_row - 1, separator=separator, glob=False,
                schema={str(index): kind if index in pixels else polars.String for index in range(columns.width)},
                decimal_comma=separator == ";", encoding="utf8" if encoding.lower().startswith("utf-8") else encoding,
            )  # fmt: skip
            empty, count = table.null_count().row(0), len(table)
            if not count or any(empty[: columns.used]) or min(empty[columns.used :], default=count) < count:
                return None
            values = table[:, columns.pixels].to_numpy(order="c")
            if kind == polars.UInt8 or np.isfinite(values).all():
                rows = list(range(columns.first_row, columns.first_row + count))
                return values, {index: table[:, index].to_list() for index in others}, rows
    return None


def _read_row_by_row(path: Path, columns: Columns, others: list[int]) -> Cells:
    """Passes over empty rows, and names the first cell that is wrong."""
    pixels, rows, kept = [], [], dict[int | None, list[str]]()
    for row in (row for row in read_rows(path) if row.number >= columns.first_row):
        texts, place = row.texts, f"{path}, row {row.number:,}"
        if len(texts) < columns.used or any(texts[columns.used :]):
            raise InkdigitError(f"{place} has {len(texts):,} values, but the others have {columns.used:,}.")
        pixels.append(np.array([number_in(texts[index]) for index in columns.pixels], np.float32))
        if not (is_finite := np.isfinite(pixels[-1])).all():
            column = columns.pixels[int(is_finite.argmin())]
            raise InkdigitError(f"{place}, column {column + 1}: {texts[column][:20]!r} is not a pixel value.")
        rows.append(row.number)
        for index in others:
            kept.setdefault(index, []).append(texts[index])
    return np.stack(pixels), kept, rows


def _find_columns(path: Path) -> Columns:
    rows = list(islice(read_rows(path), 14))
    # What comes before the first long row is a title, unless it looks like the remains of an image.
    full = next(index for index, row in enumerate(rows) if sum(map(bool, row.texts)) >= FEWEST_PIXELS)
    start = next((index for index in range(full) if _count_numbers(rows[index]) > 2), full)
    headings = [text.lower() for text in rows[full].texts]
    used = max(index for index, text in enumerate(headings) if text) + 1
    steps = np.diff([number_in(text) for text in headings[1 : used - 1]])
    label, names, pixels = None, [], list(range(used))
    if np.isnan(steps).all() or (steps == 1).all():  # pandas names columns by counting
        label = next((index for index, heading in enumerate(headings) if heading in LABEL_HEADINGS), None)
        names = [index for index in pixels if ID_HEADING.fullmatch(headings[index])]
        pixels, start = [index for index in pixels if index != label and index not in names], full + 1
    if start == len(rows):
        raise InkdigitError(f"{path} holds no images.")
    if label is None and _is_square(len(pixels) - 1):
        label = pixels.pop(_unnamed_label(path, pixels))
    if not _is_square(len(pixels)):
        raise InkdigitError(f"{path}, row {rows[start].number}: {len(pixels):,} pixels do not make a square image.")
    if start > full:  # sorting columns by name puts pixel10 before pixel2
        pixels.sort(key=lambda index: _place(headings[index]))
    return Columns(rows[start].number, used, len(rows[full].cells), pixels, label, max(names, default=None))


def _place(heading: str) -> list[int]:
    """The numbers in a pixel's heading, with the row first: x3y0 is in row 0."""
    numbers = [int(number) for number in re.findall("[0-9]{1,9}", heading)]
    return numbers[::-1] if COLUMN_FIRST.search(heading) else numbers


def _unnamed_label(path: Path, columns: list[int]) -> int:
    """The first or the last: whichever is less like the pixel beside it, over the whole file."""
    encoding, separator = csv_format(path)
    step = max(path.stat().st_size // (3 * len(columns) * SAMPLE_ROWS), 1)
    with path.open(encoding=encoding, errors="replace") as file:
        rows = [cells for line in islice(file, 1, None, step) if len(cells := line.split(separator)) > columns[-1]]
    ends = np.array(
        [[number_in(row[columns[place]].strip('"\n')) for place in (0, 1, -1, -2)] for row in rows]
    ).reshape(-1, 4)
    # A name is unlike any pixel.
    gaps = np.nan_to_num(np.abs(ends[:, ::2] - ends[:, 1::2]), nan=256).clip(0, 256).sum(0)
    return -1 if gaps[1] > gaps[0] else 0


def _count_numbers(row: Row) -> int:
    return sum(math.isfinite(number_in(text)) for text in row.texts)


def _is_square(count: int) -> bool:
    return math.isqrt(count) ** 2 == count
