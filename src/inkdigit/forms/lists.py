"""A field's allowed values, from a class list or any other table."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inkdigit.errors import InkdigitError
from inkdigit.formatting import printable
from inkdigit.forms.fields import READABLE, Field
from inkdigit.rows import Row, read_rows

MAX_ALLOWED = 100_000
NAME_IT = 'Name the right one: column = "HEADING".'
NUMBER = re.compile(rf"{READABLE.pattern}([eE]\+?[0-9]+)?")  # also as a spreadsheet may have mangled it


class Listed(NamedTuple):
    place: str  # for messages
    text: str
    cells: tuple[str, ...] = ()


def listed_values(path: Path, heading: str | None, field: Field, brought: Sequence[str] = ()) -> list[Listed]:
    """Those under `heading`, or the field's name, or in the one column of numbers; with their cells under `brought`."""
    rows = list(islice(read_rows(path), MAX_ALLOWED + 2))
    if len(rows) > MAX_ALLOWED + 1:
        raise InkdigitError(f"{path} has more than the limit of {MAX_ALLOWED:,} rows.")
    if not any(NUMBER.fullmatch(text) for row in rows for text in row.texts):
        raise InkdigitError(f"{path} lists no numbers.")
    if absent := [other for other in brought if not _headed(rows, _plain(other))]:
        raise InkdigitError(f"{path} has no column {absent[0]!r}.")
    if len(rows) == 1:
        return [Listed(str(path), text) for text in rows[0].texts if text]
    wanted = _plain(heading or field.name)
    starts = _headed(rows, wanted)  # a long list may stand in several blocks, side by side
    if not starts and heading:
        raise InkdigitError(f"{path} has no column {heading!r}.")
    if starts and not heading:
        _refuse_rivals(rows, starts, field, path)
    if not starts:
        column = _column_of_numbers(rows, path)
        starts = {column: next(index for index, row in enumerate(rows) if NUMBER.fullmatch(_cell(row, column)))}
    cells = [(row, column) for column, start in starts.items() for row in _filled(rows[start:], column, wanted)]
    if not cells:
        raise InkdigitError(f"{path} lists no values.")
    is_numbering = [_cell(*cell) for cell in cells] == [str(number) for number in range(1, len(cells) + 1)]
    if is_numbering and not heading and sum(bool(re.search("[0-9]", text)) for text in cells[0][0].texts) > 1:
        raise InkdigitError(f"In {path}, the likeliest column only counts the rows. {NAME_IT}")
    long = [(row, x) for row, column in cells if isinstance(x := row.cells[column], int | float) and abs(x) >= 1e15]
    if long and not any(number % 10 for _, number in long):
        raise InkdigitError(
            f"{path}, row {long[0][0].number:,}: a spreadsheet keeps only 15 digits of a number. "
            "Type the values again in cells formatted as text."
        )
    others = [sorted(_headed(rows, _plain(other))) for other in brought]
    blocks = {column: [x[min(block, len(x) - 1)] for x in others] for block, column in enumerate(sorted(starts))}
    return [
        Listed(
            f"{path}, row {row.number:,}", _cell(row, column), tuple(_one_line(_cell(row, x)) for x in blocks[column])
        )
        for row, column in cells
    ]


def _headed(rows: list[Row], heading: str) -> dict[int, int]:
    """Each column that has that heading, and the index of the first row below it."""
    starts: dict[int, int] = {}
    for index, row in enumerate(rows):
        for column, text in enumerate(row.texts):
            if _plain(text) == heading:
                starts.setdefault(column, index + 1)
    return starts


def _refuse_rivals(rows: list[Row], starts: dict[int, int], field: Field, path: Path) -> None:
    """Canvas calls a number of its own ID, and the one that students write SIS User ID."""
    start, name = min(starts.values()), _plain(field.name)
    headings, rivals = rows[start - 1].texts, []
    for column, heading in enumerate(headings):
        if column not in starts and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", _plain(heading)):
            texts = [_cell(row, column) for row in _filled(rows[start:], column, _plain(heading))]
            fitting = {text for text in texts if READABLE.fullmatch(text) and not field.objection(text)}
            if 2 * len(fitting) > len(texts) and texts != [_cell(row, min(starts)) for row in rows[start:]]:
                rivals.append(heading)
    if rivals:
        own = next(headings[column] for column in starts if starts[column] == start)
        choices = " or ".join(f'column = "{heading}"' for heading in (own, *rivals))
        raise InkdigitError(f"{path} has several columns that could be meant. Name the right one: {choices}.")


def _filled(rows: list[Row], column: int, heading: str) -> list[Row]:
    return [row for row in rows if _plain(_cell(row, column)) not in ("", heading)]


def _plain(heading: str) -> str:
    return _one_line(heading.casefold())


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _column_of_numbers(rows: list[Row], path: Path) -> int:
    width = max((len(row.cells) for row in rows), default=0)
    counts = [sum(bool(NUMBER.fullmatch(_cell(row, column))) for row in rows) for column in range(width)]
    columns = [column for column, count in enumerate(counts) if 2 * count > max(counts)]
    if len(columns) != 1:
        raise InkdigitError(f"{path} has {len(columns)} columns of numbers. {NAME_IT}")
    return columns[0]


def _cell(row: Row, column: int) -> str:
    return "".join(row.texts[column : column + 1])
