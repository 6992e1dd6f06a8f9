"""Sums among a form's fields, such as "valid = c1 + c2": parsing them, and letting them weigh on the values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from inkdigit.errors import InkdigitError, suggest
from inkdigit.forms.fields import Field
from inkdigit.reading.beliefs import Beliefs, beliefs_of, normalised, revised
from inkdigit.reading.confidence import OK_CONFIDENCE
from inkdigit.reading.results import Value
from inkdigit.reading.rules import QUANTITY, quantity

MAX_SUMS, MAX_LENGTH = 500, 2_000
PLACES = {"{row}": r"(?P<row>.+?)", "{column}": r"(?P<column>.+?)"}
# One sum in eight is wrong on the paper itself. The chances that it is off by nothing, by 1, or by another amount:
BALANCES, OFF_BY_ONE, OFF_BY_MORE = 0.875, 0.02, 0.002
BY_CHANCE = 0.02  # that it balances with a value which is none of the candidates
ROUNDS = 3  # of belief propagation
MOST_TOTALS, NEGLIGIBLE = 200, OFF_BY_MORE / 100  # partial totals that are followed, and the chance of one

Totals = dict[Decimal | None, float]  # the chance of each; None stands for all that are not known


@dataclass(frozen=True)
class Sum:
    """It holds if the `constant` and each field times its sign add up to 0. The first field is the total."""

    signs: dict[str, int]
    constant: Decimal

    def __str__(self) -> str:
        total, *parts = self.signs
        terms = [f"{'+' if self.signs[name] < 0 else '-'} {name}" for name in parts]
        terms += [f"{'+' if self.constant < 0 else '-'} {abs(self.constant)}"] * bool(self.constant or not parts)
        return f"{total} = {' '.join(terms).removeprefix('+ ')}"


def parse_sums(texts: object, names: Sequence[str]) -> tuple[Sum, ...]:
    if not (isinstance(texts, list) and all(isinstance(text, str) and len(text) <= MAX_LENGTH for text in texts)):
        raise InkdigitError(
            f'sums must be a list such as ["total = q1 + q2"], of up to {MAX_LENGTH:,} characters each.'
        )
    sums: list[Sum] = []
    for text in texts:
        try:
            sums += _parsed(text, names)
        except ValueError as error:
            raise InkdigitError(f"the sum {text[:60]!r}: {error}") from None
        if len(sums) > MAX_SUMS:
            raise InkdigitError(f"it has more than the limit of {MAX_SUMS} sums.")
    return tuple(sums)


def _parsed(text: str, names: Sequence[str]) -> Iterator[Sum]:
    """A {row} or {column} in the total gives a sum for each. One that stands only among the parts adds them up."""
    if text.count("=") != 1:
        raise ValueError('it needs one =, as in "total = q1 + q2".')
    left, right = (side.strip() for side in text.split("="))
    if left not in names and re.search(r"\+| - ", left):
        left, right = right, left
    for total, places in _matches(left, {}, names).items():
        signs, constant = {total: 1}, Decimal(0)
        for sign, term in _terms(right, names):
            if term not in names and QUANTITY.fullmatch(term):
                constant -= sign * quantity(term)
                continue
            for name in _matches(term, places, names):
                if name in signs and (name != total or "{" not in term):
                    raise ValueError(f"it has {name!r} twice.")
                signs.setdefault(name, -sign)
        yield Sum(signs, constant)


def _terms(text: str, names: Sequence[str]) -> list[tuple[int, str]]:
    """A name may itself hold a + or a -, so the longest that fits is taken."""
    known = "|".join(map(re.escape, sorted((name for name in names if re.search("[-+]", name)), key=len, reverse=True)))
    terms = re.findall(rf"([-+]?)\s*((?:{known or '(?!)'})(?=\s*(?:[-+]|$))|[^-+]*)\s*", text)[:-1]
    if not terms or not all(term.strip() for _, term in terms):
        raise ValueError("a name is missing.")
    return [(-1 if sign == "-" else 1, term.strip()) for sign, term in terms]


def _matches(term: str, places: Mapping[str, str], names: Sequence[str]) -> dict[str, dict[str, str]]:
    """The fields that a term stands for, each with its row and column."""
    if term in names:
        return {term: {}}
    pattern = re.escape(term)
    for place, group in PLACES.items():
        given = places.get(place.strip("{}"))
        pattern = pattern.replace(re.escape(place), group if given is None else re.escape(given), 1)
    if not (found := {name: match.groupdict() for name in names if (match := re.fullmatch(pattern, name))}):
        raise ValueError(f"there is no field {term!r}. {suggest(term, names) if len(names) < 20 else ''}".strip())
    return found


def with_sums(values: Mapping[str, Value], sums: Sequence[Sum], fields: Mapping[str, Field]) -> dict[str, Value]:
    """Sums choose among the candidates by belief propagation. One that still fails flags the likely culprits."""
    sums = [x for x in sums if _is_filled_in(x, values)]
    priors = {name: beliefs_of(values[name]) for each in sums for name in each.signs}
    messages = [{name: dict.fromkeys(priors[name], 1.0) for name in each.signs} for each in sums]

    def beliefs(name: str, without: int | None = None) -> Beliefs:
        return normalised(priors[name], (x[name] for index, x in enumerate(messages) if name in x and index != without))

    for _ in range(ROUNDS):
        for index, each in enumerate(sums):
            messages[index] = _messages(each, {name: beliefs(name, index) for name in each.signs})
    result = dict(values) | {name: revised(values[name], beliefs(name), fields[name]) for name in priors}
    for each in [each for each in sums if _difference(each, result)]:
        result |= {name: values[name] for name in each.signs if result[name].text != values[name].text}
        suspects = [name for name in each.signs if beliefs(name)[values[name].shown] < OK_CONFIDENCE]
        total = next(iter(each.signs))
        for name in dict.fromkeys([total, *suspects]):
            if result[name].reviewed is None or (name == total and any(result[x].reviewed is None for x in each.signs)):
                result[name] = result[name].doubted(f"{each} does not add up")
    return result


def _is_filled_in(each: Sum, values: Mapping[str, Value]) -> bool:
    """A total that nobody has worked out, or that stands alone, says nothing."""
    total, *parts = (values[name].shown if name in values else None for name in each.signs)
    return bool(total) and None not in parts and (any(parts) or not parts)


def _amount(text: str | None) -> Decimal | None:
    """A blank counts as 0."""
    return None if text is None else quantity(text or 0) if not text or QUANTITY.fullmatch(text) else None


def _difference(each: Sum, values: Mapping[str, Value]) -> Decimal:
    """0 also where a field holds no quantity, and so is flagged already."""
    amounts = [(sign, _amount(values[name].shown)) for name, sign in each.signs.items()]
    known = [sign * amount for sign, amount in amounts if amount is not None]
    return sum(known, each.constant) if len(known) == len(amounts) else Decimal(0)


def _messages(each: Sum, beliefs: dict[str, Beliefs]) -> dict[str, Beliefs]:
    """For each field, how well each of its candidates suits the others."""
    terms: list[Totals] = []
    for name, sign in each.signs.items():
        terms.append(term := defaultdict[Decimal | None, float](float))
        for text, p in beliefs[name].items():
            term[None if (amount := _amount(text)) is None else sign * amount] += p
    before: list[Totals] = [{each.constant: 1.0}]
    after: list[Totals] = [{Decimal(0): 1.0}]
    for first, last in zip(terms[:-1], terms[:0:-1], strict=True):
        before.append(_added(before[-1], first))
        after.append(_added(after[-1], last))

    def fit(amount: Decimal | None, sign: int, rest: Totals) -> float:
        if amount is None:
            return BY_CHANCE
        exact, low, high = (rest.get(off - sign * amount, 0) for off in (0, -1, 1))
        return OFF_BY_MORE + BALANCES * exact + OFF_BY_ONE * (low + high) + BY_CHANCE * rest.get(None, 0)

    rests = map(_added, before, after[::-1])
    return {
        name: {text: fit(_amount(text), sign, rest) for text in beliefs[name]}
        for (name, sign), rest in zip(each.signs.items(), rests, strict=True)
    }


def _added(first: Totals, second: Totals) -> Totals:
    totals: Totals = defaultdict(float)
    for a, p in first.items():
        for b, q in second.items():
            if p * q > NEGLIGIBLE:
                totals[None if a is None or b is None else a + b] += p * q
    return dict(sorted(totals.items(), key=lambda item: -item[1])[:MOST_TOTALS])
