"""Real running handwriting, from zips of labelled pictures: whole numbers, the digits cut out of them, and words."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inkdigit.pictures.ink import Floats, Gray, relative_darkness
from inkdigit.reading.regions import Sides

NUMBER = re.compile(r"\(?(?P<label>[0-9]+([.,/-][0-9]+)*)[).,-]*")


@dataclass(frozen=True)
class Sample:
    """A gray picture of one number, or of a line of words. Its `label` is empty for words."""

    pixels: Gray
    text: str
    label: str
    writer: str

    @cached_property
    def _strokes(self) -> tuple[Floats, np.ndarray, np.ndarray]:
        """Ink without the ruling, each pixel's connected part, and each part's left, top, width, height and area."""
        ink = relative_darkness(self.pixels, 13)
        ink = np.maximum(ink - np.median(ink) - 0.02, 0)
        height, width = ink.shape
        rules = [((3, 1), (1, min(width * 19 // 20, height) | 1))]
        rules += [((1, 3), (height * 9 // 10 | 1, 1))] * bool(self.label)
        for slack, line in rules:
            leaning = cv2.dilate(ink, np.ones(slack, np.uint8))
            rule = cv2.morphologyEx(leaning, cv2.MORPH_OPEN, np.ones(line, np.uint8), borderValue=(0,))
            # A stroke that crosses the rule stays whole.
            bridged = cv2.morphologyEx(
                np.where(rule > 0.05, 0, ink), cv2.MORPH_CLOSE, np.ones([4 * x - 3 for x in slack], np.uint8)
            )
            ink = np.maximum(ink - rule, np.minimum(bridged, ink))
        ink = np.minimum(ink / max(np.percentile(ink[ink > 0.3 * ink.max()], 90) if ink.any() else 0, 0.05), 1)
        _, parts, facts, _ = cv2.connectedComponentsWithStats((ink > 0.22).astype(np.uint8))
        return ink.astype(np.float32), parts, facts

    @cached_property
    def _tall_parts(self) -> list[int]:
        """From left to right: those that are as large as a character, and no remnant of a rule or another row."""
        ink, _, facts = self._strokes
        lefts, tops, widths, heights, areas = facts.T
        middles = (tops + heights / 2) / len(ink)
        is_at_edge = (
            (np.minimum(lefts, tops) < 3) | (lefts + widths > ink.shape[1] - 3) | (tops + heights > len(ink) - 3)
        )
        is_rule = (widths < 0.17 * heights) & is_at_edge
        is_own = (np.arange(len(facts)) > 0) & (np.abs(middles - 0.5) < 0.33) & ~is_rule & (areas > 8)
        is_tall = is_own & (heights > 0.36 * heights[is_own].max(initial=0)) & (heights > 5)
        return sorted(np.flatnonzero(is_tall).tolist(), key=lambda part: lefts[part] + widths[part] / 2)

    @cached_property
    def box(self) -> Sides | None:
        """Around the writing, unless that could not be found."""
        if not self._tall_parts:
            return None
        lefts, tops, widths, heights, _ = self._strokes[2][self._tall_parts].T.tolist()
        left, top = min(lefts), min(tops)
        right, bottom = (max(map(sum, zip(*pair, strict=True))) for pair in ((lefts, widths), (tops, heights)))
        pitch = (right - left) / (bottom - top) / max(len(self.label), 1)
        return (left, top, right, bottom) if bottom - top >= 11 and (0.22 < pitch < 1.5 or not self.label) else None

    def ink(self) -> tuple[Floats, int, int]:
        """The writing alone, with the top and the height of its box there."""
        assert self.box
        left, top, right, bottom = map(int, self.box)
        rim = (bottom - top) // 4
        start = max(top - rim, 0)
        return self._strokes[0][start : bottom + rim, max(left - rim, 0) : right + rim], top - start, bottom - top

    def digits(self) -> Iterator[tuple[str, Floats]]:
        """The ink of each digit, where they stand apart so that there is no doubt about which is which."""
        ink, parts, facts = self._strokes
        digits = re.sub(r"\D", "", self.label)
        if not self.box or len(self._tall_parts) != len(digits) or re.search("[(),/]", self.text):
            return
        lefts, _, widths, heights, areas = facts[self._tall_parts].T
        left, top, right, bottom = map(int, self.box)
        leftovers = np.count_nonzero(parts[top:bottom, left:right]) - areas.sum()
        overlaps = (lefts + widths)[:-1] - lefts[1:] > 0.5 * np.minimum(widths[:-1], widths[1:])
        is_clear = leftovers < (0.06 + 0.06 * ("." in self.text)) * areas.sum() and not overlaps.any()
        narrowest = np.array([0.28 * (digit != "1") for digit in digits])
        is_shapely = ((narrowest * heights < widths) & (widths < 1.2 * heights)).all()
        if is_clear and is_shapely and heights.min() > max(0.45 * heights.max(), 10) and len(ink) >= 40:
            for digit, part in zip(digits, self._tall_parts, strict=True):
                x, y, width, height, _ = facts[part]
                own = ink * cv2.dilate((parts == part).astype(np.uint8), np.ones((3, 3), np.uint8))
                yield digit, own[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1].copy()

    @cached_property
    def word_gaps(self) -> list[int]:
        """The columns at which a line of words can be cut."""
        inked = np.flatnonzero((self._strokes[0] > 0.3).sum(0) > 1)
        gaps = np.flatnonzero(np.diff(inked) > len(self.pixels) // 6)
        return [0, *((inked[gaps] + inked[gaps + 1]) // 2).tolist(), self.pixels.shape[1]]

    def words(self, left: int, right: int) -> tuple[Floats, int, int] | None:
        """The ink between two columns of a line, with its height and top. None if there is little."""
        ink = self._strokes[0][:, left:right]
        rows = np.flatnonzero((ink > 0.3).sum(1) > 1)
        if len(rows) < len(ink) / 4 or (ink > 0.3).any(0).sum() < len(ink) / 2:
            return None
        return ink, int(rows[-1] - rows[0]), int(rows[0])


def load_samples(path: Path) -> list[Sample]:
    """The plain numbers, and the lines that hold no digit, of a zip whose labels.csv has `path`, `text`, `writer`."""
    samples = []
    with zipfile.ZipFile(path) as archive:
        for row in csv.DictReader(io.StringIO(archive.read("labels.csv").decode("utf-8-sig"))):
            number = NUMBER.fullmatch(text := row["text"])
            if number or (len(text) > 5 and not re.search("[0-9<>]", text)):
                pixels = np.asarray(Image.open(archive.open(row["path"])).convert("L"))
                label = number["label"] if number else ""
                samples.append(Sample(pixels, text, label, row.get("writer") or row["path"]))
    return samples
