"""Let what a column's values have in common choose among a cell's candidates."""

import re
from collections import Counter

from inkdigit.reading.beliefs import Beliefs, beliefs_of, normalised, revised
from inkdigit.reading.confidence import HARD_TO_READ
from inkdigit.reading.results import Value
from inkdigit.reading.rules import Rule
from inkdigit.tables.separators import FEWEST_NUMBERS

# The chance of a value's marks and of its length, if no other value in the column has them, is as if this many had.
UNUSUAL_MARKS, UNUSUAL_LENGTH = 0.3, 1.0


def _shape(text: str) -> tuple[str, int]:
    """What follows its first digits, such as .00 or ½; and how many those are."""
    whole, rest = re.match(r"[-+]?([0-9]*)(.*)", text.replace(",", ".")).groups()  # type: ignore[union-attr]
    return re.sub("[0-9]", "0", rest), len(whole)


def harmonised(column: list[Value]) -> list[Value]:
    """An unusual value that is clearly written stays as it is."""
    shapes = [_shape(value.text) if value.text else None for value in column]
    marks, lengths = (Counter(shape[part] for shape in shapes if shape) for part in (0, 1))
    if marks.total() <= FEWEST_NUMBERS:
        return column
    result = []
    for value, own in zip(column, shapes, strict=True):
        if own is None or value.reason not in (None, HARD_TO_READ):
            result.append(value)
            continue
        prior, fits = beliefs_of(value), Beliefs()
        for text in filter(None, prior):
            shape = _shape(text)
            fits[text] = (marks[shape[0]] - (shape[0] == own[0]) + UNUSUAL_MARKS) * (
                lengths[shape[1]] - (shape[1] == own[1]) + UNUSUAL_LENGTH
            ) ** 0.5
        fits[""] = fits[None] = fits[value.text]  # the column says nothing about those
        beliefs = normalised(prior, [fits])
        result.append(revised(value, beliefs, Rule()))
    return result
