"""What a spreadsheet does to a number that it was only meant to keep."""

import datetime
import re

from inkdigit.errors import InkdigitError
from inkdigit.reading.decoding import NUMBER
from inkdigit.reading.rules import QUANTITY, digits_of, same_value

SCIENTIFIC = re.compile(r"-?[0-9]+([.,][0-9]+)?[eE][-+]?[0-9]+")
DATE = re.compile(
    r"[0-9]{1,4}([-./])[0-9]{1,2}\1[0-9]{1,4}( [0-9:]+)?|[0-9]{1,2}[-. ]+[^\W0-9]{3,}.*|[^\W0-9]{3,}[-. ]+[0-9]+"
)
PRECISION = 15  # digits that a spreadsheet keeps


def mangling(cell: object, text: str, original: str | None, is_typed_text: bool = False) -> str | None:
    """Why `text` cannot be learned, if it cannot. `original` is what the picture was read as."""
    if text == original:
        return None
    if SCIENTIFIC.fullmatch(text):
        return f"{text} has lost digits to scientific notation"
    is_date = bool(DATE.fullmatch(text)) and digits_of(text) != digits_of(original or "") and not is_typed_text
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) or is_date:
        return f"{text} has been turned into a date"
    if not NUMBER.fullmatch(text):
        return f"{text[:30]!r} is not one number of digits and the marks . , - + / : ½ ¼ ¾"
    if original and not is_typed_text and is_shortened(text, original):
        return f"{text} was read as {original}, and has lost {'its last digits' if len(text) > PRECISION else 'zeros'}"
    return None


def is_shortened(text: str, original: str) -> bool:
    """The same quantity in other digits."""
    if not (QUANTITY.fullmatch(text) and QUANTITY.fullmatch(original)) or digits_of(text) == digits_of(original):
        return False
    if len(text) == len(original) > PRECISION and not text[PRECISION:].strip("0"):
        return text[: PRECISION - 1] == original[: PRECISION - 1]
    return same_value(text).lstrip("0") == same_value(original).lstrip("0")


def may_have_lost_a_zero(text: str, original: str) -> bool:
    """A misread 1234 that was corrected to 0234 is saved as 234, and so is one that was corrected to 234."""
    padded = text.zfill(len(original))
    return len(original) > 2 and padded != text and sum(a != b for a, b in zip(padded, original, strict=True)) == 1


def refuse_mangled(place: str, cell: object, text: str, original: str | None, is_typed_text: bool) -> None:
    if fault := mangling(cell, text, original, is_typed_text):
        raise InkdigitError(f"{place}: {fault}. Type it again in a cell formatted as text.")
