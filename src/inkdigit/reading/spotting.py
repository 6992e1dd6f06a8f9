"""From detections, which may be false, in pieces or on top of one another, to the numbers of a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from inkdigit.pictures.ink import Mask, Pixels
from inkdigit.reading.confidence import Verdict, logit
from inkdigit.reading.detection import LEAST_SCORE, SAME_PLACE, Detection
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.recognition import recognize
from inkdigit.reading.regions import Points, Region, apply, areas, bounds, inverse, overlaps
from inkdigit.reading.rules import Rule

NUMBER_ODDS = 2.5  # in log odds, of both networks together
DETECTOR_WEIGHT = 3  # beside the recogniser, which is too sure of things that it has never seen
CLUTTER_WEIGHT = 40
GOOD_MERIT = 0.85  # from which the detections that a reading covers are not read
SAME_SIZE = 1.6  # a ratio of heights
RUN_COST = 0.3  # in characters, so that a whole is worth more than its parts
PIECE_OVERLAP = 0.3  # in heights
DASH = "the minus may be a dash"


@dataclass(frozen=True)
class Found:
    region: Region
    verdict: Verdict
    score: float = 1  # the detector's

    def doubted(self, reason: str | None) -> Self:
        return replace(self, verdict=self.verdict.doubted(reason)) if reason else self

    @cached_property
    def corners(self) -> Points:
        return self.region.corners(self.verdict.box)

    @cached_property
    def box(self) -> Points:
        return np.array(bounds(self.corners))

    @cached_property
    def merit(self) -> float:
        """A crossing-out counts for less, since a whole table can look like one from afar."""
        chance = self.verdict.candidates[0].probability
        return float(self.score * (chance ** (1 / (len(self.verdict.text) + 1)) if self.verdict.text else chance / 2))

    @property
    def worth(self) -> float:
        """How much of the page's writing it explains."""
        return (max(len(self.verdict.text.replace(" ", "")), 1) - RUN_COST) * self.merit**2


def spot_numbers(page: Pixels, detected: Sequence[Detection], pipeline: Pipeline, rule: Rule) -> list[Found]:
    settled = (
        replace(found, verdict=pipeline.settled(found.verdict, rule, found.score, is_number=True))
        for found in first_readings(page, detected, pipeline, rule)
    )
    return [
        found.doubted(DASH if _may_be_dash(found, detected) else None)
        for found in settled
        if found.verdict.text or found.verdict.reason
    ]


def _may_be_dash(found: Found, detected: Sequence[Detection]) -> bool:
    """Its minus stands about as near to a word as to its digits."""
    verdict, (_, top, _, bottom) = found.verdict, found.region.box
    if not verdict.text.startswith("-"):
        return False
    (start, _, end, _), (digit, *_) = verdict.view.boxes[verdict.frames[:2]].tolist()
    before = np.array(bounds(found.region.corners((start - 2 * (digit - end), top, start, bottom))))
    words = np.reshape([x.box for x in detected if not x.is_number and x.box[0] < before[0]], (-1, 4))
    return bool(overlaps(words, before).any())


def first_readings(
    page: Pixels, detected: Sequence[Detection], pipeline: Pipeline, rule: Rule, at_most: int | None = None
) -> list[Found]:
    """Of the longest detections, if only so many are wanted."""
    candidates = [*_candidates(page, detected, pipeline, rule, at_most)]
    return [
        parts[0] if len(parts) == 1 else _joined(page, parts, pipeline, rule) for parts in _runs(_chosen(candidates))
    ]


