"""Drop what only looks like writing: grain, creases, dirt, and the back of the sheet showing through."""

import cv2
import numpy as np

from inkdigit.pictures.ink import Gray
from inkdigit.reading.glyphs import Glyphs

LEAST_DEPTH = 24  # gray levels between paper and ink


def without_strays(glyphs: Glyphs, pixels: Gray) -> Glyphs:
    """The faint, the tiny and the huge must be surer than the rest of the page's writing to stay."""
    depths = np.array([_depth(pixels, *glyph) for glyph in zip(glyphs.boxes, glyphs.is_light > 0.5, strict=True)])
    glyphs, depths = glyphs[depths >= LEAST_DEPTH], depths[depths >= LEAST_DEPTH]
    if not (is_sure := glyphs.scores > 0.85).any():
        return glyphs
    weights = glyphs.sizes[is_sure] * depths[is_sure]
    size, depth = (np.quantile(x[is_sure], 0.5, weights=weights, method="inverted_cdf") for x in (glyphs.sizes, depths))
    is_faint, is_odd_size = depths < 0.35 * depth, np.abs(np.log(glyphs.sizes / size)) > np.log(2.2)
    return glyphs[glyphs.scores > np.choose(is_faint * 1 + is_odd_size, (0, 0.8, 0.97))]


def _depth(pixels: Gray, box: np.ndarray, is_light: bool) -> float:
    """How far the strongest ink near a glyph lies from its paper."""
    rim = 0.15 * (box[2:] - box[:2]).max()
    left, top, right, bottom = np.maximum(box + (-rim, -rim, rim + 1, rim + 1), 0).astype(int)  # noqa: RUF005
    if not (region := pixels[top:bottom, left:right]).size:
        return 0
    darkest, lightest, _, _ = cv2.minMaxLoc(region)
    step = max(region.shape) // 24 + 1
    shades = np.sort(region[::step, ::step], axis=None)
    return float(lightest - shades[len(shades) // 3] if is_light else shades[len(shades) * 2 // 3] - darkest)
