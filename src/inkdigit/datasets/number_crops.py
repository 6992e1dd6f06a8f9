"""One of a user's numbers, cut out of its page so that the page need not be kept."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray, Pixels, shrunk
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import load_page
from inkdigit.reading.confidence import Verdict
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.regions import Affine, Reference, Region, Sides, apply, bounds, corners_of, rotation
from inkdigit.reading.rules import Rule

HEIGHT = 36  # pixels of its writing
MARGIN = 0.8  # in those heights, around its box
LONGEST_SIDE = 1200


@dataclass(frozen=True)
class NumberCrop:
    """Upright and dark on light. `box` is its region, and `before` is what the reader made of it."""

    pixels: Pixels
    reference: Gray | None
    box: Sides
    writing: Sides
    is_fixed: bool
    before: str
    text: str = ""

    @classmethod
    def cut(cls, page: Pixels, region: Region, pipeline: Pipeline) -> Self:
        verdict = pipeline.read(page, region, Rule())
        writing = verdict.box or region.box
        rim = MARGIN * (writing[3] - writing[1])
        left, top, right, bottom = np.add(bounds(np.array([region.box, writing])), (-rim, -rim, rim, rim)).tolist()
        zoom = min(HEIGHT / (writing[3] - writing[1]), LONGEST_SIDE / max(right - left, bottom - top))
        to_patch = np.array([[zoom, 0, -zoom * left], [0, zoom, -zoom * top]])
        size = round(zoom * (right - left)), round(zoom * (bottom - top))
        pixels = _resampled(page, region.to_page, to_patch, size)
        reference = _resampled(copy.pixels, copy.to_page, to_patch, size) if (copy := region.reference) else None
        box, writing = (bounds(apply(to_patch, corners_of(sides))) for sides in (region.box, writing))
        return cls(255 - pixels if region.is_light else pixels, reference, box, writing, region.is_fixed, verdict.text)

    def labelled(self, text: str) -> Self:
        return replace(self, text=text)

    def read(self, pipeline: Pipeline) -> Verdict:
        reference = None if self.reference is None else Reference(self.reference, rotation(0))
        return pipeline.read(self.pixels, Region(self.box, rotation(0), self.is_fixed, reference=reference), Rule())


def _resampled(page: Pixels, to_page: Affine, to_patch: Affine, size: tuple[int, int]) -> Pixels:
    """What lies off the page is paper."""
    small = shrunk(page, float(to_patch[0, 0] / np.linalg.norm(to_page[:, 0])))
    from_patch = to_page @ np.linalg.inv(np.vstack([to_patch, (0, 0, 1)])) * len(small) / len(page)
    from_patch[:, 2] = apply(from_patch, np.full(2, 0.5)) - 0.5
    paper = np.median(small[::4, ::4], axis=(0, 1)).reshape(-1).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(small, from_patch, size, flags=flags, borderValue=paper), np.uint8)


def load_picture(path: Path, page: int, place: str) -> Picture:
    try:
        return load_page(path, page - 1, "RGB")
    except InkdigitError as error:
        raise InkdigitError(f"{place}: {path}: {error}") from None
