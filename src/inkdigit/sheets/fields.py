"""A field of a form, and the rules that its value must meet."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from inkdigit.reading.deciding import MISFIT
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.results import Box

READABLE = re.compile(r"[-.,]*[0-9][-.,0-9]*")
QUANTITY = re.compile(r"-?([0-9]+([.,][0-9]+)?|[.,][0-9]+)")
THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
NOT_LISTED = "not among the allowed values"


def same_value(text: str) -> str:
    """One spelling for 7,5 and 7.50. Leading zeros count, as they do in an ID."""
    text = text.replace(",", ".")
    if not (QUANTITY.fullmatch(text) and "." in text):
        return text
    text = text.rstrip("0").removesuffix(".")
    return text if text.strip("-") else f"{text}0"


def quantity(value: str | float) -> Decimal:
    """Exact at any length, which a float is not past 15 digits."""
    return Decimal(str(value).replace(",", "."))


def shortest(value: str | float) -> str:
    """With a point, no needless zeros and no exponent."""
    return same_value(f"{number:f}") if (number := quantity(value)) else "0"


@dataclass(frozen=True)
class Field:
    """`box` is in the reference's pixels. `allowed` is in the spelling of `same_value`."""

    name: str
    box: Box
    pattern: Pattern | None = None
    range: tuple[float, float] | None = None
    allowed: frozenset[str] | None = None
    unique: bool = False
    decimals: int | None = None

    @cached_property
    def allowed_in_order(self) -> list[str]:
        return sorted(self.allowed or ())

    def with_point(self, text: str) -> str:
        """Where the form has a line or a gap in place of a point."""
        if not (self.decimals and text.removeprefix("-").isdigit()):
            return text
        padded = text.zfill(self.decimals + 1 + text.startswith("-"))
        return f"{padded[: -self.decimals]}.{padded[-self.decimals :]}"

    def objection(self, text: str) -> str | None:
        """The first rule that the text breaks."""
        if self.pattern and not self.pattern.fits(text):
            return MISFIT
        if self.range:
            low, high = self.range
            if not (QUANTITY.fullmatch(text) and quantity(low) <= quantity(text) <= quantity(high)):
                return f"outside {shortest(low)} to {shortest(high)}"
            if THOUSANDS_OR_DECIMALS.fullmatch(text) and high >= abs(int(re.sub("[.,]", "", text))):
                return "could be thousands or decimals"
        if self.allowed is not None and same_value(text) not in self.allowed:
            return NOT_LISTED
        return None

    def spelled(self, text: str) -> str:
        """A value in a range is a quantity, and is given with a point so that a spreadsheet can add it up.

        It keeps the leading zeros that the pattern or the list demands.
        """
        if not self.range or self.objection(text):
            return text
        bare = re.sub(r"^(-?)0+(?=[0-9])", r"\1", text)
        return same_value(text) if self.objection(bare) in (MISFIT, NOT_LISTED) else shortest(text)
