"""What a value must be like: a pattern, a range or a list."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from inkdigit.reading.patterns import Pattern

QUANTITY = re.compile(r"[-+]?([0-9]+([.,][0-9]+)?|[.,][0-9]+|[0-9]*[½¼¾])")
THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
DECIMAL_SPELLING = str.maketrans({",": ".", "½": ".5", "¼": ".25", "¾": ".75"})
MISFIT, NOT_LISTED = "does not fit the pattern", "not among the allowed values"


def digits_of(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def same_value(text: str) -> str:
    """One spelling for 7,5 and 7.50 and 7½. Leading zeros count, as they do in an ID."""
    if not QUANTITY.fullmatch(text):
        return text.replace(",", ".")
    text = re.sub(r"^(-?)(?=[½¼¾])", r"\g<1>0", text.removeprefix("+")).translate(DECIMAL_SPELLING)
    if "." not in text:
        return text
    text = text.rstrip("0").removesuffix(".")
    return text if text.strip("-") else f"{text}0"


def quantity(value: str | float) -> Decimal:
    """Exact at any length, which a float is not past 15 digits."""
    return Decimal(str(value).translate(DECIMAL_SPELLING))


def shortest(value: str | float) -> str:
    """With a point, no needless zeros and no exponent."""
    return same_value(f"{number:f}") if (number := quantity(value)) else "0"


@dataclass(frozen=True, kw_only=True)
class Rule:
    """`allowed` is in the spelling of `same_value`. `decimals` digits stand after a point that nobody writes."""

    pattern: Pattern | None = None
    range: tuple[float, float] | None = None
    allowed: frozenset[str] | None = None
    decimals: int | None = None

    @cached_property
    def allowed_in_order(self) -> list[str]:
        return sorted(self.allowed or ())

    def completed(self, text: str) -> str:
        """Groups that fit only together are joined, and an unwritten point is put in."""
        joined = text.replace(" ", "")
        needs_all = self.pattern and self.pattern.fits(joined) and not all(map(self.pattern.fits, text.split()))
        if needs_all or joined in (self.allowed or ()) or self.decimals is not None:
            text = joined
        if not (self.decimals and text.removeprefix("-").isdigit()):
            return text
        padded = text.zfill(self.decimals + 1 + text.startswith("-"))
        return f"{padded[: -self.decimals]}.{padded[-self.decimals :]}"

    def objection(self, text: str) -> str | None:
        """The first rule that the text breaks."""
        if self.pattern and not any(map(self.pattern.fits, self._spellings(text))):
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

    def _spellings(self, text: str) -> set[str]:
        """A quantity may be written +4 or 7½ where the pattern knows only 4 and 7.5."""
        return {text, same_value(text)} if self.range and re.search("[+½¼¾]", text) else {text}

    def spelled(self, text: str) -> str:
        """A value in a range is a quantity, and is given with a point so that a spreadsheet can add it up.

        It keeps the leading zeros that the pattern or the list demands.
        """
        if not self.range or self.objection(text):
            return text
        bare = re.sub(r"^([-+]?)0+(?=[0-9])", r"\1", text)
        return same_value(text) if self.objection(bare) in (MISFIT, NOT_LISTED) else shortest(text)