def _candidates(
    page: Pixels, detected: Sequence[Detection], pipeline: Pipeline, rule: Rule, at_most: int | None
) -> Iterator[Found]:
    """The readings that both networks take for numbers."""
    words = [x for x in detected if not x.is_number]
    word_boxes, word_scores = np.reshape([x.box for x in words], (-1, 4)), np.array([x.score for x in words])
    word_areas, good = areas(word_boxes), np.zeros((0, 4))
    maybe = sorted((x for x in detected if x.number_score > LEAST_SCORE), key=lambda x: -x.number_score * x.length)
    for each in maybe[:at_most]:
        score, area = each.number_score, areas(each.box)
        is_alike = good[:, 3] - good[:, 1] < SAME_SIZE**2 * (each.box[3] - each.box[1])
        if (is_alike & (overlaps(good, each.box) > SAME_PLACE * area)).any():
            continue
        is_within = (overlaps(word_boxes, each.box) > SAME_PLACE * area) & (word_areas > 2 * area)
        odds = DETECTOR_WEIGHT * logit(score) - logit(word_scores[is_within].max(initial=1 / 2))
        if odds + logit((view := recognize(page, each.region, pipeline.recognizer)).is_number) < 0:
            continue  # and spare a second look
        found = Found(each.region, pipeline.judged(view, rule, score, is_number=True), score)
        if odds + number_odds(found.verdict) >= NUMBER_ODDS:
            good = np.vstack([good, found.box]) if found.merit > GOOD_MERIT else good
            yield found


def number_odds(verdict: Verdict) -> float:
    """In log odds. Part of a photo can look like a digit, but it is hard to read and does not stand on paper."""
    doubt = 1 - verdict.candidates[0].probability
    return logit(verdict.view.is_number) - CLUTTER_WEIGHT * doubt * verdict.view.crop.clutter


def _chosen(candidates: list[Found]) -> list[Found]:
    """Those that explain most without lying on one another, as a run and its digits do, or a large 6 and its loop."""
    if len(candidates) < 2:
        return candidates
    boxes, worths = np.array([x.box for x in candidates]), np.array([x.worth for x in candidates])
    sizes, is_chosen = areas(boxes), np.zeros(len(boxes), bool)
    rivals = [np.flatnonzero(overlaps(boxes, box) > SAME_PLACE * np.minimum(sizes, areas(box))) for box in boxes]
    is_settled = False
    while not is_settled:  # from the best read on, each takes the place of rivals that together are worth less
        is_settled = True
        for index in sorted(range(len(boxes)), key=lambda index: -candidates[index].merit):
            if worths[index] > worths[rivals[index]] @ is_chosen[rivals[index]] and not is_chosen[index]:
                is_chosen[rivals[index]], is_chosen[index], is_settled = False, True, False
    return [*compress(candidates, is_chosen)]


def _runs(numbers: list[Found]) -> list[list[Found]]:
    """With the pieces of each together."""
    boxes, runs = np.reshape([found.box for found in numbers], (-1, 4)), np.arange(len(numbers))
    for index, box in enumerate(boxes[1:], 1):
        if (is_piece := _are_pieces(boxes[:index], box)).any():
            runs[np.isin(runs, runs[:index][is_piece])] = index
    return [[*compress(numbers, runs == run)] for run in np.unique(runs)]


def _joined(page: Pixels, parts: list[Found], pipeline: Pipeline, rule: Rule) -> Found:
    region, score = spanning(parts), max(part.score for part in parts)
    view = recognize(page, region, pipeline.recognizer)
    return Found(region, pipeline.judged(view, rule, score, is_number=True), score)


def spanning(parts: Sequence[Found]) -> Region:
    """One region over all of them, along the first."""
    region = parts[0].region
    return replace(region, box=bounds(apply(inverse(region.to_page), np.array([part.corners for part in parts]))))


def _are_pieces(boxes: Points, box: Points) -> Mask:
    """Of one run with it: as high, reaching well into it, and each going on beyond the other."""
    shared = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    sizes, size = boxes[:, 2:] - boxes[:, :2], box[2:] - box[:2]
    higher, narrower = np.maximum(sizes[:, 1], size[1]), np.minimum(sizes[:, 0], size[0])
    reach = PIECE_OVERLAP * higher
    return np.asarray((shared[:, 1] > higher / SAME_SIZE) & (shared[:, 0] > reach) & (narrower - shared[:, 0] > reach))
