"""A field that no two sheets share, such as an ID: assign it jointly, flag duplicates, and name who is missing."""

import math
from collections import defaultdict
from collections.abc import Sequence

from inkdigit.forms.fields import Field
from inkdigit.reading.beliefs import Beliefs, beliefs_of, normalised, revised
from inkdigit.reading.rules import same_value
from inkdigit.reading.sheets import Sheet

SHARED = 0.01  # how much less likely a value is if another sheet has it: people do write a neighbour's
ROUNDS = 4  # of belief propagation


def assigned(sheets: Sequence[Sheet], field: Field) -> list[Sheet]:
    """A value that a sure sheet has is unlikely to be a doubtful one's."""
    priors = {index: beliefs_of(x.values[field.name]) for index, x in enumerate(sheets) if field.name in x.values}
    free: dict[int, Beliefs] = {index: dict.fromkeys(prior, 1.0) for index, prior in priors.items()}
    for _ in range(ROUNDS):
        # The log chance that a sheet leaves a value to the others, going by its rivals for its other candidates alone.
        leaves, totals = dict[tuple[int, str], float](), defaultdict[str, float](float)
        for index, prior in priors.items():
            whole = sum(p * free[index][text] for text, p in prior.items())
            for text in filter(None, prior):
                claim = prior[text] / (prior[text] + max(whole - prior[text] * free[index][text], 0) or 1)
                leaves[index, text] = math.log1p(-claim * (1 - SHARED))
                totals[same_value(text)] += leaves[index, text]
        for (index, text), own in leaves.items():
            free[index][text] = max(math.exp(totals[same_value(text)] - own), SHARED)
    result = list(sheets)
    for index, prior in priors.items():
        if min(free[index].values()) < 1 - SHARED:
            value = sheets[index].values[field.name]
            settled = revised(value, normalised(prior, [free[index]]), field)
            is_lowered = (
                settled.text == value.text and settled.confidence < value.confidence
            )  # a duplicate, if anything
            result[index] = sheets[index].with_values({field.name: value if is_lowered else settled})
    return _with_duplicates_flagged(result, field.name)


def _with_duplicates_flagged(sheets: list[Sheet], name: str) -> list[Sheet]:
    for indices in (indices for indices in _holders(sheets, name).values() if len(indices) > 1):
        for index in indices:
            other = sheets[indices[index == indices[0]]]
            sheets[index] = sheets[index].with_values(
                {name: sheets[index].values[name].doubted(f"duplicate of {other.name}")}
            )
    return sheets


def missing(sheets: Sequence[Sheet], field: Field) -> list[tuple[str, ...]]:
    """The listed values that no sheet has, each with what the list says of it."""
    held = _holders(sheets, field.name)
    return [(value, *cells) for value, cells in field.listed.items() if value not in held]


def _holders(sheets: Sequence[Sheet], name: str) -> dict[str, list[int]]:
    holders = defaultdict[str, list[int]](list)
    for index, sheet in enumerate(sheets):
        if name in sheet.values and sheet.values[name].shown:
            holders[same_value(sheet.values[name].shown)].append(index)
    return holders
