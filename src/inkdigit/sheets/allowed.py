"""A field's allowed values, from a class list or any other table."""

import re
from itertools import islice
from pathlib import Path

from inkdigit.errors import InkdigitError
from inkdigit.tables import Row, read_rows

MAX_ALLOWED = 100_000
NUMBER = re.compile(r"[-.,]*[0-9][-.,0-9]*([eE]\+?[0-9]+)?")


def listed_values(path: Path, heading: str | None, field: str) -> list[tuple[str, str]]:
    """The place and text of each value: under `heading`, or under the field's name, or in the one column of numbers."""
    rows = list(islice(read_rows(path), MAX_ALLOWED + 2))
    if len(rows) > MAX_ALLOWED + 1:
        raise InkdigitError(f"{path} has more than the limit of {MAX_ALLOWED:,} rows.")
    wanted = (heading or field).casefold()
    headed = ((i, j) for i, row in enumerate(rows) for j, text in enumerate(row.texts) if text.casefold() == wanted)
    if place := next(headed, None):
        column, rows = place[1], rows[place[0] + 1 :]
    elif heading:
        raise InkdigitError(f"{path} has no column {heading!r}.")
    else:
        column = _column_of_numbers(rows, path)
        rows = rows[next(index for index, row in enumerate(rows) if NUMBER.fullmatch(_cell(row, column))) :]
    if not (values := [(f"{path}, row {row.number:,}", _cell(row, column)) for row in rows if _cell(row, column)]):
        raise InkdigitError(f"{path} lists no values.")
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
