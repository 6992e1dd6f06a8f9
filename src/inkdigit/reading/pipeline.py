"""The one way from a region to a value: recognise, decode, judge."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from inkdigit.pictures.ink import Floats, Pixels
from inkdigit.reading import format1
from inkdigit.reading.confidence import OK_CONFIDENCE, UNFITTED, Verdict, judge
from inkdigit.reading.contract import LOGITS
from inkdigit.reading.ctc import best_text
from inkdigit.reading.decoding import CROSSED_OUT, WORDS, decode
from inkdigit.reading.models import SHIPPED, Model, Network, choose_models, model_file
from inkdigit.reading.recognition import View, augmented, frames_of, recognize, refocused
from inkdigit.reading.regions import Region, Sides
from inkdigit.reading.rules import Rule


@dataclass(frozen=True)
class Pipeline:
    """`digest` changes with the models."""

    detector: Network
    recognizer: Network
    calibration: Sequence[float] = UNFITTED
    digest: str = ""

    @classmethod
    def load(cls, runs: Sequence[str | os.PathLike[str]]) -> Self:
        files = choose_models(runs)
        detector, recognizer = Model(files["find"], "find"), Model(files["read"], "read")
        calibration = json.loads(
            recognizer.metadata.get("calibration") or _shipped("read").metadata.get("calibration", "[]")
        )
        return cls(
            _converted(detector),
            _converted(recognizer),
            calibration or UNFITTED,
            f"{detector.checksum:08x}{recognizer.checksum:08x}",
        )

    def read(
        self, page: Pixels, region: Region, rule: Rule, focus: Sides | None = None, is_number: bool = False
    ) -> Verdict:
        """Whether a detector, a form or a table supplied the region.

        `focus` is where to look first. With `is_number`, the verdict is never blank if a number is a candidate.
        """
        first = self.judged(recognize(page, region, self.recognizer, focus), rule, None, is_number)
        return self.settled(first, rule, None, is_number)

    def judged(self, view: View, rule: Rule, score: float | None, is_number: bool) -> Verdict:
        """`score` is the detector's."""
        return self._judge([refocused(view, self.recognizer)], rule, score, is_number)

    def settled(self, verdict: Verdict, rule: Rule, score: float | None, is_number: bool) -> Verdict:
        """With test-time augmentation, if it is in doubt."""
        view, best = verdict.view, verdict.candidates[0]
        if (1 - view.is_number if best.flaw == WORDS else best.likelihood) > OK_CONFIDENCE:
            return verdict
        return self._judge([view, *augmented(view, self.recognizer)], rule, score, is_number)

    def _judge(self, views: list[View], rule: Rule, score: float | None, is_number: bool) -> Verdict:
        candidates = decode([view.frames for view in views], rule)
        if is_number:
            candidates.sort(key=lambda candidate: not (candidate.text or candidate.flaw == CROSSED_OUT))
        return judge(candidates, views[0], score, rule, self.calibration)

    def watched(self, seen: list[tuple[Floats, str]]) -> Self:
        """The same, but it adds each crop that the recogniser gets to `seen`, with what that said."""

        def recognizer(channels: Floats) -> Floats:
            outputs = self.recognizer(channels)
            seen.append((channels, best_text(frames_of(outputs)[:, LOGITS])))
            return outputs

        return replace(self, recognizer=recognizer)


def _shipped(task: str) -> Model:
    return Model(model_file(SHIPPED, task), task)


def _converted(model: Model) -> Network:
    if model.metadata["format"] != "1":
        return model
    task = model.metadata["task"]
    return (format1.recognizer if task == "read" else format1.detector)(model, _shipped(task))
