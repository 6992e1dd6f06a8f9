"""Weigh a value's candidates by what is known from elsewhere: a sum, the other sheets, or the rest of a column."""

import math
from collections.abc import Iterable
from dataclasses import replace

from inkdigit.reading.confidence import HARD_TO_READ, OK_CONFIDENCE, SUREST
from inkdigit.reading.results import PLACES, Value
from inkdigit.reading.rules import Rule

Beliefs = dict[str | None, float]  # the chance of each text; None stands for all that are not among the candidates


def beliefs_of(value: Value) -> Beliefs:
    if value.reviewed is not None:
        return {value.reviewed: 1.0}
    beliefs = Beliefs([(value.text, max(value.confidence, SUREST)), *value.alternatives.items()])
    return beliefs | {None: max(1 - sum(beliefs.values()), SUREST)}


def normalised(prior: Beliefs, messages: Iterable[Beliefs]) -> Beliefs:
    messages = list(messages)
    weights = {text: p * math.prod(message[text] for message in messages) for text, p in prior.items()}
    total = sum(weights.values()) or 1
    return {text: weight / total for text, weight in weights.items()}


def revised(value: Value, beliefs: Beliefs, rule: Rule) -> Value:
    """With the likeliest text. A value that breaks its rule stays unsure, and one that a person has seen stays."""
    if value.reviewed is not None:
        return value
    chances = {text: p for text, p in beliefs.items() if text is not None}
    text = max(chances, key=chances.__getitem__)
    if text and rule.objection(text):
        return value
    confidence = round(chances.pop(text), PLACES)
    reason = None if confidence >= OK_CONFIDENCE else (value.reason if text == value.text else None) or HARD_TO_READ
    status = "unsure" if reason else "ok" if text else "empty"
    return replace(value, text=text, status=status, confidence=confidence, reason=reason, alternatives=chances)  # type: ignore[arg-type]
