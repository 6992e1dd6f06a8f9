"""The results table: its columns, and a row for each number or for each sheet of a form."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from inkdigit.formatting import as_text
from inkdigit.forms.description import Form
from inkdigit.forms.fields import RESERVED_NAMES, Field
from inkdigit.reading.results import Value
from inkdigit.reading.rules import same_value
from inkdigit.reading.sheets import Sheet

CHECKSUM = "[checksum]"  # no field can have a name in brackets
NUMBER_COLUMNS = ("file", "page", "value", "checked", "status", "confidence", "reason", "as read", "box", CHECKSUM)
FORM_COLUMNS = (*RESERVED_NAMES, CHECKSUM)  # the fields stand after the first two
NO_TABLE = "no table was found"
AS_READ = re.compile(r"\[([^\[\]]*)\]")
PADDED = re.compile(r"0[0-9]+")

Cell = str | int | float | Value | None


@dataclass(frozen=True)
class Columns:
    """`value_columns` hold a `Value` or nothing. `text_columns` are IDs, however like numbers they look.

    `quantity_columns` are to be added up, even where they keep leading zeros.
    """

    headings: tuple[str, ...]
    rows: list[list[Cell]]
    value_columns: tuple[str, ...]
    text_columns: frozenset[str] = frozenset()
    quantity_columns: frozenset[str] = frozenset()

    def text_rows(self) -> Iterator[Sequence[object]]:
        yield self.headings
        yield from ([x.shown if isinstance(x, Value) else x for x in row] for row in self.rows)


def number_columns(sheets: Sequence[Sheet]) -> Columns:
    return Columns(NUMBER_COLUMNS, [row for sheet in sheets for row in _number_rows(sheet)], ("value",))


def form_columns(sheets: Sequence[Sheet], form: Form) -> Columns:
    fields, layout = form.fields, layout_checksum(form.fields)
    read_fields = sum(not field.crop_only for field in fields)
    rows: list[list[Cell]] = [
        [
            _file(sheet.file), sheet.page,
            *(x for field in fields for x in (sheet.values.get(field.name), *listed_cells(field, sheet))),
            _checked(*sheet.values.values()), sheet.status,
            sheet.message or _reasons(sheet, read_fields),
            _as_read(*sheet.values.values()), _file(str(form.path) if form.path else None),
            sheet.checksum and f"{sheet.checksum} {layout}",
        ]
        for sheet in sheets
    ]  # fmt: skip
    own = [heading for field in fields for heading in (field.name, *field.list_columns)]
    identifiers = frozenset(field.name for field in fields if _is_identifier(field, sheets))
    quantities = frozenset(field.name for field in fields if field.range)
    headings = (*FORM_COLUMNS[:2], *own, *FORM_COLUMNS[2:])
    return Columns(headings, rows, tuple(field.name for field in fields), identifiers, quantities)


def cell_rows(sheets: Sequence[Sheet]) -> Iterator[Sequence[object]]:
    """The cells of every table. If there are several tables, a row before each says where it came from."""
    is_alone = [len(sheet.grids) for sheet in sheets] == [1]
    for sheet in sheets:
        for number, table in enumerate(sheet.tables, 1):
            yield from [[f"{sheet.name}, table {number}"]] * (not is_alone)
            yield from ([cell.shown for cell in row] for row in table.cells)
        yield from [[f"{sheet.name}: {sheet.message or NO_TABLE}"]] * (not sheet.grids)


def listed_cells(field: Field, sheet: Sheet) -> Sequence[str | None]:
    """What the field's list says of the sheet's value, under its `list_columns`."""
    value = sheet.values.get(field.name)
    return field.listed.get(same_value(value.shown) if value else "", [None] * len(field.list_columns))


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


def _reasons(sheet: Sheet, read_fields: int) -> str:
    """The reasons of all fields. A reason that every field has is given only once."""
    reasons = {name: x.reason.split("; ") for name, x in sheet.values.items() if x.reason}
    shared = [x for x, count in Counter(x for own in reasons.values() for x in own).items() if 1 < read_fields <= count]
    rest = {name: "; ".join(x for x in own if x not in shared) for name, own in reasons.items()}
    return "; ".join([*shared, *(f"{name}: {x}" for name, x in rest.items() if x)]) if sheet.values else "a blank page"


def _checked(*values: Value) -> str | None:
    written = [value for value in values if value.status != "empty"]
    return "x" if written and all(value.reviewed is not None for value in written) else None


def _as_read(*values: Value) -> str:
    """Each text in brackets, so that no spreadsheet changes it. They show later what was corrected."""
    return " ".join(f"[{value.text}]" for value in values)


def _file(name: str | None) -> str | None:
    """A name such as =1+1.jpg gets ./ before it, so that it is the same file but not a formula."""
    return name if name is None or not as_text(name).startswith("'") else f"./{name}"
