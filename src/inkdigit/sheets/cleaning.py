"""Take the form's print out of a field, and leave the writing."""

from collections.abc import Iterable

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats
from inkdigit.sheets.stencil import Mask, Stencil, grown, labelled_parts, shares

FAINTEST_WRITING = 0.16
SMALLEST_WRITING = 0.14  # of the box's height; anything smaller is dust unless it stands among digits
BRIDGE = 13  # pixels of print across which a stroke is joined again
BRIDGES = np.ones((BRIDGE, 1), np.uint8), np.ones((1, BRIDGE), np.uint8)
VOTERS = 5


def find_print(stencils: list[Stencil], pages: Iterable[list[Floats]]) -> list[Mask] | None:
    """The print in each field, going by the ink that other pages have there. None if they do not tell."""
    everything = [stencil.print | stencil.ticks | stencil.pieces for stencil in stencils]
    if not any(stencil.pieces.any() for stencil in stencils):
        return everything
    votes = []
    for inks in pages:
        pairs = list(zip(stencils, inks, strict=True))
        if np.concatenate([grown(ink > 0.1, 2)[stencil.pieces] for stencil, ink in pairs]).mean() < 0.9:
            votes.append([_shared_print(stencil, ink) for stencil, ink in pairs])
        elif any(writing(*pair, printed) is not None for pair, printed in zip(pairs, everything, strict=True)):
            votes.append(everything)  # all that the reference has, and writing besides: the reference is blank
        if len(votes) == VOTERS:
            break
    if not votes:
        return None
    return [
        stencil.print | (np.mean(own, 0) >= 0.5)
        for stencil, own in zip(stencils, zip(*votes, strict=True), strict=True)
    ]


def _shared_print(stencil: Stencil, ink: Floats) -> Mask:
    """In the box of a filled-in reference: the ticks and pieces that this page has too, in just the same shape."""
    near_ink, near_reference = grown(ink > 0.1, 1), grown(stencil.ink > 0.1, 2)
    pieces, _ = labelled_parts(stencil.pieces)
    own, _ = labelled_parts((ink > FAINTEST_WRITING) & ~grown(stencil.print, 2))
    is_same = grown((shares(own, near_reference) > 0.95)[own], 2)
    return np.asarray((stencil.ticks & near_ink) | (shares(pieces, is_same) > 0.9)[pieces])


def writing(stencil: Stencil, ink: Floats, printed: Mask) -> Floats | None:
    """The ink that someone added to the box, from 0 to 1. None if there is none."""
    covered = _covered(ink, printed)
    clear = np.where(covered, 0, ink).astype(np.float32)
    bridged = np.maximum.reduce([cv2.morphologyEx(clear, cv2.MORPH_CLOSE, kernel) for kernel in BRIDGES])
    # A pen stroke that runs along a line shows by being darker than the line is elsewhere.
    gain = float(np.median(ink[printed] / stencil.ink[printed])) if printed.any() else 1
    excess = ink - 1.25 * gain * cv2.dilate(stencil.ink * printed, np.ones((5, 5), np.uint8))
    restored = np.where(covered, np.minimum(ink, np.maximum(bridged, 2 * excess - 0.1)), ink)

    level = max(FAINTEST_WRITING, 0.3 * float(clear[stencil.inside].max()))
    parts, facts = labelled_parts(restored > 0.6 * level)
    is_own = (shares(parts, stencil.inside) > 0.4) & (shares(parts, clear > level) > 0.05)
    is_own &= shares(parts, grown(covered, 2)) < 0.9  # crumbs of the print
    is_large = is_own & (facts[:, 2:4].max(1) > min(SMALLEST_WRITING * stencil.height, 14))
    if not is_large.any():
        return None
    # A point stands among the digits, or just before them. Dust lies anywhere.
    lefts, rights, reach = facts[:, 0], facts[:, 0] + facts[:, 2], facts[is_large, 3].max()
    is_own &= (rights > lefts[is_large].min() - 0.7 * reach) & (lefts < rights[is_large].max() + 0.3 * reach)
    own = np.where(grown(is_own[parts], 1), restored, 0)
    return np.asarray(np.clip(own / np.percentile(own[is_own[parts]], 97), 0, 1), np.float32)


def _covered(ink: Floats, printed: Mask) -> Mask:
    """The print with its rim, which is wider where the page is blurred or its ink has spread."""
    covered = grown(printed, 1)
    for _ in range(3):
        rim = grown(covered, 1) & ~covered
        if not rim.any() or np.mean(ink[rim] > 0.08) < 0.15:
            break
        covered |= rim
    return covered
