"""Keep one box for each glyph, where several scales or neighbouring cells saw it."""

import numpy as np

from inkdigit.reading.glyphs import Glyphs, Numbers

# A loop of a large 6 can look like a small 0, so of two equally sure boxes the larger wins.
BONUS_FOR_DOUBLE_SIZE = 0.1


def without_overlaps(glyphs: Glyphs) -> Glyphs:
    # A 1 is so narrow that two boxes on it may not even touch, so no box counts as narrower than this.
    half = np.maximum(glyphs.extents, 0.3 * glyphs.sizes[:, None]) / 2
    low, high, areas, sizes = glyphs.centres - half, glyphs.centres + half, 4 * half.prod(1), glyphs.sizes
    is_open, kept = np.ones(len(glyphs), bool), []
    for index in np.argsort(-glyphs.scores - BONUS_FOR_DOUBLE_SIZE * np.log2(sizes), kind="stable"):
        if not is_open[index]:
            continue
        shared = np.maximum(np.minimum(high, high[index]) - np.maximum(low, low[index]), 0).prod(1)
        covered = is_open & (shared > 0.62 * np.minimum(areas, areas[index]))
        if _is_block_of_writing(sizes[index], sizes[covered], glyphs.scores[covered]):
            is_open[index] = False
            continue
        is_open &= ~covered
        kept.append(index)
    return glyphs[np.array(kept, int)]


def _is_block_of_writing(size: float, inner_sizes: Numbers, inner_scores: Numbers) -> bool:
    return int(((inner_sizes < size / 2) & (inner_scores > 0.75)).sum()) >= 4
