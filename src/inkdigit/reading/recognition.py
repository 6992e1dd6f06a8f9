"""Show a region to the recogniser: as it is, then drawn to the size of its writing, and in other ways if in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkdigit.pictures.ink import Floats, Pixels
from inkdigit.reading import contract
from inkdigit.reading.contract import CROP_HEIGHT, FRAME_VALUES, FRAME_WIDTH, MARKS, SPACE, WRITING_HEIGHT
from inkdigit.reading.crops import Crop, crop
from inkdigit.reading.ctc import best_path, doubt
from inkdigit.reading.models import Network
from inkdigit.reading.regions import Region, Sides

MOST_REFOCUSINGS = 2
OFF_FOCUS = 0.25  # in heights of the writing: how far a side may lie from where it was taken to be
BOX_REACH = 3.5  # the same: how much of a wide box stays in view on each side of its writing
BEYOND_DOUBT = 0.05
AUGMENTATIONS = ((0.85, 0.06), (1.2, -0.03))  # at test time: a widening, and a further margin in heights


@dataclass(frozen=True)
class View:
    """Probabilities `[T, 1 + alphabet]`, and in the region's coordinates the box `[T, 4]` of each frame's character."""

    crop: Crop
    frames: Floats
    boxes: Floats

    @cached_property
    def writing(self) -> Sides | None:
        """The box around all that it reads."""
        return self.around(best_path(self.frames))

    def around(self, spikes: Sequence[tuple[str, int]]) -> Sides | None:
        """Around characters at those frames, but only as high as the digits."""
        if not (tall := [frame for character, frame in spikes if character not in MARKS + SPACE]):
            return None
        across, down = self.boxes[[frame for character, frame in spikes if character != SPACE]], self.boxes[tall]
        return float(across[:, 0].min()), float(down[:, 1].min()), float(across[:, 2].max()), float(down[:, 3].max())


def recognize(page: Pixels, region: Region, recognizer: Network, focus: Sides | None = None) -> list[View]:
    """Views that are equally fit to be read."""
    focus = focus or region.box
    view = view_of(crop(page, region, focus), recognizer)
    for _ in range(MOST_REFOCUSINGS):
        writing = view.writing
        if not writing or not _is_off(focus, writing):
            break
        # A character that was missed the first time must still be in view.
        reach = BOX_REACH * (writing[3] - writing[1])
        left, right = max(region.box[0], writing[0] - reach), min(region.box[2], writing[2] + reach)
        focus = min(left, writing[0]), writing[1], max(right, writing[2]), writing[3]
        region = region if region.is_fixed else replace(region, box=focus)
        view = view_of(crop(page, region, focus), recognizer)
    if doubt(view.frames) < BEYOND_DOUBT:
        return [view]
    (left, _, right, _), (_, top, _, bottom) = focus, view.writing or focus
    others = (
        crop(page, region, (left, top - margin * (bottom - top), right, bottom + margin * (bottom - top)), widening)
        for widening, margin in AUGMENTATIONS
    )
    return [view, *(view_of(other, recognizer) for other in others)]


def _is_off(focus: Sides, writing: Sides) -> bool:
    misses = np.subtract(writing, focus) * (-1, -1, 1, 1) / (writing[3] - writing[1])
    # Spare room beside the writing does no harm.
    return bool(misses.max() > OFF_FOCUS or abs(misses[1::2].sum()) > OFF_FOCUS)


def frames_of(outputs: Floats) -> Floats:
    """The recogniser's outputs as `[T, FRAME_VALUES]`."""
    return outputs[:, 0].T.reshape(-1, FRAME_VALUES)


def view_of(shown: Crop, recognizer: Network) -> View:
    outputs = frames_of(recognizer(shown.channels))
    logits = outputs[:, contract.LOGITS]
    odds = np.exp(logits - logits.max(1, keepdims=True))
    boxes = outputs[:, contract.SIDES] * WRITING_HEIGHT
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + FRAME_WIDTH)
    boxes[:, ::2] += ((np.arange(len(boxes), dtype=np.float32) + 0.5) * FRAME_WIDTH)[:, None]
    boxes[:, 1::2] += CROP_HEIGHT / 2
    in_region = boxes / (shown.zoom * 2) + shown.window[:2] * 2
    return View(shown, odds / odds.sum(1, keepdims=True), in_region.astype(np.float32))
