"""Read pen strokes as one number. They need no detector, since all their ink is writing.

The web export records `drawn_crop`, `corrected` and `spelled` into its graph, so that a browser reads alike.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats
from inkdigit.pictures.pen_strokes import Strokes, packed
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.rasterising import inked, sampled
from inkdigit.reading.confidence import HARD_TO_READ, OK_CONFIDENCE, Verdict, judge
from inkdigit.reading.contract import (
    ALPHABET,
    CLASS_OF,
    CROP_HEIGHT,
    FRAME_WIDTH,
    IN_RUN,
    INK,
    LETTER,
    MASK,
    SPACE,
    STACKED,
    STRUCK,
    WRITING_HEIGHT,
)
from inkdigit.reading.crops import SIDE_MARGIN, Crop
from inkdigit.reading.decoding import (
    CHARACTER_BONUS,
    CROSSED_OUT,
    LETTER_PRIOR,
    NUMBER,
    SEVERAL,
    TOUCHES_LETTERS,
    Candidate,
    decode,
)
from inkdigit.reading.page import Page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.recognition import View, view_of
from inkdigit.reading.regions import Region, bounds, rotation
from inkdigit.reading.reporting import report
from inkdigit.reading.results import Reading
from inkdigit.reading.rules import Rule
from inkdigit.reading.spotting import Found

COLUMNS = 192  # always, because the browser's runtime compiles anew for each size
WIDENING, NARROWEST = 1.25, 0.6  # a longer number is drawn narrower, and then smaller
PEN_REACH = 1.5  # pixels; a thin pen keeps a point apart from its neighbours
BOX_MARGINS = 6, 2  # pixels
LEAN = 0.15  # a mouse draws a 1 so upright that it would pass for ruling
UPRIGHT = 9  # pixels of ink in one column, which a stroke leaves only if it hardly leans
FLAWS = {STRUCK: CROSSED_OUT, STACKED: SEVERAL, LETTER: TOUCHES_LETTERS}  # the first that is said counts

_CLASSES = np.arange(1 + len(ALPHABET), dtype=np.int32)
_WITHOUT_SPACES = np.eye(len(_CLASSES), dtype=np.float32)[np.where(CLASS_OF[SPACE] == _CLASSES, 0, _CLASSES)]
_SLASH_TO_ONE = _WITHOUT_SPACES[CLASS_OF["1"]] - _WITHOUT_SPACES[CLASS_OF["/"]]
_STACKED_AT_FIRST = np.outer(
    np.arange(COLUMNS // FRAME_WIDTH) == 0, _WITHOUT_SPACES[CLASS_OF[STACKED]] - _WITHOUT_SPACES[0]
)
_PRIORS = np.array([1, *(LETTER_PRIOR if x == LETTER else CHARACTER_BONUS for x in ALPHABET)], np.float32)


class DrawnCrop(NamedTuple):
    channels: Floats
    corner: Floats  # x and y of the crop's top left, in the strokes' coordinates
    zoom: Floats


def drawn_crop(points: Floats) -> DrawnCrop:
    """The recogniser's input, for points as `packed` gives them."""
    places = points[:, :2] - (low := points[:, :2].min(0))
    size = places.max(0)
    fitting = np.reciprocal(np.maximum(size, 1e-6)) * np.array([COLUMNS - 2 * SIDE_MARGIN, WRITING_HEIGHT], np.float32)
    down = np.minimum(fitting[1:], fitting[:1] * (1 / NARROWEST))
    zoom = np.concatenate([np.minimum(down * WIDENING, fitting[:1]), down])
    start = np.array([SIDE_MARGIN, CROP_HEIGHT / 2], np.float32) - size * zoom * np.array([0, 0.5], np.float32)
    samples, spacing = sampled(places * zoom + start, points[:, 2])
    leaning = samples + (CROP_HEIGHT / 2 - samples[:, 1:]) * np.array([LEAN, 0], np.float32)
    ink = inked(leaning, spacing, CROP_HEIGHT, COLUMNS, PEN_REACH)
    in_rows = abs(np.arange(CROP_HEIGHT) + 0.5 - CROP_HEIGHT / 2) < WRITING_HEIGHT / 2 + BOX_MARGINS[1]
    columns = np.arange(COLUMNS, dtype=np.float32) - SIDE_MARGIN
    from_start = np.outer(in_rows, columns >= -BOX_MARGINS[0]) * np.float32(IN_RUN)
    mask = from_start * (columns + 1 < (size * zoom)[:1] + BOX_MARGINS[0]).astype(np.float32)
    nothing = np.zeros((1, CROP_HEIGHT, COLUMNS), np.float32)  # no colour, and no reference
    channels = np.concatenate([ink[None], nothing, mask[None], nothing])
    return DrawnCrop(channels, low - start * np.reciprocal(zoom), zoom)


