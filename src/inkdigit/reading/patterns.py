r"""The subset of regular expressions that can steer decoding, such as `\d{1,2}([.,]5)?`.

Python's `re` cannot say whether a text may yet become a match, so a pattern is compiled to a position automaton:
each state is one character of the pattern, with the states that may follow it.
"""

import re
from dataclasses import dataclass

from inkdigit.errors import InkdigitError
from inkdigit.reading.contract import MARKS, NUMERALS

MAX_LENGTH = 200
MAX_STATES = 500
QUANTIFIER = re.compile(r"[?*+]|\{([0-9]+)(,([0-9]*))?\}")
SINGLE = re.compile(r"\\[d.,+/:-]|[0-9,/:½¼¾-]|\[(\\[d.,+/:-]|[0-9.,+/:½¼¾-])+\]")

States = frozenset[int]


@dataclass(frozen=True)
class _Part:
    """A piece of the pattern: the states that can begin and end it, and whether it can be left out."""

    first: States = frozenset()
    last: States = frozenset()
    is_optional: bool = True


class Pattern:
    """What a whole number must look like."""

    START: States = frozenset({0})

    def __init__(self, source: str) -> None:
        self.source = source
        if len(source) > MAX_LENGTH:
            raise InkdigitError(f"The pattern is longer than the limit of {MAX_LENGTH} characters.")
        # cmd.exe passes single quotes on.
        self._text, self._at, self._work = source.strip(" '").removeprefix("^").removesuffix("$"), 0, 0
        self._accepts: list[str] = [""]
        self._follow: list[set[int]] = [set()]
        whole = self._choice()
        if self._at < len(self._text):
            raise self._refusal("a ) has no (")
        if not any(set(accepted) & set(NUMERALS) for accepted in self._accepts):
            raise self._refusal("it allows no digit")
        self._follow[0] |= whole.first
        self._ends = whole.last

    def step(self, states: States, character: str) -> States:
        """The states after one more character. None are left if no match begins this way."""
        return frozenset(
            after for state in states for after in self._follow[state] if character in self._accepts[after]
        )

    def fits(self, text: str) -> bool:
        states = self.START
        for character in text:
            states = self.step(states, character)
        return bool(states & self._ends)

    def _choice(self) -> _Part:
        options = [self._sequence()]
        while self._take("|"):
            options.append(self._sequence())
        return _Part(
            frozenset().union(*(option.first for option in options)),
            frozenset().union(*(option.last for option in options)),
            any(option.is_optional for option in options),
        )

    def _sequence(self) -> _Part:
        whole = _Part()
        while self._at < len(self._text) and self._text[self._at] not in "|)":
            whole = self._joined(whole, self._repeated())
        return whole

    def _repeated(self) -> _Part:
        start, part = self._at, self._atom()
        if not (quantifier := QUANTIFIER.match(self._text, self._at)):
            return part
        least, most = _bounds(quantifier)
        if most is not None and most < max(least, 1):
            raise self._refusal(f"{quantifier[0]} allows no repeat")
        whole, count = _Part(), most or max(least, 1)
        for copy in range(count):
            if copy:  # each repeat needs states of its own, so the atom is parsed again
                self._at = start
                part = self._atom()
            whole = self._joined(whole, _Part(part.first, part.last, part.is_optional or copy >= least))
        if most is None:
            self._joined(part, part)
        self._at = quantifier.end()
        return whole

    def _atom(self) -> _Part:
        self._work += 1
        if self._work > MAX_STATES:
            raise self._refusal(f"written out, it has more than {MAX_STATES} parts")
        if self._take("(?:") or self._take("("):
            inner = self._choice()
            if not self._take(")"):
                raise self._refusal("a ( is never closed")
            return inner
        if not (single := SINGLE.match(self._text, self._at)):
            character = self._text[self._at]
            hints = {
                ".": r"write \. for a point",
                "+": r"write \+ for a plus",
                "d": r"write \d, and put the pattern in single quotes",
            }
            raise self._refusal(
                hints.get(character, f"{self._text[self._at :]} does not start with a digit, mark or group")
            )
        self._at = single.end()
        try:
            self._accepts.append("".join(re.findall(single[0], NUMERALS + MARKS)))
        except re.error:
            raise self._refusal(f"{single[0]} has a range that runs backwards") from None
        self._follow.append(set())
        state = frozenset({len(self._accepts) - 1})
        return _Part(state, state, False)

    def _joined(self, before: _Part, after: _Part) -> _Part:
        for state in before.last:
            self._follow[state] |= after.first
        return _Part(
            before.first | after.first if before.is_optional else before.first,
            before.last | after.last if after.is_optional else after.last,
            before.is_optional and after.is_optional,
        )

    def _take(self, token: str) -> bool:
        is_next = self._text.startswith(token, self._at)
        self._at += is_next * len(token)
        return is_next

    def _refusal(self, reason: str) -> InkdigitError:
        return InkdigitError(f"Cannot use the pattern '{self.source}': {reason}.")


def _bounds(quantifier: re.Match[str]) -> tuple[int, int | None]:
    if quantifier[1] is None:
        return int(quantifier[0] == "+"), 1 if quantifier[0] == "?" else None
    if quantifier[2] is None:
        return int(quantifier[1]), int(quantifier[1])
    return int(quantifier[1]), int(quantifier[3]) if quantifier[3] else None
