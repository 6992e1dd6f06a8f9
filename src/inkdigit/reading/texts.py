"""What the recogniser's texts mean as numbers, and how likely each is before looking."""

import math
import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

from inkdigit.reading.contract import LETTER, MARKS, SIGN, STRUCK
from inkdigit.reading.glyphs import Glyphs

Chances = dict[str, float]  # the probability of each text

FOREIGN = re.compile(f"[{re.escape(LETTER + SIGN + STRUCK)}]")

# People bring numbers, so a glyph that could be either is more likely a digit, above all among other digits.
LETTER_PRIOR, AMONG_DIGITS, STRUCK_PRIOR, SIGN_PRIOR = 0.12, 0.1, 0.05, 0.2
LEADING_POINT_PRIOR = 0.2  # more often a speck than the .5 that it could be
ONE_PRIOR = 0.6  # training shows more 1s than any other digit
FINDER_SAY = 0.7  # how far the finder's odds on a letter count
MISCOUNT_COST = 1  # in log odds, for each character more or fewer than the finder saw
CHARACTER_BONUS = 0.7  # in log odds: in unfamiliar writing, CTC drops more characters than it invents


@lru_cache(maxsize=4096)
def tidy(text: str) -> str:
    """The number in a text: no letters, no flourish after it, and before it at most a minus and a point."""
    number = FOREIGN.sub("", text).rstrip(MARKS)
    digits = number.lstrip(MARKS)
    lead = number[: len(number) - len(digits)]
    return (lead if lead in (".", ",", "-.", "-,") else "-" * lead.endswith("-")) + digits


def digits_of(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def by_number(said: Chances) -> Chances:
    """Summed by the number that each text holds, leaving out those that hold none."""
    numbers = defaultdict[str, float](float)
    for text, p in said.items():
        if number := tidy(text):
            numbers[number] += p
    return numbers


def weighed(said: Chances, glyphs: Glyphs, company: str) -> Chances:
    """Shift probability between the texts by what the finder saw, and by the rest of their row, `company`."""
    seen = float(np.clip(1.6 * glyphs.scores - 0.4, 0, 1).sum())
    letters_to_digits = (company.count(LETTER) + 1) / (len(digits_of(company)) + 1)
    is_digit = float(np.clip(glyphs.is_digit.mean(), 0.02, 0.98)) if len(glyphs) else 0.5
    letter_prior = min(LETTER_PRIOR * letters_to_digits**2 * (1 / is_digit - 1) ** FINDER_SAY, 3)

    def prior(text: str) -> float:
        number, extra = tidy(text), sum(character not in MARKS for character in text) - seen
        return float(
            math.exp(CHARACTER_BONUS * extra - MISCOUNT_COST * abs(extra))
            * (letter_prior * AMONG_DIGITS ** bool(number)) ** (LETTER in text)
            * STRUCK_PRIOR ** (STRUCK in text)
            * SIGN_PRIOR ** (SIGN in text)
            * LEADING_POINT_PRIOR ** number.startswith((".", ","))
            * ONE_PRIOR ** text.count("1")
        )

    weights = {text: p * prior(text) for text, p in said.items()}
    scale = sum(said.values()) / (sum(weights.values()) or 1)  # what the beam dropped keeps its share
    return {text: weight * scale for text, weight in weights.items()}
