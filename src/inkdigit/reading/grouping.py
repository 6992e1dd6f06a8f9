"""Cut a stretch of writing into numbers, leaving out its words."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from inkdigit.reading.contract import LETTER, MARKS, SIGN
from inkdigit.reading.ctc import best_path
from inkdigit.reading.glyphs import Numbers
from inkdigit.reading.layout import Stretch
from inkdigit.reading.recognizer import View

# All in heights of a digit.
WELL_APART = 1.6  # parts numbers however evenly they are spaced
WIDE_GAP = 0.6  # parts numbers if it is this much wider than the usual gap
HEARD_GAP = 0.15  # enough, if the recogniser also says that it is a space
MARK_REACH = 0.6  # how much wider a gap may be beside a mark
WORD_SPACE = 0.3  # parts a number from a word
THOUSANDS_GAP = 0.9  # up to this, the gap in 12 500 does not part it
THOUSANDS = re.compile(r"-?\d{1,3} \d{3}([.,]\d*)?-?")
FEWEST_CELLS, EVEN_PITCH = 5, 1.4  # digits in a run, and its longest step over its median one
SURE_SPACE = 0.7  # a probability


@dataclass(frozen=True)
class Span:
    """The part of a stretch that may hold one number."""

    left: float
    right: float
    touches_letters: bool = False


@dataclass(frozen=True)
class _Token:
    """A character on the likeliest path. A foreign one, a letter or sign, ends the number before it."""

    character: str
    x: float
    left: float
    right: float
    is_foreign: bool
    casts_doubt: bool  # on a number that it touches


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
    tokens = _tokens(stretch, view)
    if not tokens:
        return [Span(view.band.left, view.band.right)]
    gaps = [(after.left - before.right) / stretch.height for before, after in pairwise(tokens)]
    spaced = [view.spaces[view.frame_at(a.x) : view.frame_at(b.x)].sum() > SURE_SPACE for a, b in pairwise(tokens)]

    spans, start, touches = [], view.band.left, False
    for index in _breaks(stretch, tokens, gaps, spaced):
        before, after = tokens[index : index + 2]
        end, is_close = (before.x + after.x) / 2, gaps[index] < WORD_SPACE and not spaced[index]
        if not before.is_foreign:
            spans.append(Span(start, end, touches or (is_close and after.casts_doubt)))
        start, touches = end, is_close and before.casts_doubt
    return spans if tokens[-1].is_foreign else [*spans, Span(start, view.band.right, touches)]


def _breaks(stretch: Stretch, tokens: list[_Token], gaps: list[float], spaced: list[bool]) -> list[int]:
    """The tokens after which a number or a word ends."""
    inner = sorted(
        gap for gap, (a, b) in zip(gaps, pairwise(tokens), strict=True) if not (a.is_foreign or b.is_foreign)
    )
    usual = max(inner[(len(inner) - 1) // 3], 0) if inner else 0
    seen = stretch.glyphs.centres[stretch.glyphs.scores > 0.8, 0]
    breaks, in_cells = [], _evenly_pitched(tokens)
    for index, (before, after) in enumerate(pairwise(tokens)):
        beside_mark = before.character in MARKS or after.character in ".,"
        widest = (
            max(usual + HEARD_GAP, WORD_SPACE) if spaced[index] else 1.4 * usual + WIDE_GAP + MARK_REACH * beside_mark
        )
        widest = WELL_APART if index in in_cells else widest
        holds_glyph = ((seen > before.right) & (seen < after.left)).any()  # one that the likeliest path skipped
        if before.is_foreign != after.is_foreign or (gaps[index] >= min(widest, WELL_APART) and not holds_glyph):
            breaks.append(index)
    edges = [0, *(index + 1 for index in breaks), len(tokens)]
    groups = ["".join(token.character for token in tokens[start:stop]) for start, stop in pairwise(edges)]
    return [
        index
        for index, pair in zip(breaks, pairwise(groups), strict=True)
        if gaps[index] > THOUSANDS_GAP or not THOUSANDS.fullmatch(" ".join(pair))
    ]


def _evenly_pitched(tokens: list[_Token]) -> set[int]:
    """In a form's cells, digits stand at an even pitch however wide the gaps beside the narrow ones are."""
    found = set[int]()
    for is_digit, run in groupby(range(len(tokens)), lambda index: tokens[index].character.isdigit()):
        if is_digit and len(places := list(run)) >= FEWEST_CELLS:
            pitches = np.diff([tokens[index].x for index in places])
            found |= set(places[:-1]) if pitches.max() < EVEN_PITCH * np.median(pitches) else set()
    return found


def _tokens(stretch: Stretch, view: View) -> list[_Token]:
    spikes, tokens = best_path(view.frames), list[_Token]()
    for index, spike in enumerate(spikes):
        x = view.x_of(spike.frame)
        left, _, right, _ = character_box(spike.character, x, stretch)
        if spike.character.isdigit():  # a 1 takes less ink than room
            left, right = min(left, x - 0.25 * stretch.height), max(right, x + 0.25 * stretch.height)
        # A doubtful letter or sign stays in the number, where it competes with the digits that it might be.
        nearby = sum(other.probability for other in spikes[max(index - 1, 0) : index + 2] if other.character == LETTER)
        is_letter = spike.character == LETTER and (nearby > 1.7 or spike.probability > 0.98)
        is_sign = spike.character == SIGN and spike.probability > 0.7
        # A mark that hangs on a word belongs to it: "No. 5" is not 0.5.
        follows_word = bool(tokens) and tokens[-1].is_foreign and tokens[-1].character != SIGN
        hangs = follows_word and spike.character in MARKS and left - tokens[-1].right < WORD_SPACE * stretch.height
        casts_doubt = is_letter or (is_sign and spike.probability < 0.95)
        tokens.append(_Token(spike.character, x, left, right, is_letter or is_sign or hangs, casts_doubt))
    return tokens
