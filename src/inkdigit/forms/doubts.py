"""What a clerk would query in a field, however clear its digits are."""

from collections.abc import Mapping

import cv2
import numpy as np

from inkdigit.reading import contract
from inkdigit.reading.confidence import Verdict
from inkdigit.reading.crops import Crop, linear
from inkdigit.reading.page import SHOW_THROUGH
from inkdigit.reading.rules import Rule

GAP, FAINT, FAINTER = "a gap among its digits", "something faint is written", "much fainter than the other writing"
FAINTEST_MARK, GRAINS = 0.06, 4  # in a crop: what a mark must exceed, plus so many times the paper's grain
BOLD = 0.5  # the same: what is no faint mark
SMALLEST_MARK = 25  # pixels of a crop
_RIM = np.ones((7, 7), np.uint8)


def doubt_of(verdict: Verdict, rule: Rule) -> str | None:
    if not verdict.text:
        return FAINT if _has_faint_mark(verdict.view.crop) else None
    return GAP if _may_lack_a_digit(verdict, rule) else None


def fainter(verdicts: Mapping[str, Verdict]) -> list[str]:
    """The fields that may only show what is written on the back of the sheet."""
    darkness = {name: _darkness(verdict) for name, verdict in verdicts.items() if verdict.text}
    return [name for name, own in darkness.items() if own < SHOW_THROUGH * max(darkness.values())]


def _may_lack_a_digit(verdict: Verdict, rule: Rule) -> bool:
    """As where a cell of a comb is left empty, unless the rule leaves no room for one more."""
    text, boxes = verdict.text, verdict.view.boxes[verdict.frames]
    if len(text) <= 2 or not text.isdigit():
        return False
    gaps = boxes[1:, 0] - boxes[:-1, 2]
    place, is_wide = int(gaps.argmax()) + 1, gaps.max() - np.median(gaps) > np.median(boxes[:, 3] - boxes[:, 1])
    return bool(is_wide and not rule.objection(f"{text[:place]}0{text[place:]}"))


def _has_faint_mark(crop: Crop) -> bool:
    """Away from the box's edges, its print and any bold mark, such as a dash."""
    ink, is_boxed = crop.channels[contract.INK], crop.channels[contract.MASK] == contract.IN_BOX
    is_clear = is_boxed & (np.maximum(ink, crop.channels[contract.REFERENCE]) < BOLD)
    paper = ink[cv2.erode(is_clear.astype(np.uint8), _RIM) > 0]
    grain = np.quantile(paper, 3 / 4) if paper.size else 0
    return bool(np.count_nonzero(paper > FAINTEST_MARK + GRAINS * grain) > SMALLEST_MARK)


def _darkness(verdict: Verdict) -> float:
    """The share of the light that the usual character's darkest stroke takes."""
    crop = verdict.view.crop
    ink = crop.channels[[contract.INK, contract.COLOUR]].max(0)
    boxes = np.rint((verdict.view.boxes[verdict.frames] - crop.window[:2] * 2) * (crop.zoom * 2)).clip(0).astype(int)
    peaks = np.array([ink[top:bottom, left:right].max(initial=0) for left, top, right, bottom in boxes])
    return crop.strength * float(np.median(linear(peaks)))
