"""What reading gives back."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

Status = Literal["ok", "unsure", "empty", "error"]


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

    @classmethod
    def failed(cls, file: str | None, page: int, message: str) -> "Reading":
        return cls(file, page, 0, 0, "", "error", 0.0, message=message)

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit read --format jsonl` prints."""
        return asdict(self)
