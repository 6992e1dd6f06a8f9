"""Show a region to the recogniser: as it is, drawn to the size of its writing, or with test-time augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkdigit.pictures.ink import Floats, Pixels
from inkdigit.reading import contract
from inkdigit.reading.contract import CLASS_OF, CROP_HEIGHT, FRAME_VALUES, FRAME_WIDTH, MARKS, SPACE, WRITING_HEIGHT
from inkdigit.reading.crops import Crop, crop
from inkdigit.reading.ctc import best_path
from inkdigit.reading.models import Network
from inkdigit.reading.regions import Region, Sides

MOST_REFOCUSINGS = 2
OFF_FOCUS = 0.25  # in heights of the writing: how far a side may lie from where it was taken to be
BOX_REACH = 3.5  # the same: how much of a wide box stays in view on each side of its writing
WIDENING, MARGIN = 1.2, 0.05  # at test time: by a factor, and in heights
LETTER_FRAMES = 2  # frames that say letters, for each that says a digit in writing as long
_NUMERALS = [CLASS_OF[character] for character in contract.NUMERALS + contract.STRUCK]


@dataclass(frozen=True)
class View:
    """What the recogniser made of a region, with `focus` drawn to size.

    `frames` are probabilities `[T, 1 + alphabet]`, and `sides` its outputs `[T, 4]` for each frame's character.
    """

    page: Pixels
    region: Region
    focus: Sides
    crop: Crop
    frames: Floats
    sides: Floats

    @cached_property
    def boxes(self) -> Floats:
        """Of each frame's character, in the region's coordinates."""
        boxes = self.sides * WRITING_HEIGHT
        np.maximum(boxes[:, 2:], boxes[:, :2] + FRAME_WIDTH, out=boxes[:, 2:])
        boxes[:, ::2] += np.arange(FRAME_WIDTH / 2, len(boxes) * FRAME_WIDTH, FRAME_WIDTH)[:, None]
        boxes[:, 1::2] += CROP_HEIGHT / 2
        return np.asarray(boxes / (self.crop.zoom * 2) + self.crop.window[:2] * 2, np.float32)

    @cached_property
    def spikes(self) -> list[tuple[str, int]]:
        return best_path(self.frames)

    @cached_property
    def writing(self) -> Sides | None:
        """The box around all that it reads."""
        return self.around(self.spikes)

    @cached_property
    def is_number(self) -> float:
        """The chance that the region holds one at all, even a crossed-out one, however hard it is to read."""
        numerals, letters = self.frames[:, _NUMERALS].sum(1), self.frames[:, CLASS_OF[contract.LETTER]].sum()
        count = float(numerals.sum())
        return count and float((1 - np.prod(1 - numerals)) * count / (count + letters / LETTER_FRAMES))

    def around(self, spikes: Sequence[tuple[str, int]]) -> Sides | None:
        """Around characters at those frames, but only as high as the digits."""
        boxes = self.boxes[[frame for _, frame in spikes]].tolist()
        across = [box for box, (character, _) in zip(boxes, spikes, strict=True) if character != SPACE]
        if not (down := [x for x, (character, _) in zip(boxes, spikes, strict=True) if character not in MARKS + SPACE]):
            return None
        return min(x[0] for x in across), min(x[1] for x in down), max(x[2] for x in across), max(x[3] for x in down)


def recognize(
    page: Pixels, region: Region, recognizer: Network, focus: Sides | None = None, widening: float = 1
) -> View:
    return view_of(page, region, focus or region.box, crop(page, region, focus, widening), recognizer)


def view_of(page: Pixels, region: Region, focus: Sides, shown: Crop, recognizer: Network) -> View:
    outputs = frames_of(recognizer(shown.channels))
    odds = np.exp(outputs[:, contract.LOGITS] - outputs[:, contract.LOGITS].max(1, keepdims=True))
    frames = odds / odds.sum(1, keepdims=True)
    return View(page, region, focus, shown, frames, outputs[:, contract.SIDES])


def refocused(view: View, recognizer: Network) -> View:
    """Drawn to the size of its writing."""
    for _ in range(MOST_REFOCUSINGS):
        region, writing = view.region, view.writing
        if not writing or not _is_off(view.focus, writing):
            break
        # A character that was missed the first time must still be in view.
        reach = BOX_REACH * (writing[3] - writing[1])
        left, right = max(region.box[0], writing[0] - reach), min(region.box[2], writing[2] + reach)
        focus = min(left, writing[0]), writing[1], max(right, writing[2]), writing[3]
        view = recognize(view.page, region if region.is_fixed else replace(region, box=focus), recognizer, focus)
    return view


def augmented(view: View, recognizer: Network) -> list[View]:
    """Further views that are as fit to be read."""
    (left, _, right, _), (_, top, _, bottom) = view.focus, view.writing or view.focus
    margin = MARGIN * (bottom - top)
    return [
        recognize(view.page, view.region, recognizer, (left, top + x * margin, right, bottom - x * margin), WIDENING**x)
        for x in (-1, 1)
    ]


def _is_off(focus: Sides, writing: Sides) -> bool:
    left, top, right, bottom = (a - b for a, b in zip(writing, focus, strict=True))
    # Spare room beside the writing does no harm.
    return max(-left, -top, right, bottom, abs(bottom - top)) > OFF_FOCUS * (writing[3] - writing[1])


def frames_of(outputs: Floats) -> Floats:
    """The recogniser's outputs as `[T, FRAME_VALUES]`."""
    return outputs[:, 0].T.reshape(-1, FRAME_VALUES)
