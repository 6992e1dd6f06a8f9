"""Decide what one field says: its rules steer the reading, and what breaks them is unsure."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.reading.contract import DIGITS, STRUCK
from inkdigit.reading.ctc import likely_texts, text_probabilities
from inkdigit.reading.deciding import CROSSED_OUT, HARD_TO_READ, WHEN_DOUBTED
from inkdigit.reading.finder import find_glyphs
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.layout import Stretch
from inkdigit.reading.reader import Reader
from inkdigit.reading.recognizer import View, recognize
from inkdigit.reading.texts import FOREIGN, Chances, tidy, weighed
from inkdigit.sheets.doubts import SEVERAL, doubt_from_shape, has_long_stroke, has_two_rows
from inkdigit.sheets.fields import NOT_LISTED, Field, same_value
from inkdigit.sheets.second_opinion import with_second_opinion
from inkdigit.sheets.stencil import Ruling

WIDEST_GAP = 0.3  # in heights of the writing
DARKENING = 0.7  # a power of the ink, which keeps the light parts of a stroke
NEAREST_ALLOWED = 24
MISFIT_PRIOR = 0.02  # how much less likely a text is taken to be if it breaks a rule
UNLISTED_PRIOR = 1e-4  # the same for one off the list, but only in choosing the value to offer, not in judging it
LIKELY_STRUCK = 0.3
OK_CONFIDENCE = 0.95
TOSS_UP = 0.5  # a rule may settle a doubt unasked only if what fits is at least this likely beside the best reading

Key = tuple[str, str | None]  # a value, and the rule that it breaks


@dataclass(frozen=True)
class Verdict:
    text: str
    confidence: float
    reason: str | None

    def doubted(self, reason: str | None) -> "Verdict":
        return Verdict(self.text, min(self.confidence, WHEN_DOUBTED), reason) if reason else self


def compact(ink: Floats) -> tuple[Gray, int]:
    """The writing on white, with its gaps closed up as the recogniser knows them; and the widest, in pixels."""
    rows, columns = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
    ink, height = ink[rows[0] : rows[-1] + 1], int(rows[-1] - rows[0] + 1)
    places = np.arange(columns[0], columns[-1] + 1)
    since_ink = places - columns[np.searchsorted(columns, places, "right") - 1]
    closed = np.pad(ink[:, places[since_ink <= WIDEST_GAP * height]], max(height // 2, 16))
    return np.rint(255 - 235 * closed**DARKENING).astype(np.uint8), int(since_ink.max())


def read_value(ink: Floats, field: Field, ruling: Ruling, reader: Reader) -> Verdict:
    picture, gap = compact(ink)
    glyphs = find_glyphs(picture, reader.finder)
    if not (glyphs.scores > 0.6).any():  # the finder takes a lone ring for a bullet
        glyphs = _as_one_glyph(picture)
    glyphs = glyphs[glyphs.centres[:, 0].argsort()]
    views = recognize(picture, Stretch(glyphs, 0, 0, (np.inf, np.inf)), reader.recognizer)
    heard = _heard(with_second_opinion(views, picture, glyphs), field)
    verdict = _judge(heard, glyphs, field)
    if sum(p for text, p in heard.items() if STRUCK in text) > LIKELY_STRUCK or has_long_stroke(picture, glyphs):
        return verdict.doubted(CROSSED_OUT)
    if has_two_rows(glyphs):
        return verdict.doubted(SEVERAL)
    doubt = doubt_from_shape(verdict.text, ink, gap, glyphs, field, ruling)
    return verdict.doubted(verdict.reason or doubt) if doubt else verdict


def _as_one_glyph(picture: Gray) -> Glyphs:
    left, top, width, height = cv2.boundingRect(255 - picture)
    box, likely = np.array([[left, top, left + width, top + height]], np.float64), np.array([0.8])
    return Glyphs(box, likely, likely, np.zeros(1), np.full((1, 4), 0.25))


def _heard(views: list[View], field: Field) -> Chances:
    """The likeliest texts, those that fit the pattern, and the allowed values that lie nearest to them."""
    frames = [view.between(view.band.left, view.band.right) for view in views]
    texts = {text for each in frames for pattern in {None, field.pattern} for text in likely_texts(each, pattern)}
    heard = _scored(frames, sorted(texts))
    best = tidy(max(heard, key=heard.__getitem__))
    if field.allowed and (same_value(best) not in field.allowed or len(views) > 1):
        nearest = process.extract(
            best,
            field.allowed_in_order,
            scorer=Levenshtein.normalized_similarity,
            limit=NEAREST_ALLOWED,
            score_cutoff=0.4,
        )
        heard |= _scored(frames, [text for text, _, _ in nearest])
    return heard


def _scored(frames: list[Floats], texts: list[str]) -> Chances:
    return dict(zip(texts, np.mean([text_probabilities(each, texts) for each in frames], 0).tolist(), strict=True))


def _judge(heard: Chances, glyphs: Glyphs, field: Field) -> Verdict:
    said = weighed(heard, glyphs, DIGITS)  # a field expects a number, as a row of digits does
    # For each value: its weight as the one to offer, the evidence for it, and its likeliest spelling.
    offers, support, spellings = defaultdict[Key, float](float), defaultdict[Key, float](float), dict[Key, str]()
    total = max(1 - sum(said.values()), 0) * (MISFIT_PRIOR if field.allowed else 1)  # what the beam dropped
    for text, p in sorted(said.items(), key=lambda item: -item[1]):
        number, is_foreign = field.with_point(tidy(text)), bool(FOREIGN.search(text))
        objection = field.objection(number)
        total += p * (MISFIT_PRIOR if objection else 1)
        if number:
            key = same_value(number), objection
            spellings.setdefault(key, number)
            offers[key] += p * _prior_of_offer(objection, field)
            support[key] += 0 if is_foreign else p
    if not offers or sum(p for text, p in said.items() if tidy(text)) < 0.2 * sum(said.values()):
        return Verdict("", 0, HARD_TO_READ)
    key = max(offers, key=offers.__getitem__)
    text, written = spellings[key], spellings[max(support, key=support.__getitem__)]
    if objection := field.objection(text):
        return Verdict(text, support[key], None).doubted(objection)
    confidence = min(support[key] / total, 0.999)
    if support[key] < TOSS_UP * max(support.values()):
        confidence = min(confidence, 0.9)
    if confidence >= OK_CONFIDENCE:
        return Verdict(field.spelled(text), confidence, None)
    objection = field.objection(written)
    return Verdict(field.spelled(text), confidence, f"looks like {written}: {objection}" if objection else HARD_TO_READ)


def _prior_of_offer(objection: str | None, field: Field) -> float:
    if objection is None:
        return 1
    if objection == NOT_LISTED:
        return UNLISTED_PRIOR
    return MISFIT_PRIOR * UNLISTED_PRIOR if field.allowed else MISFIT_PRIOR
