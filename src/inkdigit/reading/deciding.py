"""Decide what one span says, and how sure that is."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from inkdigit.reading.contract import LETTER, MARKS, STRUCK
from inkdigit.reading.ctc import likely_texts
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.grouping import Span
from inkdigit.reading.layout import Stretch
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.recognizer import View

# A glyph that could be either is more likely a digit than a letter or a crossing-out, above all among other digits.
LETTER_PRIOR, AMONG_DIGITS, STRUCK_PRIOR = 0.12, 0.1, 0.05
MISCOUNT_COST = 1  # in log odds, for each character more or fewer than the finder saw
CHARACTER_BONUS = 0.7  # in log odds: in unfamiliar writing, CTC drops more characters than it invents
MISFIT_PRIOR = 0.1  # how much less likely a text is taken to be if it breaks the pattern
LEAST_FIT = 0.01  # below this, the writing is reported as it stands
WEAK = 0.95

# Logistic regression on the evidence, as benchmarks/calibrate.py fits it.
WEIGHTS, BIAS = (0.9, -0.5, 2.0), -1.3
OK_CONFIDENCE = 0.93

MISFIT, CROSSED_OUT, TOUCHES_LETTERS = "does not fit the pattern", "crossed out", "touches letters"

Chances = dict[str, float]  # the probability of each text


@dataclass(frozen=True)
class Decision:
    """`chances` has the best text first. An `objection` makes it unsure whatever the evidence."""

    span: Span
    chances: Chances
    evidence: tuple[float, ...]
    objection: str | None

    @property
    def text(self) -> str:
        return next(iter(self.chances), "")

    @property
    def confidence(self) -> float:
        logit = BIAS + sum(weight * value for weight, value in zip(WEIGHTS, self.evidence, strict=True))
        return min(1 / (1 + math.exp(-logit)), 0.5 if self.objection else 1)


def decide(stretch: Stretch, views: list[View], span: Span, pattern: Pattern | None, company: str) -> Decision | None:
    """None if the span holds no number. `company` is the rest of its row, as the recogniser first said it."""
    x = stretch.glyphs.centres[:, 0]
    glyphs = stretch.glyphs[(x >= span.left) & (x < span.right)]
    heard = _averaged(views, span, None)
    said = _weighed(heard, glyphs, company)
    chances = _merged(said)
    struck = sum(p for text, p in heard.items() if STRUCK in text)
    is_struck = struck > 0.7
    # The less sure the finder is that anything is there, the surer the recogniser must be that it is a number.
    needed = np.interp(glyphs.scores.max(initial=0), (0.5, 0.9), (WEAK, 0.5)) * sum(said.values())
    if sum(chances.values()) <= needed and not is_struck:
        return None

    objection = CROSSED_OUT if is_struck else TOUCHES_LETTERS if span.touches_letters else None
    # A text that came with a letter or a crossing-out may be the best guess, but that is no evidence for it.
    support = _merged({text: p for text, p in said.items() if LETTER not in text and STRUCK not in text})
    if is_struck:
        chances = _merged(heard) if sum(_merged(heard).values()) > 0.5 else {}
    elif pattern and (fitting := _fitting(views, span, pattern)):
        chances = support = fitting
    elif pattern:
        objection = MISFIT
    ranked = dict(sorted(chances.items(), key=lambda item: -item[1]))
    text = next(iter(ranked), "")
    return Decision(span, ranked, _evidence(min(support.get(text, 0), 1 - struck), text, glyphs), objection)


def tidy(text: str) -> str:
    """The number in a text: no letters, no flourish after it, and before it at most a minus and a point."""
    number = text.replace(LETTER, "").replace(STRUCK, "").rstrip(MARKS)
    digits = number.lstrip(MARKS)
    lead = number[: len(number) - len(digits)]
    return (lead if lead in ("-.", "-,") else lead[-1:]) + digits


def _averaged(views: list[View], span: Span, pattern: Pattern | None) -> Chances:
    said = defaultdict[str, float](float)
    for view in views:
        for text, p in likely_texts(view.between(span.left, span.right), pattern).items():
            said[text] += p / len(views)
    return said


def _weighed(said: Chances, glyphs: Glyphs, company: str) -> Chances:
    """Shift probability between the texts by what else is known. What the beam dropped keeps its share."""
    seen = float(np.clip(1.6 * glyphs.scores - 0.4, 0, 1).sum())
    letters_to_digits = (company.count(LETTER) + 1) / (sum(map(str.isdigit, company)) + 1)
    letter_prior = min(LETTER_PRIOR * letters_to_digits**2, 2)

    def prior(text: str) -> float:
        count = sum(character not in MARKS for character in text)
        letters = (letter_prior * AMONG_DIGITS if tidy(text) else letter_prior) if LETTER in text else 1
        length = math.exp(CHARACTER_BONUS * (count - seen) - MISCOUNT_COST * abs(count - seen))
        return letters * length * (STRUCK_PRIOR if STRUCK in text else 1)

    weights = {text: p * prior(text) for text, p in said.items()}
    scale = sum(said.values()) / (sum(weights.values()) or 1)
    return {text: weight * scale for text, weight in weights.items()}


def _merged(said: Chances) -> Chances:
    """By the number that each text holds, leaving out those that hold none."""
    numbers = defaultdict[str, float](float)
    for text, p in said.items():
        if number := tidy(text):
            numbers[number] += p
    return numbers


def _fitting(views: list[View], span: Span, pattern: Pattern) -> Chances:
    """The texts that fit, which still compete with those that do not. Nothing, if none is plausible."""
    fitting = defaultdict[str, float](float)
    for text, p in _averaged(views, span, pattern).items():
        if fit := next((form for form in (tidy(text), text) if pattern.fits(form)), None):
            fitting[fit] += p
    if (total := sum(fitting.values())) < LEAST_FIT:
        return {}
    return {text: p / (total + MISFIT_PRIOR * max(1 - total, 0)) for text, p in fitting.items()}


def _evidence(chance: float, text: str, glyphs: Glyphs) -> tuple[float, ...]:
    """The text's log odds, and how far the finder agrees: on the number of glyphs, and that they are digits."""
    miscount = abs(int((glyphs.scores > 0.5).sum()) - sum(map(str.isdigit, text)))
    belief = float(np.mean(glyphs.scores * glyphs.is_digit)) if len(glyphs) else 0
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance)), min(miscount, 2), belief
