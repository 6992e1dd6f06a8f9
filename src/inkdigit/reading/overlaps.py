"""Keep one box for each glyph, where several scales or neighbouring cells saw it."""

import numpy as np

from inkdigit.reading.glyphs import SURE, Glyphs

# A loop of a large 6 can look like a small 0, so a larger box wins even if it is this much less sure.
ALLOWANCE_FOR_LARGER = 0.15


def without_overlaps(glyphs: Glyphs) -> Glyphs:
    # A 1 is so narrow that two boxes on it may not even touch, so no box counts as narrower than this.
    half = np.maximum(glyphs.extents, 0.3 * glyphs.sizes[:, None]) / 2
    low, high, areas = glyphs.centres - half, glyphs.centres + half, 4 * half.prod(1)
    sizes, scores = glyphs.sizes, glyphs.scores

    def overlapping(index: np.integer) -> np.ndarray:
        shared = np.maximum(np.minimum(high, high[index]) - np.maximum(low, low[index]), 0).prod(1)
        return np.asarray(shared > 0.62 * np.minimum(areas, areas[index]))

    is_open, kept = np.ones(len(glyphs), bool), []
    for index in np.flatnonzero(sizes > 2.5 * sizes[scores > SURE].min(initial=np.inf)):
        # Several sure, much smaller glyphs inside make it a block of writing.
        is_open[index] = (overlapping(index) & (sizes < sizes[index] / 2.5) & (scores > SURE)).sum() < 3
    for index in np.flatnonzero(is_open & (sizes > 1.4 * sizes[scores > 0.7].min(initial=np.inf))):
        # A sure glyph in its very middle makes it a ring around that. The loop of a 6, 8 or 9 lies off the middle.
        is_central = np.abs(glyphs.centres - glyphs.centres[index]).max(1) < 0.1 * sizes[index]
        is_inner = (sizes < 0.7 * sizes[index]) & (sizes > 0.3 * sizes[index]) & (scores > 0.7)
        is_open[index] = not (glyphs.extents[index].min() > 0.8 * sizes[index] and (is_central & is_inner).any())
    for index in np.argsort(-scores, kind="stable"):
        if not is_open[index]:
            continue
        rivals = is_open & overlapping(index)
        if (rivals & (sizes > 1.4 * sizes[index]) & (scores > scores[index] - ALLOWANCE_FOR_LARGER)).any():
            is_open[index] = False
        else:
            is_open &= ~rivals
            kept.append(index)
    return glyphs[np.array(kept, int)]
