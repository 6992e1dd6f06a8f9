"""The results table: its columns, and a row for each number or for each sheet of a form."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inkdigit.sheets.fields import Field
from inkdigit.sheets.results import Sheet, Value
from inkdigit.tables import as_text

CHECKSUM = "[checksum]"  # no field can have a name in brackets
NUMBER_COLUMNS = ("file", "page", "value", "checked", "status", "confidence", "reason", "as read", "box", CHECKSUM)
FORM_START, FORM_END = ("file", "page"), ("checked", "status", "reason", "as read", "form", CHECKSUM)
FORM_COLUMNS = FORM_START + FORM_END
AS_READ = re.compile(r"\[([^\[\]]*)\]")
PADDED = re.compile(r"0[0-9]+")

Cell = str | int | float | Value | None


@dataclass(frozen=True)
class Table:
    """`value_columns` hold a `Value` or nothing. `text_columns` are IDs, however like numbers they look.

    `quantity_columns` are to be added up, even where they keep leading zeros.
    """

    headings: tuple[str, ...]
    rows: list[list[Cell]]
    value_columns: tuple[str, ...]
    text_columns: frozenset[str] = frozenset()
    quantity_columns: frozenset[str] = frozenset()


def number_table(sheets: Sequence[Sheet]) -> Table:
    return Table(NUMBER_COLUMNS, [row for sheet in sheets for row in _number_rows(sheet)], ("value",))


def form_table(sheets: Sequence[Sheet], fields: Sequence[Field], form: Path | None) -> Table:
    names = tuple(field.name for field in fields)
    layout = layout_checksum(fields)
    rows: list[list[Cell]] = [
        [
            _file(sheet.file), sheet.page, *(sheet.values.get(name) for name in names),
            _checked(*sheet.values.values()), sheet.status,
            sheet.message or _reasons(sheet),
            _as_read(*sheet.values.values()), _file(str(form) if form else None),
            sheet.checksum and f"{sheet.checksum} {layout}",
        ]
        for sheet in sheets
    ]  # fmt: skip
    identifiers = frozenset(field.name for field in fields if _is_identifier(field, sheets))
    quantities = frozenset(field.name for field in fields if field.range)
    return Table(FORM_START + names + FORM_END, rows, names, identifiers, quantities)


def layout_checksum(fields: Sequence[Field]) -> str:
    """Changes when a field is renamed or moved."""
    return f"{zlib.crc32(repr([(field.name, *field.box) for field in fields]).encode()):08x}"


def _is_identifier(field: Field, sheets: Sequence[Sheet]) -> bool:
    values = (sheet.values[field.name] for sheet in sheets if field.name in sheet.values)
    is_padded = any(PADDED.fullmatch(x.shown) and not field.objection(x.shown) for x in values)
    return bool(field.unique or field.allowed) and (is_padded or not field.range)


def _number_rows(sheet: Sheet) -> Iterator[list[Cell]]:
    file = _file(sheet.file)
    for value in sheet.values.values():
        box = " ".join(map(str, value.box))
        yield [
            file,
            sheet.page,
            value,
            _checked(value),
            value.status,
            value.confidence,
            value.reason,
            _as_read(value),
            box,
            sheet.checksum,
        ]
    if not sheet.values:
        yield [file, sheet.page, None, None, sheet.status, None, sheet.message, None, None, sheet.checksum]


def _reasons(sheet: Sheet) -> str:
    return (
        "; ".join(f"{name}: {x.reason}" for name, x in sheet.values.items() if x.reason)
        if sheet.values
        else "a blank page"
    )


def _checked(*values: Value) -> str | None:
    written = [value for value in values if value.status != "empty"]
    return "x" if written and all(value.reviewed is not None for value in written) else None


def _as_read(*values: Value) -> str:
    """In brackets, which no spreadsheet takes for a number. That keeps 007, and shows later what was corrected."""
    return " ".join(f"[{value.text}]" for value in values)


def _file(name: str | None) -> str | None:
    """./=1+1.jpg is the same file, and no formula."""
    return name if name is None or not as_text(name).startswith("'") else f"./{name}"
