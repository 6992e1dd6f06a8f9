"""How sure a value is: a logistic regression on the evidence for it, fitted on real writing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from inkdigit.reading.ctc import align
from inkdigit.reading.decoding import Candidate
from inkdigit.reading.recognition import View
from inkdigit.reading.regions import Sides
from inkdigit.reading.results import WHEN_DOUBTED
from inkdigit.reading.rules import Rule

OK_CONFIDENCE = 0.94
SUREST = 1e-4  # the least doubt that is believed
HARD_TO_READ = "hard to read"
UNFITTED = (0.0, 1.0, 0.0, 0.0, 0.0, 0.0)  # the weights of a model that has not been calibrated


@dataclass(frozen=True)
class Verdict:
    """What a region says. It is unsure if it has a `reason`. The first of the `candidates` is its own."""

    text: str
    confidence: float
    reason: str | None
    candidates: Sequence[Candidate]
    view: View
    evidence: Sequence[float]

    def doubted(self, reason: str | None) -> Self:
        return replace(self, confidence=min(self.confidence, WHEN_DOUBTED), reason=reason) if reason else self

    @cached_property
    def frames(self) -> list[int]:
        """That of each character of the text."""
        return align(self.view.frames, self.text) if self.text else []

    @cached_property
    def box(self) -> Sides | None:
        """Around the text, with any letters that touch it."""
        return self.view.around([*zip(self.text, self.frames, strict=True), *self.view.spikes])

    def alternatives(self) -> dict[str, float]:
        """The other texts. They share the calibrated doubt as the recogniser would share its own."""
        first, *others = self.candidates
        scale = (1 - self.confidence) / max(1 - first.probability, SUREST)
        chances: dict[str, float] = {}
        for other in others:
            if other.text != self.text:
                chances[other.text] = min(chances.get(other.text, 0) + other.probability * scale, self.confidence)
        return chances


def judge(
    candidates: list[Candidate], view: View, score: float | None, rule: Rule, weights: Sequence[float]
) -> Verdict:
    """`score` is the detector's, if the region came from it."""
    best = candidates[0]
    evidence = (
        1.0,
        logit(best.probability),
        math.log(max(best.likelihood, SUREST)),
        0.0 if score is None else logit(score),
        float(score is None),
        math.log1p(len(best.text)),
    )
    confidence = 0.5 + 0.5 * math.tanh(sum(a * b for a, b in zip(weights, evidence, strict=True)) / 2)
    written = max(candidates, key=lambda candidate: candidate.likelihood).text
    broken = rule.objection(written) if written else None
    reason = None if confidence >= OK_CONFIDENCE else f"looks like {written}: {broken}" if broken else HARD_TO_READ
    verdict = Verdict(best.text, confidence, reason, candidates, view, evidence)
    return verdict.doubted(best.flaw or (rule.objection(best.text) if best.text else None))


def logit(probability: float) -> float:
    probability = min(max(probability, SUREST), 1 - SUREST)
    return math.log(probability / (1 - probability))
