"""A table of picture paths and their texts, such as labels.csv."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from inkdigit.datasets.formats.arrays import as_labels
from inkdigit.datasets.labelled import Labelled, PartName, Parts, Pictures, noted, parts_named
from inkdigit.errors import InkdigitError
from inkdigit.pictures.sources import SUFFIXES
from inkdigit.rows import Row, read_rows

PATH_HEADINGS = ("path", "file", "filename", "file_name", "filepath", "image", "image_path", "picture", "name")
TEXT_HEADINGS = ("text", "label", "value", "class", "digit", "number", "target")


@dataclass(frozen=True)
class Entry:
    """`cell` is the text as the table holds it, which in a workbook may be a number or a date."""

    place: str
    row: int
    path: Path
    text: str
    cell: object
    part: PartName


def list_in(folder: Path) -> Path | None:
    """The table that labels a folder's pictures, under our name for it or Hugging Face's."""
    tables = (table for name in ("labels.csv", "metadata.csv") if (table := folder / name).is_file())
    return next((table for table in tables if any(map(_columns, islice(read_rows(table), 12)))), None)


def read_entries(table: Path, default: PartName = "train") -> list[Entry]:
    """Paths count from the table's folder. A split column or the top folder may say train, validation or test."""
    rows = list(read_rows(table))
    first = next((index for index, row in enumerate(rows) if _columns(row) or _path_column(row) is not None), None)
    if first is None:
        raise InkdigitError(f"{table} has neither pixels in each row, nor the columns path and text.")
    if columns := _columns(rows[first]):
        headings = [text.lower() for text in rows[first].texts]
        split, width, rows = headings.index("split") if "split" in headings else None, len(headings), rows[first + 1 :]
    else:
        path = _path_column(rows[first]) or 0
        columns, split, width, rows = (path, int(path == 0)), None, 2, rows[first:]
    splits = [_split_of(row, columns[0], split) for row in rows]
    named = parts_named((name for name, _ in splits), whole=True)
    parts = [named.get(name, None if is_stated else default) for name, is_stated in splits]
    return [_entry(table, row, columns, part, width) for row, part in zip(rows, parts, strict=True)]


def read_picture_list(table: Path, default: PartName = "train") -> Parts:
    entries, parts, rows = read_entries(table, default), Parts(), dict[Path, int]()
    for entry in entries:
        if (first := rows.setdefault(entry.path.resolve(), entry.row)) != entry.row:
            raise InkdigitError(f"{entry.place}: {entry.path} is also in row {first:,}.")
    for part in dict.fromkeys(entry.part for entry in entries):
        own = [entry for entry in entries if entry.part == part]
        pictures = Pictures([entry.path for entry in own], [f"{entry.place}: {entry.path}" for entry in own])
        labels = as_labels(np.array([entry.text for entry in own]), str(table), [entry.row for entry in own])
        parts[part] = Labelled(str(table), pictures, labels, names=[str(entry.path) for entry in own])
    if not parts:
        raise InkdigitError(f"{table} lists no pictures.")
    return noted(parts, unlisted_note(table, entries))


def unlisted_note(table: Path, entries: list[Entry]) -> str | None:
    """About the other pictures in the table's folder, and in the folders of those that it lists."""
    known = {entry.path for entry in entries}
    beside = {path for folder in {path.parent for path in (table, *known)} for path in folder.glob("[!.]*")}
    if not (others := [path for path in beside - known if path.suffix.lower() in SUFFIXES]):
        return None
    return f"Pictures that {table} does not list are left out: {len(others):,}, such as {min(others)}."


def locate(name: str, folders: Iterable[Path], place: str) -> Path:
    """In the first of the folders that has it, with either kind of slash."""
    spellings = dict.fromkeys((name, name.replace("\\", "/")))
    if found := next((folder / x for folder in folders for x in spellings if (folder / x).is_file()), None):
        return found
    raise InkdigitError(f"{place}: there is no file {name!r}.")


def _columns(row: Row) -> tuple[int, int] | None:
    headings = [text.lower() for text in row.texts]
    path, text = ([headings.index(x) for x in names if x in headings] for names in (PATH_HEADINGS, TEXT_HEADINGS))
    return (path[0], text[0]) if path and text else None


def _path_column(row: Row) -> int | None:
    return next((index for index, text in enumerate(row.texts[:2]) if Path(text).suffix.lower() in SUFFIXES), None)


def _split_of(row: Row, path: int, split: int | None) -> tuple[str, bool]:
    """What the split column says, or else the picture's top folder; and whether it was the column."""
    texts = dict[int | None, str](enumerate(row.texts))
    stated = texts.get(split, "")
    return stated or re.split(r"[/\\]", texts.get(path, "").removeprefix("./"))[0], bool(stated)


def _entry(table: Path, row: Row, columns: tuple[int, int], part: PartName | None, width: int) -> Entry:
    place, texts = f"{table}, row {row.number:,}", row.texts + [""] * width
    if any(texts[width:]):
        raise InkdigitError(f"{place} has more than {width} values. Put a text that holds a comma in double quotes.")
    if part is None:
        raise InkdigitError(f"{place}: the split must be train, validation or test.")
    cell = row.cells[columns[1]] if columns[1] < len(row.cells) else None
    return Entry(place, row.number, locate(texts[columns[0]], [table.parent], place), texts[columns[1]], cell, part)
