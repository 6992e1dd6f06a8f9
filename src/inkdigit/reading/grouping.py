"""Cut a stretch of writing into numbers, leaving out its words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inkdigit.reading.contract import LETTER, MARKS
from inkdigit.reading.ctc import best_path
from inkdigit.reading.glyphs import Numbers
from inkdigit.reading.layout import Stretch
from inkdigit.reading.recognizer import View

# All in heights of a digit.
WELL_APART = 1.6  # parts numbers however evenly they are spaced
SPACE = 0.5  # parts numbers if it is this much wider than the usual gap
MARK_REACH = 0.6  # how much wider a gap may be beside a point or after a minus
WORD_SPACE = 0.3  # parts a number from a word


@dataclass(frozen=True)
class Span:
    """The part of a stretch that may hold one number."""

    left: float
    right: float
    touches_letters: bool = False


@dataclass(frozen=True)
class _Sign:
    character: str
    x: float
    left: float
    right: float
    is_letter: bool


def character_box(character: str, x: float, stretch: Stretch) -> Numbers:
    """The finder's box for a character that the recogniser placed at `x`, or an estimate if there is none."""
    glyphs, height = stretch.glyphs, stretch.height
    distances = np.abs(glyphs.centres[:, 0] - x)
    _, top, _, bottom = box = glyphs.boxes[distances.argmin()]
    if character in MARKS:
        reach, level = (0.2, (top + bottom) / 2) if character == "-" else (0.08, bottom)
        return np.array([x - reach * height, level - 0.12 * height, x + reach * height, level + 0.12 * height])
    if distances.min() < max(0.3 * height, 0.4 * (box[2] - box[0])):
        return np.asarray(box)
    return np.array([x - 0.3 * height, top, x + 0.3 * height, bottom])


def find_spans(stretch: Stretch, view: View) -> list[Span]:
    signs = _signs(stretch, view)
    if not signs:
        return [Span(view.band.left, view.band.right)]
    gaps = [(after.left - before.right) / stretch.height for before, after in pairwise(signs)]
    between_digits = [
        gap for gap, pair in zip(gaps, pairwise(signs), strict=True) if all(s.character.isdigit() for s in pair)
    ]
    usual = max(sorted(between_digits)[len(between_digits) // 3], 0) if between_digits else 0

    spans, start, touches = [], view.band.left, False
    for index, sign in enumerate(signs):
        if index == len(gaps):
            end, is_close = view.band.right, False
        else:
            after, gap = signs[index + 1], gaps[index]
            # A mark holds on to what follows it, except that a comma and a space make a list.
            slack = MARK_REACH if sign.character in ".-" or after.character in ".," else 0.3 * (sign.character == ",")
            if sign.is_letter == after.is_letter and gap < min(1.4 * usual + SPACE + slack, WELL_APART):
                continue
            end, is_close = (sign.x + after.x) / 2, sign.is_letter != after.is_letter and gap < WORD_SPACE
        if not sign.is_letter:
            spans.append(Span(start, end, touches or is_close))
        start, touches = end, is_close and sign.character == LETTER
    return spans


def _signs(stretch: Stretch, view: View) -> list[_Sign]:
    spikes, signs = best_path(view.frames), list[_Sign]()
    for index, spike in enumerate(spikes):
        x = view.x_of(spike.frame)
        left, _, right, _ = character_box(spike.character, x, stretch)
        if spike.character.isdigit():  # a 1 takes less ink than room
            left, right = min(left, x - 0.25 * stretch.height), max(right, x + 0.25 * stretch.height)
        nearby = sum(other.probability for other in spikes[max(index - 1, 0) : index + 2] if other.character == LETTER)
        is_letter = spike.character == LETTER and (nearby > 1.7 or spike.probability > 0.98)
        if spike.character in MARKS and signs and signs[-1].is_letter:  # "No. 5" is not 0.5
            is_letter = spike.character != "-" or left - signs[-1].right < WORD_SPACE * stretch.height
        signs.append(_Sign(spike.character, x, left, right, is_letter))
    return signs
