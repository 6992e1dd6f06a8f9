"""A CSV with one image in each row: Kaggle's, the tutorials' without a header, and either as a spreadsheet saves it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars
from numpy.typing import NDArray

from inkdigit.datasets.dataset import MAX_BYTES
from inkdigit.datasets.formats.arrays import as_labels, labelled, number_in
from inkdigit.datasets.formats.emnist import as_named
from inkdigit.datasets.formats.pixel_columns import Columns, find_columns
from inkdigit.datasets.labelled import Parts
from inkdigit.errors import InkdigitError
from inkdigit.rows import read_rows, separator_of

Cells = tuple[NDArray[Any], dict[int | None, list[str]], list[int]]  # pixels, the other columns, and each row's number


def read_pixel_csv(path: Path) -> Parts:
    if path.stat().st_size > MAX_BYTES:
        raise InkdigitError(f"{path} is over the limit of {MAX_BYTES // 10**9} GB.")
    columns = find_columns(path)
    others = [index for index in (columns.label, columns.name) if index is not None]
    pixels, texts, rows = _read_quickly(path, columns, others) or _read_row_by_row(path, columns, others)
    labels = as_labels(np.array(texts[columns.label]), str(path), rows) if columns.label in texts else None
    part = replace(labelled(str(path), pixels, None), labels=labels, names=texts.get(columns.name))
    return {"train": as_named(part, path.name)}


def _read_quickly(path: Path, columns: Columns, others: list[int]) -> Cells | None:
    """None if any cell is out of the ordinary."""
    separator, pixels = separator_of(path), set(columns.pixels)
    for kind in (polars.UInt8, polars.Float32):
        with suppress(polars.exceptions.PolarsError):
            table = polars.read_csv(
                path, has_header=False, skip_rows=columns.first_row - 1, separator=separator, glob=False,
                schema={str(index): kind if index in pixels else polars.String for index in range(columns.width)},
                decimal_comma=separator == ";",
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
