"""What reading gives back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

Status = Literal["ok", "unsure", "empty", "error"]
WHEN_DOUBTED = 0.5  # the most confidence that a value with an objection gets


class Box(NamedTuple):
    """In pixels of the upright picture. Right and bottom lie just outside, as Pillow's `crop` takes them."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Character:
    text: str
    box: Box
    confidence: float


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Number:
    """`row` counts from 1. `reason` says why a number is unsure."""

    text: str
    row: int
    box: Box
    confidence: float
    status: Literal["ok", "unsure"]
    reason: str | None
    runners_up: tuple[Alternative, ...]
    characters: tuple[Character, ...]


@dataclass(frozen=True)
class Value:
    """A number, a field or a table's cell. `box` is in the page's pixels, and `crop` is a small JPEG of it."""

    text: str
    status: Literal["ok", "unsure", "empty"]
    confidence: float
    reason: str | None
    box: Box
    crop: bytes = field(default=b"", repr=False, compare=False)
    reviewed: str | None = None  # the text that a person has typed or confirmed
    alternatives: dict[str, float] = field(default_factory=dict, repr=False, compare=False)  # other texts' chances
    corners: Sequence[Sequence[float]] = field(default=(), repr=False, compare=False)  # clockwise, if it lies askew

    @property
    def shown(self) -> str:
        return self.text if self.reviewed is None else self.reviewed

    def doubted(self, reason: str | None) -> Self:
        if not reason:
            return self
        reasons = "; ".join(filter(None, (reason, self.reason)))
        return replace(self, status="unsure", confidence=min(self.confidence, WHEN_DOUBTED), reason=reasons)

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("text", "status", "confidence", "reason", "box")}


@dataclass(frozen=True)
class Table:
    """Rows of equal length. A cell of words is `empty`, but has a crop."""

    box: Box
    cells: tuple[tuple[Value, ...], ...]

    def to_dict(self) -> dict[str, Any]:
        return {"box": self.box, "cells": [[cell.to_dict() for cell in row] for row in self.cells]}


@dataclass(frozen=True)
class Reading:
    """One picture or page. `confidence` is the chance that all of `text` is right. `page` counts from 1."""

    file: str | None
    page: int
    width: int
    height: int
    text: str
    status: Status
    confidence: float
    numbers: tuple[Number, ...] = ()
    message: str | None = None
    tables: tuple[Table, ...] | None = None  # if they were asked for

    @classmethod
    def failed(cls, file: str | None, page: int, message: str, has_tables: bool = False) -> "Reading":
        return cls(file, page, 0, 0, "", "error", 0.0, message=message, tables=() if has_tables else None)

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit read --format jsonl` prints."""
        result = asdict(replace(self, tables=None))
        del result["tables"]
        return result if self.tables is None else result | {"tables": [table.to_dict() for table in self.tables]}
