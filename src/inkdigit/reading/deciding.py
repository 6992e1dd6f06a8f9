"""Decide what one span says, and how sure that is."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from inkdigit.reading.contract import STRUCK
from inkdigit.reading.ctc import likely_texts
from inkdigit.reading.glyphs import SURE, Glyphs
from inkdigit.reading.grouping import Span
from inkdigit.reading.layout import Stretch
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.recognizer import View
from inkdigit.reading.texts import FOREIGN, Chances, by_number, digits_of, tidy, weighed

MISFIT_PRIOR = 0.25  # how much less likely a text is taken to be if it breaks the pattern
LEAST_FIT = 0.1  # below this, the writing is reported as it stands
MARK_SHARPNESS = 2  # marks are surer than the softened frames say
NEEDED_WHEN_WEAK = 0.85  # the chance of a number, where the finder barely saw a glyph
SURELY_STRUCK, SEEN = 0.7, 0.6  # the recogniser's chance and the finder's score that make a crossing-out
LONE_BY_RECOGNIZER, LONE_BY_FINDER = 0.55, 0.7

# Logistic regression on the evidence, as benchmarks/calibrate.py fits it.
WEIGHTS, BIAS = (0.67, 0.67), 1.32
OK_CONFIDENCE = 0.93
WHEN_DOUBTED = 0.5  # the most confidence that a value with an objection gets

HARD_TO_READ = "hard to read"
MISFIT, CROSSED_OUT, TOUCHES_LETTERS = "does not fit the pattern", "crossed out", "touches letters"


@dataclass(frozen=True)
class Decision:
    """`chances` has the best text first. An `objection` makes it unsure whatever the evidence."""

    span: Span
    chances: Chances
    evidence: tuple[float, ...]  # for its digits
    marks: float  # the chance that its points, commas and minus are right if its digits are
    objection: str | None

    @property
    def text(self) -> str:
        return next(iter(self.chances), "")

    @property
    def confidence(self) -> float:
        logit = BIAS + sum(weight * value for weight, value in zip(WEIGHTS, self.evidence, strict=True))
        return min(self.marks / (1 + math.exp(-logit)), WHEN_DOUBTED if self.objection else 1)


def decide(stretch: Stretch, views: list[View], span: Span, pattern: Pattern | None, company: str) -> Decision | None:
    """None if the span holds no number. `company` is the rest of its row, as the recogniser first said it."""
    glyphs = stretch.glyphs.between(span.left, span.right)
    heard = _averaged(views, span, None)
    said = weighed(heard, glyphs, company)
    chances = by_number(said)
    score = float(glyphs.scores.max(initial=0))
    is_struck = sum(p for text, p in heard.items() if STRUCK in text) > SURELY_STRUCK and score > SEEN
    if not (is_struck or _is_number(said, 0 if span.touches_letters else score)):
        return None

    objection = CROSSED_OUT if is_struck else TOUCHES_LETTERS if span.touches_letters else None
    # A text that came with a letter or a crossing-out may be the best guess, but that is no evidence for it.
    support = by_number({text: p for text, p in said.items() if not FOREIGN.search(text)})
    if is_struck:
        chances = by_number(heard) if score > SURE and sum(by_number(heard).values()) > 0.5 else {}
    elif pattern and (fitting := _fitting(weighed(heard | _averaged(views, span, pattern), glyphs, company), pattern)):
        chances = support = fitting
    elif pattern:
        objection = MISFIT
    ranked = dict(sorted(chances.items(), key=lambda item: -item[1]))
    text = next(iter(ranked), "")
    alike = [p for other, p in support.items() if digits_of(other) == digits_of(text)]
    if len(text) == 1 and not is_struck and not _is_believed(sum(alike), glyphs):
        return None
    # The priors choose the text, but they cannot make it surer than the recogniser is that these are digits at all.
    foreign = sum(p for other, p in heard.items() if FOREIGN.search(other))
    marks = support.get(text, 0) ** MARK_SHARPNESS / (sum(p**MARK_SHARPNESS for p in alike) or 1)
    return Decision(span, ranked, _evidence(support, text, foreign), marks, objection)


def _is_number(said: Chances, score: float) -> bool:
    """The less sure the finder is that anything is there, the surer the recogniser must be that it is a number."""
    needed = np.interp(score, (0.5, 0.9), (NEEDED_WHEN_WEAK, 0.5))
    return bool(sum(by_number(said).values()) > needed * sum(said.values()))


def _is_believed(chance: float, glyphs: Glyphs) -> bool:
    """A lone digit needs one of the two networks to believe in it."""
    finder = float(np.mean(glyphs.scores * glyphs.is_digit)) if len(glyphs) else 0
    return chance >= LONE_BY_RECOGNIZER or finder >= LONE_BY_FINDER


def _averaged(views: list[View], span: Span, pattern: Pattern | None) -> Chances:
    said = defaultdict[str, float](float)
    for view in views:
        for text, p in likely_texts(view.between(span.left, span.right), pattern).items():
            said[text] += p / len(views)
    return said


def _fitting(said: Chances, pattern: Pattern) -> Chances:
    """The texts that fit, which still compete with those that do not. Nothing, if none is plausible."""
    fitting = defaultdict[str, float](float)
    for text, p in said.items():
        if not FOREIGN.search(text) and (
            fit := next((form for form in (tidy(text), text) if pattern.fits(form)), None)
        ):
            fitting[fit] += p
    if (total := sum(fitting.values())) < LEAST_FIT:
        return {}
    return {text: p / (total + MISFIT_PRIOR * max(1 - total, 0)) for text, p in fitting.items()}


def _evidence(support: Chances, text: str, foreign: float) -> tuple[float, ...]:
    """The log odds of the text's digits against all else, and against their closest rival."""
    by_digits = defaultdict[str, float](float)
    for other, p in support.items():
        by_digits[digits_of(other)] += p
    chance = min(max(min(by_digits.pop(digits_of(text), 0), 1 - foreign), 1e-3), 1 - 1e-3)
    return math.log(chance / (1 - chance)), math.log(chance / max(foreign, 1e-3, *by_digits.values()))