def corrected(frames: Floats, channels: Floats) -> Floats:
    """A gap does not end the number, an upright stroke is no slash, and nothing is read beyond the box.

    Writing with a clear band across its middle is on two lines.
    """
    column = channels[INK].sum(0).reshape(-1, FRAME_WIDTH).max(1)[:, None]
    is_upright = np.less(UPRIGHT, np.maximum(column, np.maximum(*_neighbours(column)))).astype(np.float32)
    frames = frames + is_upright * frames[:, CLASS_OF["/"], None] * _SLASH_TO_ONE
    in_box = channels[MASK, CROP_HEIGHT // 2].reshape(-1, FRAME_WIDTH)[:, :1] * (1 / IN_RUN)
    is_inked = np.less(0, channels[INK].max(1)).astype(np.float32)
    upper, lower = ((CROP_HEIGHT + side * WRITING_HEIGHT // 2) // 2 for side in (-1, 1))
    has_two_lines = is_inked[:upper].max(0) * (1 - is_inked[upper:lower].min(0)) * is_inked[lower:].max(0)
    frames = (frames @ _WITHOUT_SPACES) * in_box + (1 - in_box) * _WITHOUT_SPACES[0]
    result: Floats = frames + has_two_lines * _STACKED_AT_FIRST
    return result


def spelled(frames: Floats) -> tuple[NDArray[np.int32], Floats]:
    """The class that each frame adds to the text, or 0; and about how likely that text is.

    That is the chance that each frame keeps to the likeliest path, or only moves one end of a character by a frame.
    """
    path = (frames * _PRIORS).argmax(1).astype(np.int32)
    chosen = np.equal(path[:, None], _CLASSES).astype(np.float32)
    is_blank, blank = chosen[:, 0], frames[:, 0]
    chosen_before, chosen_after = _neighbours(chosen)
    said_before, said_after = ((chosen * each).sum(1) for each in _neighbours(frames))
    spread = (frames * np.maximum(chosen_before, chosen_after))[:, 1:].sum(1)
    moved = blank * (1 - (1 - said_before) * (1 - said_after))
    kept = (frames * chosen).sum(1) + is_blank * spread + (1 - is_blank) * moved
    is_new = 1 - (chosen * chosen_before).sum(1)
    return path * is_new.astype(np.int32), np.minimum(kept.prod(0), 1)


def _neighbours(frames: Floats) -> tuple[Floats, Floats]:
    edge = np.zeros((1, frames.shape[1]), np.float32)
    return np.concatenate([edge, frames[:-1]]), np.concatenate([frames[1:], edge])


def read_drawing(strokes: Strokes, pipeline: Pipeline, rule: Rule) -> Reading:
    """The picture that the boxes refer to reaches from 0 to the largest x and y."""
    if not len(points := packed(strokes)):
        return Reading(None, 1, 0, 0, "", "empty", 1)
    channels, corner, zoom = drawn_crop(points)
    window = bounds(np.array([corner, corner + np.array([COLUMNS, CROP_HEIGHT]) / zoom]))
    box = bounds(points[:, :2].astype(float))
    width, height = (max(math.ceil(side), 1) for side in box[2:])
    picture = Picture(np.broadcast_to(np.uint8(255), (height, width)), width, height)
    view = view_of(picture.pixels, Region.along(box), box, Crop(channels, window), pipeline.recognizer)
    verdict = _judged(replace(view, frames=corrected(view.frames, channels)), pipeline, rule)
    found = [Found(view.region, verdict)] if verdict.text or verdict.reason in (CROSSED_OUT, SEVERAL) else []
    return report(Page(found, picture.pixels, rotation(0), [], []), picture, None, 1)


def _judged(view: View, pipeline: Pipeline, rule: Rule) -> Verdict:
    """The search only finds the runners-up, and a text for a rule that the likeliest path breaks."""
    labels, chance = spelled(view.frames)
    raw, confidence = "".join(ALPHABET[label - 1] for label in labels if label), float(chance)
    number = NUMBER.search("".join(character for character in raw if character not in FLAWS))
    text, flaw = number[0] if number else "", next((FLAWS[x] for x in FLAWS if x in raw), None)
    searched = judge(decode([view.frames], rule), view, None, rule, pipeline.calibration)
    if text and rule.objection(text):
        return searched
    others = [x for x in searched.candidates if x.text != text]
    own = Candidate(text, 1 - sum(x.probability for x in others), confidence, flaw, raw)
    reason = None if confidence >= OK_CONFIDENCE else HARD_TO_READ
    return replace(searched, text=text, confidence=confidence, reason=reason, candidates=[own, *others]).doubted(flaw)
