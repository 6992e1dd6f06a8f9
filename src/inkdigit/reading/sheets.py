"""What reading a stack gives back."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from inkdigit.reading.results import Box, Status, Table, Value

RECORDED = ("text", "status", "confidence", "reason", "box", "reviewed", "alternatives", "corners")  # and the crop


def cell_name(table: int, row: int, column: int) -> str:
    """For places that count from 0."""
    return f"table {table + 1}, row {row + 1}, column {column + 1}"


@dataclass(frozen=True)
class Sheet:
    """One page, or one copy of a form. `values` go by their field's name, or else by their place, from "1"."""

    file: str | None
    page: int
    values: dict[str, Value] = field(default_factory=dict)
    message: str | None = None  # why it failed
    checksum: str | None = field(default=None, repr=False, compare=False)  # of its file
    doubt: str | None = None  # about all of its values, such as that a page is missing
    form_page: int = field(default=0, repr=False, compare=False)  # which of the form's pages it is, from 1
    grids: tuple[tuple[Box, int, int], ...] = field(default=(), repr=False)  # each table's box, rows and columns
    has_other_print: bool = field(default=False, repr=False, compare=False)  # than the form's reference

    @property
    def status(self) -> Status:
        statuses = {value.status for value in self.values.values()}
        return "error" if self.message else "unsure" if "unsure" in statuses else "ok" if "ok" in statuses else "empty"

    @property
    def name(self) -> str:
        return f"{self.file or '-'} page {self.page}"

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(
            Table(box, tuple(tuple(self.values[cell_name(n, y, x)] for x in range(columns)) for y in range(rows)))
            for n, (box, rows, columns) in enumerate(self.grids)
        )

    def with_tables(self, tables: Sequence[Table]) -> Self:
        cells = {
            cell_name(n, y, x): cell
            for n, t in enumerate(tables)
            for y, row in enumerate(t.cells)
            for x, cell in enumerate(row)
        }
        return replace(self, values=cells, grids=tuple((t.box, len(t.cells), len(t.cells[0])) for t in tables))

    def with_values(self, values: dict[str, Value]) -> Self:
        return replace(self, values=self.values | values)

    def to_record(self) -> dict[str, Any]:
        """All of it, as JSON can hold it."""
        values = {
            name: {key: getattr(x, key) for key in RECORDED} | {"crop": base64.b64encode(x.crop).decode()}
            for name, x in self.values.items()
        }
        return vars(self) | {"values": values}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        values = {
            name: Value(**value | {"box": Box(*value["box"]), "crop": base64.b64decode(value["crop"])})
            for name, value in record["values"].items()
        }
        grids = tuple((Box(*box), rows, columns) for box, rows, columns in record.get("grids", ()))
        return replace(cls(**record), values=values, grids=grids)

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit read --form` prints with `--format jsonl`."""
        values = {name: value.to_dict() for name, value in self.values.items()}
        return {"file": self.file, "page": self.page, "status": self.status, "fields": values, "message": self.message}
