"""A field's allowed values, from a class list or any other table."""

import re
from itertools import islice
from pathlib import Path

from inkdigit.errors import InkdigitError
from inkdigit.sheets.fields import READABLE
from inkdigit.tables import Row, read_rows

MAX_ALLOWED = 100_000
NUMBER = re.compile(rf"{READABLE.pattern}([eE]\+?[0-9]+)?")  # also as a spreadsheet may have mangled it


def listed_values(path: Path, heading: str | None, field: str) -> list[tuple[str, str]]:
    """The place and text of each value: under `heading`, or under the field's name, or in the one column of numbers."""
    rows = list(islice(read_rows(path), MAX_ALLOWED + 2))
    if len(rows) > MAX_ALLOWED + 1:
        raise InkdigitError(f"{path} has more than the limit of {MAX_ALLOWED:,} rows.")
    if not any(NUMBER.fullmatch(text) for row in rows for text in row.texts):
        raise InkdigitError(f"{path} lists no numbers.")
    if len(rows) == 1:
        return [(str(path), text) for text in rows[0].texts if text]
    wanted = (heading or field).casefold()
    headed = ((i, j) for i, row in enumerate(rows) for j, text in enumerate(row.texts) if text.casefold() == wanted)
    if place := next(headed, None):
        column, rows = place[1], rows[place[0] + 1 :]
    elif heading:
        raise InkdigitError(f"{path} has no column {heading!r}.")
    else:
        column = _column_of_numbers(rows, path)
        rows = rows[next(index for index, row in enumerate(rows) if NUMBER.fullmatch(_cell(row, column))) :]
    if not (
        values := [
            (f"{path}, row {row.number:,}", _cell(row, column))
            for row in rows
            if _cell(row, column).casefold() not in ("", wanted)
        ]
    ):
        raise InkdigitError(f"{path} lists no values.")
    is_numbering = [text for _, text in values] == [str(number) for number in range(1, len(values) + 1)]
    if is_numbering and not heading and sum(bool(re.search("[0-9]", text)) for text in rows[0].texts) > 1:
        raise InkdigitError(
            f'In {path}, the likeliest column only counts the rows. Name the right one: column = "HEADING".'
        )
    return values


def _column_of_numbers(rows: list[Row], path: Path) -> int:
    width = max((len(row.cells) for row in rows), default=0)
    counts = [sum(bool(NUMBER.fullmatch(_cell(row, column))) for row in rows) for column in range(width)]
    columns = [column for column, count in enumerate(counts) if 2 * count > max(counts)]
    if len(columns) != 1:
        raise InkdigitError(f'{path} has {len(columns)} columns of numbers. Name the right one: column = "HEADING".')
    return columns[0]


def _cell(row: Row, column: int) -> str:
    return "".join(row.texts[column : column + 1])
