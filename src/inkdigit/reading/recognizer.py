"""Show a stretch of writing to the recogniser."""

from dataclasses import dataclass

import numpy as np

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.reading.bands import Band, cut_band
from inkdigit.reading.contract import ALPHABET
from inkdigit.reading.layout import Stretch
from inkdigit.reading.models import Model

# Each view is a margin above and below, in heights of the writing, and how much wider than life it is drawn.
# The first is enough where it leaves no doubt. Otherwise their disagreement is what shows the doubt.
VIEWS = ((0.13, 1.05), (0.05, 0.95), (0.22, 1.3))
BEYOND_DOUBT = 0.02
USUAL_PITCH = 0.6
EVEN = 0.7
ROOM_FOR_A_SIGN = 1.2


@dataclass(frozen=True)
class View:
    """Probabilities `[T, 1 + alphabet]` for frames spread evenly along the band."""

    band: Band
    frames: Floats
    contrast: float

    def x_of(self, frame: float) -> float:
        return self.band.left + frame * (self.band.right - self.band.left) / len(self.frames)

    def frame_at(self, x: float) -> int:
        share = (x - self.band.left) / (self.band.right - self.band.left)
        return round(min(max(share, 0), 1) * len(self.frames))

    def between(self, left: float, right: float) -> Floats:
        return self.frames[self.frame_at(left) : self.frame_at(right)]


def recognize(pixels: Gray, stretch: Stretch, model: Model) -> list[View]:
    views = [_view(pixels, stretch, model, *VIEWS[0])]
    if _doubt(views[0].frames) > BEYOND_DOUBT:
        views += [_view(pixels, stretch, model, *view) for view in VIEWS[1:]]
    return views


def _view(pixels: Gray, stretch: Stretch, model: Model, margin: float, widening: float) -> View:
    glyphs = stretch.glyphs
    sure = glyphs.boxes[glyphs.scores >= 0.6 * glyphs.scores.max()]
    top, bottom = sure[:, 1].min(), sure[:, 3].max()
    before, after = (min(ROOM_FOR_A_SIGN * stretch.height, max(room / 2, 0)) for room in stretch.room)
    margin *= bottom - top
    left, right = glyphs.boxes[:, 0].min() - before, glyphs.boxes[:, 2].max() + after
    band = Band(left, top - margin, right, bottom + margin, stretch.angle, widening * _evening(stretch, bottom - top))
    ink, contrast = cut_band(pixels, band, light_ink=float(np.average(glyphs.is_light, weights=glyphs.scores)) > 0.5)
    logits = model(ink[None])[0, :, 0].T.reshape(-1, 1 + len(ALPHABET))
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return View(band, odds / odds.sum(1, keepdims=True), contrast)


def _evening(stretch: Stretch, height: float) -> float:
    """The widening that brings sprawling or cramped writing towards the usual proportions."""
    glyphs = stretch.glyphs
    if len(glyphs) < 2:
        return 1
    pitch = min(
        float(np.median(np.diff(glyphs.centres[:, 0]))), 1.15 * float(np.median(glyphs.extents[:, 0])) + 0.1 * height
    )
    return float(np.clip((USUAL_PITCH * height / max(pitch, 1e-3)) ** EVEN, 0.55, 1.3))


def _doubt(frames: Floats) -> float:
    """The largest probability that a character gets where it is not the one said, there or in the next frame."""
    said = np.zeros(frames.shape, bool)
    said[np.arange(len(frames)), frames.argmax(1)] = True
    said[1:] |= said[:-1].copy()
    said[:-1] |= said[1:].copy()
    return float(np.where(said, 0, frames)[:, 1:].max())
