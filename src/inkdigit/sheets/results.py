"""What reading a stack gives back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from inkdigit.reading.deciding import WHEN_DOUBTED
from inkdigit.reading.results import Box, Status
from inkdigit.sheets.fields import Field, same_value


@dataclass(frozen=True)
class Value:
    """A number or a field. `box` is in the page's pixels, and `crop` is a small JPEG of it."""

    text: str
    status: Literal["ok", "unsure", "empty"]
    confidence: float
    reason: str | None
    box: Box
    crop: bytes = field(default=b"", repr=False, compare=False)
    reviewed: str | None = None  # the text that a person has typed or confirmed

    @property
    def shown(self) -> str:
        return self.text if self.reviewed is None else self.reviewed

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("crop", "reviewed")}


@dataclass(frozen=True)
class Sheet:
    """One page. `values` go by their field's name, or without a form by their place on the page, from "1"."""

    file: str | None
    page: int
    values: dict[str, Value] = field(default_factory=dict)
    message: str | None = None  # why it failed
    checksum: str | None = field(default=None, repr=False, compare=False)  # of its file

    @property
    def status(self) -> Status:
        statuses = {value.status for value in self.values.values()}
        return "error" if self.message else "unsure" if "unsure" in statuses else "ok" if "ok" in statuses else "empty"

    @property
    def name(self) -> str:
        return f"{self.file or '-'} page {self.page}"

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit read --form` prints with `--format jsonl`."""
        values = {name: value.to_dict() for name, value in self.values.items()}
        return {"file": self.file, "page": self.page, "status": self.status, "fields": values, "message": self.message}


def flag_duplicates(sheets: Sequence[Sheet], fields: Sequence[Field]) -> list[Sheet]:
    """In a unique field, every sheet that shares its value with another becomes unsure."""
    sheets = list(sheets)
    for name in (each.name for each in fields if each.unique):
        holders = defaultdict[str, list[int]](list)
        for index, sheet in enumerate(sheets):
            if name in sheet.values and sheet.values[name].shown:
                holders[same_value(sheet.values[name].shown)].append(index)
        for indices in (indices for indices in holders.values() if len(indices) > 1):
            for index in indices:
                value, other = sheets[index].values[name], sheets[next(x for x in indices if x != index)]
                reason = "; ".join(filter(None, (f"duplicate of {other.name}", value.reason)))
                flagged = replace(value, status="unsure", confidence=min(value.confidence, WHEN_DOUBTED), reason=reason)
                sheets[index] = replace(sheets[index], values=sheets[index].values | {name: flagged})
    return sheets
