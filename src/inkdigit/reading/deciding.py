"""Decide what one span says, and how sure that is."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from inkdigit.reading.contract import LETTER, MARKS, STRUCK
from inkdigit.reading.ctc import likely_texts
from inkdigit.reading.grouping import Span
from inkdigit.reading.layout import Stretch
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.recognizer import View

OK_CONFIDENCE = 0.93
# A glyph that could be either is more likely a digit than a letter or a crossing-out, above all among other digits.
LETTER_PRIOR, LETTER_AMONG_DIGITS_PRIOR, STRUCK_PRIOR = 0.5, 0.02, 0.1
MISFIT_PRIOR = 0.1  # how much less likely a text is taken to be if it breaks the pattern
LEAST_FIT = 0.01  # below this, the writing is reported as it stands


@dataclass(frozen=True)
class Decision:
    """`chances` gives the probability of each text, best first. `objection` makes it unsure whatever its confidence."""

    span: Span
    chances: dict[str, float]
    confidence: float
    objection: str | None
    presence: float  # how strongly both networks hold that this is a number at all
    evidence: tuple[float, ...]

    @property
    def text(self) -> str:
        return next(iter(self.chances), "")


MISFIT = "does not fit the pattern"
CROSSED_OUT = "crossed out"


def decide(stretch: Stretch, views: list[View], span: Span, pattern: Pattern | None) -> Decision | None:
    """None if the span holds no number."""
    said = _averaged(views, span, None)
    weights = {text: p * _prior(text) for text, p in said.items()}
    total = max(sum(weights.values()), 1e-30) / max(sum(said.values()), 1e-30)  # what the beam dropped keeps its share
    chances, clean = defaultdict[str, float](float), defaultdict[str, float](float)
    for text, weight in weights.items():
        chances[tidy(text)] += weight / total
        clean[tidy(text)] += weight / total * (LETTER not in text and STRUCK not in text)
    is_struck = sum(weight for text, weight in weights.items() if STRUCK in text) > total / 2
    presence = 1 if is_struck else 1 - chances[""]
    if chances.pop("", 0) > 0.6 and not is_struck:
        return None

    objection = CROSSED_OUT if is_struck else "touches letters" if span.touches_letters else None
    if pattern and not is_struck:
        fitting = defaultdict[str, float](float)
        for text, p in _averaged(views, span, pattern).items():
            if fit := next((form for form in (tidy(text), text) if pattern.fits(form)), None):
                fitting[fit] += p
        if (fit_total := sum(fitting.values())) < LEAST_FIT:
            objection = MISFIT
        else:
            scale = fit_total + MISFIT_PRIOR * max(1 - fit_total, 0)
            chances = clean = defaultdict(float, {text: p / scale for text, p in fitting.items()})
    ranked = dict(sorted(chances.items(), key=lambda item: -item[1]))
    if is_struck and chances and max(chances.values()) < 0.3:
        ranked = {}
    text = next(iter(ranked), "")
    evidence = _evidence(clean[text], text, stretch, span)
    confidence = calibrated(evidence)
    return Decision(
        span, ranked, min(confidence, 0.5) if objection else confidence, objection, presence * evidence[-1], evidence
    )


def _prior(text: str) -> float:
    letter_prior = LETTER_AMONG_DIGITS_PRIOR if tidy(text) else LETTER_PRIOR
    return (letter_prior if LETTER in text else 1) * (STRUCK_PRIOR if STRUCK in text else 1)


def tidy(text: str) -> str:
    """The number in a text: no letters, no flourish after it, and before it at most a minus and a point."""
    number = text.replace(LETTER, "").replace(STRUCK, "").rstrip(MARKS)
    digits = number.lstrip(MARKS)
    lead = number[: len(number) - len(digits)]
    return (lead if lead in ("-.", "-,") else lead[-1:]) + digits


def _averaged(views: list[View], span: Span, pattern: Pattern | None) -> dict[str, float]:
    said = defaultdict[str, float](float)
    for view in views:
        for text, p in likely_texts(view.between(span.left, span.right), pattern).items():
            said[text] += p / len(views)
    return said


def _evidence(chance: float, text: str, stretch: Stretch, span: Span) -> tuple[float, ...]:
    """The recogniser's log odds, and how far the finder agrees: on the number of glyphs, and that they are digits."""
    x = stretch.glyphs.centres[:, 0]
    glyphs = stretch.glyphs[(x >= span.left) & (x < span.right)]
    miscount = abs(int((glyphs.scores > 0.5).sum()) - sum(map(str.isdigit, text)))
    belief = float(np.mean(glyphs.scores * glyphs.is_digit)) if len(glyphs) else 0
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance)), min(miscount, 2), belief


def calibrated(evidence: tuple[float, ...]) -> float:
    """Logistic regression, with the weights that benchmarks/calibrate.py prints."""
    logit = BIAS + sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))
    return 1 / (1 + math.exp(-logit))


WEIGHTS, BIAS = (0.9, -0.5, 2.0), -1.3
