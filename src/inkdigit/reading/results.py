"""What reading gives back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

Status = Literal["ok", "unsure", "empty", "error"]
WHEN_DOUBTED = 0.5  # the most confidence that a value with an objection gets
RUNNERS_UP = 3
PLACES = 4  # decimals of a confidence that are reported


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
class Value:
    """A number, a form's field or a table's cell. `Number` is another name for this class.

    `box` is in the page's pixels, and `reason` says why the value is unsure. In a stack, `crop` is a small JPEG of it.
    The numbers of a `Reading` have `characters`, and a `row` that counts from 1.
    """

    text: str
    status: Literal["ok", "unsure", "empty"]
    confidence: float
    reason: str | None
    box: Box
    crop: bytes = field(default=b"", repr=False, compare=False)
    reviewed: str | None = None  # the text that a person has typed or confirmed
    alternatives: dict[str, float] = field(default_factory=dict, repr=False, compare=False)  # other texts' chances
    corners: Sequence[Sequence[float]] = field(default=(), repr=False, compare=False)  # clockwise, if it lies askew
    row: int = 0
    characters: tuple[Character, ...] = field(default=(), repr=False)

    @property
    def runners_up(self) -> tuple[Alternative, ...]:
        """The likeliest other texts."""
        ranked = sorted(self.alternatives.items(), key=lambda item: -item[1])[:RUNNERS_UP]
        return tuple(Alternative(text, round(p, PLACES)) for text, p in ranked if text and round(p, PLACES))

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


Number = Value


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
    numbers: tuple[Value, ...] = ()
    message: str | None = None
    tables: tuple[Table, ...] | None = None  # if they were asked for

    @classmethod
    def failed(cls, file: str | None, page: int, message: str, has_tables: bool = False) -> "Reading":
        return cls(file, page, 0, 0, "", "error", 0.0, message=message, tables=() if has_tables else None)

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit read --format jsonl` prints."""
        result = vars(self) | {"numbers": tuple(map(_number_dict, self.numbers))}
        del result["tables"]
        return result if self.tables is None else result | {"tables": [table.to_dict() for table in self.tables]}


def _number_dict(number: Value) -> dict[str, Any]:
    plain = {key: getattr(number, key) for key in ("text", "row", "box", "confidence", "status", "reason")}
    return plain | {key: tuple(map(asdict, getattr(number, key))) for key in ("runners_up", "characters")}
