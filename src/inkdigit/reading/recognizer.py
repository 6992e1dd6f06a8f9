"""Show a stretch of writing to the recogniser."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.reading.bands import Band, cut_band
from inkdigit.reading.contract import ALPHABET, COLUMN_OF, SPACE
from inkdigit.reading.ctc import NEGLIGIBLE
from inkdigit.reading.layout import Stretch
from inkdigit.reading.models import Model


class Look(NamedTuple):
    """One way to show the writing."""

    margin: float  # above and below, in heights of the writing
    widening: float
    lean: float  # added slant to the right
    sharpening: float  # a power of the ink, which thins blurred strokes and fades patterned paper


# The first is enough where it leaves no doubt. Otherwise the others vote too, and their disagreement shows the doubt.
LOOKS = (Look(0.13, 1.05, 0, 1), Look(0.12, 0.92, 0.2, 1.4), Look(0.22, 1.25, 0.1, 1.6), Look(0.1, 1.1, -0.1, 1))
TEMPERATURE = 1.3  # real writing deserves less certainty than the made-up kind
BEYOND_DOUBT = 0.02
USUAL_PITCH, EVENING = 0.6, 0.7  # in heights; and how far towards that a view goes
ROOM_FOR_A_MINUS = 1.2


@dataclass(frozen=True)
class View:
    """Probabilities `[T, 1 + alphabet]` for frames spread evenly along the band. Those of a space are kept apart."""

    band: Band
    frames: Floats
    spaces: Floats

    def x_of(self, frame: float) -> float:
        return self.band.left + frame * (self.band.right - self.band.left) / len(self.frames)

    def frame_at(self, x: float) -> int:
        share = (x - self.band.left) / (self.band.right - self.band.left)
        return round(min(max(share, 0), 1) * len(self.frames))

    def between(self, left: float, right: float) -> Floats:
        frames = self.frames[self.frame_at(left) : self.frame_at(right)]
        softened = np.where(frames > NEGLIGIBLE, frames ** (1 / TEMPERATURE), frames)
        return np.asarray(softened / softened.sum(1, keepdims=True), np.float32)


def recognize(pixels: Gray, stretch: Stretch, model: Model) -> list[View]:
    views = [_view(pixels, stretch, model, LOOKS[0])]
    if _doubt(views[0].frames) > BEYOND_DOUBT:
        views += [_view(pixels, stretch, model, look) for look in LOOKS[1:]]
    return views


def shown(pixels: Gray, stretch: Stretch, look: Look) -> tuple[Band, Floats]:
    """The part of the picture that the recogniser gets, and its ink."""
    glyphs = stretch.glyphs
    sure = glyphs.boxes[glyphs.scores >= 0.6 * glyphs.scores.max()]
    top, bottom = sure[:, 1].min(), sure[:, 3].max()
    before, after = (min(ROOM_FOR_A_MINUS * stretch.height, max(room / 2, 0)) for room in stretch.room)
    margin = look.margin * (bottom - top)
    left, right = glyphs.boxes[:, 0].min() - before, glyphs.boxes[:, 2].max() + after
    band = Band(
        left, top - margin, right, bottom + margin, stretch.angle, look.widening * _evening(stretch, bottom - top)
    )
    ink = cut_band(pixels, band, light_ink=float(np.average(glyphs.is_light, weights=glyphs.scores)) > 0.5)
    if look.lean:
        shear = np.array([[1, -look.lean, look.lean * len(ink) / 2], [0, 1, 0]], np.float32)
        ink = np.clip(cv2.warpAffine(ink, shear, ink.shape[::-1], flags=cv2.INTER_CUBIC), 0, 1, dtype=np.float32)
    return band, ink**look.sharpening


def _view(pixels: Gray, stretch: Stretch, model: Model, look: Look) -> View:
    band, ink = shown(pixels, stretch, look)
    logits = model(ink[None])[0, :, 0].T.reshape(-1, 1 + len(ALPHABET))
    odds = np.exp(logits - logits.max(1, keepdims=True))
    frames, space = odds / odds.sum(1, keepdims=True), COLUMN_OF[SPACE]
    spaces = frames[:, space].copy()
    frames[:, 0], frames[:, space] = frames[:, 0] + spaces, 0
    return View(band, _without_stutter(frames), spaces)


def _without_stutter(frames: Floats) -> Floats:
    """Only two 1s can stand a single frame apart. Any other digit said twice so soon was said once."""
    wide = [COLUMN_OF[digit] for digit in "023456789"]
    bridged = np.minimum(frames[:-2, wide], frames[2:, wide]) * frames[1:-1, :1]
    frames[1:-1, wide] += bridged
    frames[1:-1, 0] -= bridged.sum(1)
    return frames


def _evening(stretch: Stretch, height: float) -> float:
    """The widening that brings sprawling or cramped writing towards the usual proportions."""
    glyphs = stretch.glyphs
    if len(glyphs) < 2:
        return 1
    pitch = min(
        float(np.median(np.diff(glyphs.centres[:, 0]))), 1.15 * float(np.median(glyphs.extents[:, 0])) + 0.1 * height
    )
    return float(np.clip((USUAL_PITCH * height / max(pitch, 1e-3)) ** EVENING, 0.55, 1.3))


def _doubt(frames: Floats) -> float:
    """The largest probability that a character gets where it is not the one said, there or in the next frame."""
    said = np.zeros(frames.shape, bool)
    said[np.arange(len(frames)), frames.argmax(1)] = True
    said[1:] |= said[:-1].copy()
    said[:-1] |= said[1:].copy()
    return float(np.where(said, 0, frames)[:, 1:].max())
