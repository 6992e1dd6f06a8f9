"""From detections, which may be false, in pieces or on top of one another, to the numbers of a page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inkdigit.pictures.ink import Mask, Pixels
from inkdigit.reading.confidence import Verdict, logit
from inkdigit.reading.detection import SAME_PLACE, SAME_SIZE, Detection, rank
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.regions import Points, Region, apply, areas, bounds, boxes_around, inverse, overlaps
from inkdigit.reading.rules import Rule

MAYBE_NUMBER = 0.1  # the score from which words are shown to the recogniser too
NUMBER_ODDS = 2.0  # in log odds, of both networks together
PIECE_OVERLAP = 0.3  # in heights


@dataclass(frozen=True)
class Found:
    region: Region
    verdict: Verdict
    score: float = 1  # the detector's

    @property
    def corners(self) -> Points:
        return self.region.corners(self.verdict.box)

    @property
    def merit(self) -> float:
        """A crossing-out counts for less, since a whole table can look like one from afar."""
        chance = self.verdict.candidates[0].probability
        return float(self.score * (chance ** (1 / (len(self.verdict.text) + 1)) if self.verdict.text else chance / 2))


def spot_numbers(page: Pixels, detected: Sequence[Detection], pipeline: Pipeline, rule: Rule) -> list[Found]:
    """Where detections overlap, as a block of writing or the loop of a large 6 does, the better reading stays."""
    words = [x for x in detected if not x.is_number]
    word_boxes, word_scores = boxes_around([x.region.corners() for x in words]), np.array([x.score for x in words])
    maybe = [x for x in detected if x.number_score > MAYBE_NUMBER]
    boxes = boxes_around([x.region.corners() for x in maybe])
    kept, kept_boxes, merits = list[Found](), np.zeros((0, 4)), np.zeros(0)
    for index in np.argsort(-rank(np.array([x.number_score for x in maybe]), boxes)).tolist():
        region, score, box = maybe[index].region, maybe[index].number_score, boxes[index]
        if (merits[_are_rivals(kept_boxes, box) & ~_are_pieces(kept_boxes, box)] > rank(score, box)).any():
            continue
        found = Found(region, pipeline.read(page, region, rule, score, is_number=True), score)
        is_within = (overlaps(word_boxes, box) > SAME_PLACE * areas(box)) & (areas(word_boxes) > 2 * areas(box))
        if logit(found.verdict.is_number) + logit(score) - logit(word_scores[is_within].max(initial=0.5)) < NUMBER_ODDS:
            continue
        is_piece = np.zeros(len(kept), bool)
        while (more := _are_pieces(kept_boxes, np.array(bounds(found.corners))) & ~is_piece).any():
            is_piece |= more
            parts = [found, *(each for each, own in zip(kept, more, strict=True) if own)]
            region, score = spanning(parts), max(each.score for each in parts)
            found = Found(region, pipeline.read(page, region, rule, score, is_number=True), score)
        box = np.array(bounds(found.corners))
        is_rival, merit = _are_rivals(kept_boxes, box), rank(found.merit, box)
        if not (merits[is_rival & ~is_piece] >= merit).any():
            stays = ~(is_rival | is_piece)
            kept = [*(each for each, own in zip(kept, stays, strict=True) if own), found]
            kept_boxes, merits = np.vstack([kept_boxes[stays], box]), np.append(merits[stays], merit)
    return [found for found in kept if found.verdict.text or found.verdict.reason]


def spanning(parts: Sequence[Found]) -> Region:
    """One region over all of them, along the first."""
    region = parts[0].region
    return replace(region, box=bounds(apply(inverse(region.to_page), np.array([part.corners for part in parts]))))


def _are_rivals(boxes: Points, box: Points) -> Mask:
    return np.asarray(overlaps(boxes, box) > SAME_PLACE * np.minimum(areas(boxes), areas(box)))


def _are_pieces(boxes: Points, box: Points) -> Mask:
    """Of one run with it: as high, reaching well into it, and each going on beyond the other."""
    shared = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    sizes, size = boxes[:, 2:] - boxes[:, :2], box[2:] - box[:2]
    higher, narrower = np.maximum(sizes[:, 1], size[1]), np.minimum(sizes[:, 0], size[0])
    reach = PIECE_OVERLAP * higher
    return np.asarray((shared[:, 1] > higher / SAME_SIZE) & (shared[:, 0] > reach) & (narrower - shared[:, 0] > reach))
