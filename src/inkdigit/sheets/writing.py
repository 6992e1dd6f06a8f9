"""What someone wrote in a field: the page's ink there, without the form's print."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats
from inkdigit.sheets.stencil import Mask, Stencil, grown, labelled_parts, shares

CLEAR_WRITING, FAINTEST_WRITING = 0.16, 0.07  # shares of the paper's light that it takes
SMALLEST_WRITING = 0.14  # of the box's height; anything smaller is dust unless it stands among digits
BRIDGE = 13  # pixels of print across which a stroke is joined again
BRIDGES = np.ones((BRIDGE, 1), np.uint8), np.ones((1, BRIDGE), np.uint8)
OUTSIDE, FAINT = "writing outside the box", "very faint writing"


@dataclass(frozen=True)
class Writing:
    """`ink` runs from 0 to 1, and is None in a blank field. A `doubt` makes the field unsure whatever it says."""

    ink: Floats | None
    doubt: str | None = None


def find_writing(stencil: Stencil, ink: Floats, printed: Mask) -> Writing:
    covered = _covered(ink, printed)
    clear = np.where(covered, 0, ink).astype(np.float32)
    restored, is_darker = _restored(stencil, ink, printed, covered, clear)
    crumbs = grown(covered, 2) & ~is_darker
    smallest = min(SMALLEST_WRITING * stencil.height, 14)

    level = max(CLEAR_WRITING, 0.3 * float(clear[stencil.inside].max()))
    parts, facts = labelled_parts(restored > 0.6 * level)
    is_ink = (shares(parts, (clear > level) | is_darker) > 0.05) & (shares(parts, crumbs) < 0.9)
    is_own = is_ink & (shares(parts, stencil.inside) > 0.4)
    is_large = is_own & (facts[:, 2:4].max(1) > smallest)
    lefts, rights, height = facts[:, 0], facts[:, 0] + facts[:, 2], facts[is_large, 3].max(initial=0)
    start, end = lefts[is_large].min(initial=ink.shape[1]), rights[is_large].max(initial=0)
    # A point stands among the digits, or just before them. Dust lies anywhere.
    own = (is_own & (rights > start - 0.7 * height) & (lefts < end + 0.3 * height) & is_large.any())[parts]

    is_beside = (
        is_ink & ~is_own & (shares(parts, stencil.beside) > 0.5) & (facts[:, 2:4].max(1) > max(0.35 * height, smallest))
    )
    goes_on = is_beside & (rights > start - height) & (lefts < end + height) if own.any() else is_beside
    faint = _faint(stencil, clear, grown(own, 4) | crumbs, max(0.5 * height, 1.5 * smallest))
    doubt = FAINT if faint.any() else OUTSIDE if goes_on.any() else None
    if not (layers := [_at_full_strength(restored, mask) for mask in (own, faint) if mask.any()]):
        return Writing(None, doubt)
    columns = np.flatnonzero((own | faint).any(0))
    points = stencil.points & printed
    # Printed between written digits, a point is part of the number.
    points[:, : columns[0]] = points[:, columns[-1] :] = False
    return Writing(np.maximum.reduce([*layers, points.astype(np.float32)]), doubt)


def _covered(ink: Floats, printed: Mask) -> Mask:
    """The print with its rim, which is wider where the page is blurred or its ink has spread."""
    covered = grown(printed, 1)
    for _ in range(3):
        rim = grown(covered, 1) & ~covered
        if not rim.any() or np.mean(ink[rim] > 0.08) < 0.15:
            break
        covered |= rim
    return covered


def _restored(stencil: Stencil, ink: Floats, printed: Mask, covered: Mask, clear: Floats) -> tuple[Floats, Mask]:
    """The ink with strokes joined again across the print; and where the print's place is much darker than the print."""
    bridged = np.maximum.reduce([cv2.morphologyEx(clear, cv2.MORPH_CLOSE, kernel) for kernel in BRIDGES])
    gain = float(np.median(ink[printed] / stencil.ink[printed])) if printed.any() else 1
    excess = ink - 1.25 * gain * cv2.dilate(stencil.ink * printed, np.ones((5, 5), np.uint8))
    restored = np.where(covered, np.minimum(ink, np.maximum(bridged, 2 * excess - 0.1)), ink)
    return np.asarray(restored, np.float32), np.asarray(excess > 0.25)


def _faint(stencil: Stencil, clear: Floats, explained: Mask, least_height: float) -> Mask:
    """Strokes as tall as a digit that stand out from the paper's grain, but are too light to be sure of."""
    smooth = cv2.GaussianBlur(clear, (0, 0), 0.8)
    level = max(FAINTEST_WRITING, 3 * float(np.percentile(smooth[::2, ::2], 75)))
    parts, facts = labelled_parts(smooth > 0.7 * level)
    is_stroke = (facts[:, 3] > least_height) & (shares(parts, smooth > level) > 0.25)
    return np.asarray((is_stroke & (shares(parts, stencil.inside) > 0.7) & (shares(parts, explained) < 0.25))[parts])


def _at_full_strength(ink: Floats, mask: Mask) -> Floats:
    return np.asarray(np.clip(np.where(grown(mask, 1), ink, 0) / np.percentile(ink[mask], 97), 0, 1), np.float32)
