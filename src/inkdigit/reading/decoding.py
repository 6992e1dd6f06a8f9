"""From the recogniser's frames and a rule to ranked candidates."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from inkdigit.pictures.ink import Floats
from inkdigit.reading.contract import CLASS_OF, LETTER, MARKS, NUMERALS, STACKED, STRUCK
from inkdigit.reading.ctc import best_text, likely_texts, text_probabilities
from inkdigit.reading.rules import Rule

MISFIT_PRIOR = 0.05  # how much less likely a text is taken to be if it breaks the rule; twice over for a list
LETTER_PRIOR = 0.1  # the same for each run of letters that touches a number
CHARACTER_BONUS = 1.8  # in unfamiliar writing, CTC drops more characters than it invents
NEAREST_ALLOWED = 24
CROSSED_OUT, SEVERAL, TOUCHES_LETTERS, WORDS = "crossed out", "more than one number", "touches letters", "not a number"
AFTER_SLASH = "follows a slash"
NUMBER = re.compile(rf"[-+]?[.,]?[{NUMERALS}]([{NUMERALS}{re.escape(MARKS)}]*[{NUMERALS}])?")


@dataclass(frozen=True)
class Candidate:
    """`text` is empty for no number, and has spaces between several. A `flaw` is in the writing, not in the value."""

    text: str
    probability: float  # once the rule has been weighed in
    likelihood: float  # by the writing alone
    flaw: str | None
    labels: str  # as the recogniser said it


@lru_cache(maxsize=4096)
def parse(labels: str) -> tuple[str, str | None]:
    """The numbers in what the recogniser said, and any flaw. Words that stand apart from a number are none."""
    tokens = [token for token in labels.split() if NUMBER.search(token)]
    text = " ".join(match[0] for token in tokens for match in NUMBER.finditer(token))
    if STRUCK in labels:
        return text, CROSSED_OUT
    if STACKED in labels:
        return text, SEVERAL
    if any(LETTER in token for token in tokens):
        return text, TOUCHES_LETTERS
    if text and any(token.startswith("/") for token in labels.split()):  # a full mark, or a leaning 1
        return text, AFTER_SLASH
    return text, WORDS if LETTER in labels and not text else None


def decode(views: Sequence[Floats], rule: Rule) -> list[Candidate]:
    """The likeliest first. Spellings of one value, such as with a point and with a comma, count together."""
    searches = [(views[0], pattern) for pattern in {None, rule.pattern}]
    if (letters := views[0][:, CLASS_OF[LETTER]]).sum() > LETTER_PRIOR:  # whose many spellings would fill the beam
        as_number = views[0].copy()
        as_number[:, 0], as_number[:, CLASS_OF[LETTER]] = as_number[:, 0] + letters * LETTER_PRIOR, 0
        searches.append((as_number / as_number.sum(1, keepdims=True), None))
    labels = {text for frames, pattern in searches for text in likely_texts(frames, pattern)}
    likelihoods = _likelihoods(views, sorted(labels | {*map(best_text, views)}))
    if rule.allowed:
        likelihoods |= _likelihoods(views, _nearest(parse(max(likelihoods, key=likelihoods.__getitem__))[0], rule))
    groups = defaultdict[tuple[str, str | None], list[tuple[float, float, str, str]]](list)
    misfit = MISFIT_PRIOR**2 if rule.allowed else MISFIT_PRIOR  # a list leaves out far more values than it holds
    for label, likelihood in likelihoods.items():
        text, flaw = parse(label)
        text = rule.completed(text)
        is_misfit = rule.objection(text) if text else label == "/"  # a lone slash is more often a leaning 1
        prior = misfit if is_misfit else 1
        prior *= LETTER_PRIOR ** (label.count(LETTER) * (flaw == TOUCHES_LETTERS)) * CHARACTER_BONUS ** len(
            text.replace(" ", "")
        )
        groups[rule.spelled(text).replace(",", "."), flaw].append((likelihood * prior, likelihood, text, label))
    unseen = max(1 - sum(likelihoods.values()), 0) * (misfit if rule.allowed else 1)  # what the beam dropped
    total = unseen + sum(member[0] for members in groups.values() for member in members)
    candidates = [
        Candidate(
            max(members)[2], sum(x[0] for x in members) / total, sum(x[1] for x in members), flaw, max(members)[3]
        )
        for (_, flaw), members in groups.items()
    ]
    return sorted(candidates, key=lambda candidate: -candidate.probability)


def _likelihoods(views: Sequence[Floats], labels: list[str]) -> dict[str, float]:
    return dict(zip(labels, np.mean([text_probabilities(x, labels) for x in views], axis=0).tolist(), strict=True))


def _nearest(text: str, rule: Rule) -> list[str]:
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    found = process.extract(text, rule.allowed_in_order, scorer=Levenshtein.distance, limit=NEAREST_ALLOWED)
    return [allowed for allowed, _, _ in found]
