"""Tell the print in the reference's boxes from any writing there, by what other pages share with it."""

from collections.abc import Iterable

import numpy as np

from inkdigit.pictures.ink import Floats
from inkdigit.sheets.stencil import Mask, Stencil, grown, labelled_parts, shares
from inkdigit.sheets.writing import CLEAR_WRITING, find_writing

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
        elif any(find_writing(*pair, printed).ink is not None for pair, printed in zip(pairs, everything, strict=True)):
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
    own, _ = labelled_parts((ink > CLEAR_WRITING) & ~grown(stencil.print, 2))
    is_same = grown((shares(own, near_reference) > 0.95)[own], 2)
    return np.asarray((stencil.ticks & near_ink) | (shares(pieces, is_same) > 0.9)[pieces])
