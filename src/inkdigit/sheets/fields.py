"""A field of a form, and the rules that its value must meet."""

import re
from dataclasses import dataclass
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
    return re.sub(r"\.?0*$", "", text) or "0" if QUANTITY.fullmatch(text) and "." in text else text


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
        if self.range and not (QUANTITY.fullmatch(text) and self.range[0] <= float(same_value(text)) <= self.range[1]):
            return f"outside {self.range[0]:.15g} to {self.range[1]:.15g}"
        if self.range and THOUSANDS_OR_DECIMALS.fullmatch(text) and self.range[1] >= abs(int(re.sub("[.,]", "", text))):
            return "could be thousands or decimals"
        if self.allowed is not None and same_value(text) not in self.allowed:
            return NOT_LISTED
        return None

    def spelled(self, text: str) -> str:
        """A value in a range is a quantity, and is given with a point so that a spreadsheet can add it up."""
        return f"{float(same_value(text)):.15g}" if self.range and not self.objection(text) else text
