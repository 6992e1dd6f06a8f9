"""Tell a page of this form from another with the same layout, by its printed words and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from inkdigit.forms.alignment import PATCH, Alignment, Sketch
from inkdigit.pictures.ink import Floats, Gray, Pixels
from inkdigit.reading.confidence import OK_CONFIDENCE
from inkdigit.reading.detection import SAME_PLACE, Detection, detections, search
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.regions import Points, Reference, Region, Sides, areas, fitted_affine, overlaps
from inkdigit.reading.rules import Rule
from inkdigit.reading.spotting import GOOD_MERIT

UNLIKE = 0.75  # a run's lowest correlation, over that of the page's usual run, from which it is looked into
OTHER_WORD = 0.55  # the same for its mean, from which it is another word
SAME_WEIGHT = 1.5  # the ratio of ink up to which a word has been replaced, and is not written over or hidden
MOST_COMPARED = 10
LABEL_REACH = 2  # how far above its field a label may stand, in heights of that


@dataclass(frozen=True)
class Changes:
    """How many printed runs differ from the reference's, and how many of those are a field's label."""

    runs: int = 0
    labels: int = 0


class Print:
    def __init__(self, reference: Gray, sketch: Sketch, boxes: Sequence[Sides], pipeline: Pipeline) -> None:
        self._reference, self._pipeline, self._ink = reference, pipeline, sketch.ink.astype(np.float32)
        fields = np.array(boxes).reshape(-1, 4)
        self._runs, places = list[Detection](), np.zeros((0, 4))
        for run in sorted(detections(search(reference, pipeline.detector)), key=lambda run: -run.length):
            is_part = (overlaps(places, run.box) > SAME_PLACE * areas(run.box)).any()
            if run.score > GOOD_MERIT and not is_part and not overlaps(fields, run.box).any():
                self._runs, places = [*self._runs, run], np.vstack([places, run.box])
        self._labels = {index for box in fields for index in _labels_of(box, places)}
        self._places = np.rint(places * np.tile(sketch.zoom, 2)).clip(0).astype(int).tolist()
        self._printed = cache(self._read_reference)

    def changes(self, page: Pixels, alignment: Alignment) -> Changes:
        padded = np.pad(alignment.flattened, PATCH).astype(np.float32)
        compared = [self._compared(place, padded) for place in self._places]
        if not compared:
            return Changes()
        lowest, mean, weight = np.array(compared).T
        usual = max(float(np.median(lowest)), 0)
        is_suspect = (lowest < UNLIKE * usual) & (np.abs(np.log(weight)) < np.log(SAME_WEIGHT))
        suspects = sorted(np.flatnonzero(is_suspect).tolist(), key=lambda index: index not in self._labels)
        is_other_word = mean < OTHER_WORD * np.median(mean)
        changed = []
        for index in suspects[:MOST_COMPARED]:
            if (ours := self._printed(index)) is None or not (ours or is_other_word[index]):
                continue
            region = self._runs[index].region
            theirs = self._typeset(
                page, Region(region.box, fitted_affine(region.box, alignment.to_page(region.corners())))
            )
            changed += [index] * (theirs is not None and (theirs != ours or not ours))
        if len(changed) == 1 and not self._printed(changed[0]):  # one word alone is more often a fold or a smudge
            return Changes()
        return Changes(len(changed), len(self._labels.intersection(changed)))

    def _compared(self, place: list[int], padded: Floats) -> tuple[float, float, float]:
        """The lowest and the mean correlation along a run, at its best shift; and the ratio of their ink."""
        left, top, right, bottom = place
        ours = self._ink[top:bottom, left:right]
        if min(ours.shape) <= 2:
            return 1, 1, 1
        around = padded[top : top + len(ours) + 2 * PATCH, left : left + ours.shape[1] + 2 * PATCH]
        _, whole, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, ours, cv2.TM_CCOEFF_NORMED))
        theirs = around[y : y + len(ours), x : x + ours.shape[1]]
        a, b = ours - ours.mean(), theirs - theirs.mean()
        character = np.ones(min(ours.shape), np.float32)
        ab, aa, bb = (np.convolve(x.sum(0), character, "valid") for x in (a * b, a * a, b * b))
        return float((ab / np.sqrt(aa * bb + 1)).min()), whole, float((theirs.sum() + 1) / (ours.sum() + 1))

    def _read_reference(self, index: int) -> str | None:
        return self._typeset(self._reference, self._runs[index].region)

    def _typeset(self, page: Pixels, region: Region) -> str | None:
        """A printed run's number, or nothing for words. None if it is handwritten or unclear.

        The recogniser passes over a run of print that a reference shows too, but never over handwriting.
        """
        compared = replace(region, reference=Reference(page, region.to_page))
        left_over, read = (self._pipeline.read(page, x, Rule()).candidates for x in (compared, region))
        is_clear = sum(candidate.probability for candidate in read if candidate.text == read[0].text) > OK_CONFIDENCE
        return read[0].text if is_clear and read[0].labels and not left_over[0].labels else None


def _labels_of(field: Points, places: Points) -> list[int]:
    """The runs just above a field, and those before it in its row."""
    left, top, right, bottom = field
    x, y = ((places[:, :2] + places[:, 2:]) / 2).T
    is_above = (left < x) & (x < right) & (top - LABEL_REACH * (bottom - top) < y) & (y < top)
    return list(np.flatnonzero(is_above | ((top < y) & (y < bottom) & (x < left))).tolist())
