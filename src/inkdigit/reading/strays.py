"""Drop what only looks like writing: grain, creases, things in photos, and the back of the sheet showing through."""

import cv2
import numpy as np

from inkdigit.pictures.ink import Gray
from inkdigit.reading.glyphs import SURE, Glyphs, Numbers

LEAST_DEPTH = 24  # gray levels between paper and ink
# Writing stands on calm paper. As its surroundings grow from calm to busy, a glyph needs a score from any to very high.
CALM, BUSY, SCORE_WHEN_BUSY = 0.04, 0.14, 0.96
FEWEST_ALIKE, LIKE_SIZE = 5, 1.3  # this many sure digits within this ratio make a size usual


def without_strays(glyphs: Glyphs, pixels: Gray) -> Glyphs:
    measures = [_measure(pixels, *glyph) for glyph in zip(glyphs.boxes, glyphs.is_light > 0.5, strict=True)]
    depths, spreads = np.array(measures).reshape(-1, 2).T
    needed = np.interp(spreads / np.maximum(depths, 1), (CALM, BUSY), (0.3, SCORE_WHEN_BUSY))
    is_plain = (glyphs.scores > needed) & (depths >= LEAST_DEPTH)
    if (is_sure := is_plain & (glyphs.scores > SURE)).any():
        # What is fainter than the page's writing, or of another size, must be surer still.
        weights = glyphs.sizes[is_sure] * depths[is_sure]
        size, depth = (
            np.quantile(x[is_sure], 0.5, weights=weights, method="inverted_cdf") for x in (glyphs.sizes, depths)
        )
        is_faint, is_odd_size = depths < 0.35 * depth, np.abs(np.log(glyphs.sizes / size)) > np.log(2.2)
        # A form has two usual sizes: that of its print, and that of the digits written on it.
        digits = np.sort(glyphs.sizes[is_sure & (glyphs.is_digit > SURE)])
        alike = np.searchsorted(digits, LIKE_SIZE * glyphs.sizes) - np.searchsorted(digits, glyphs.sizes / LIKE_SIZE)
        is_odd_size &= alike < FEWEST_ALIKE
        is_fit = glyphs.scores > np.choose(is_faint * 1 + is_odd_size, (0, 0.8, 0.97))
        return glyphs[is_fit & (is_plain | _has_neighbour(glyphs, ~is_plain, is_sure))]
    # With nothing sure in the picture, a doubtful glyph must be what the picture is of.
    return glyphs[is_plain & (glyphs.sizes > np.interp(glyphs.scores, (0.6, SURE), (0.3, 0)) * min(pixels.shape))]


def _has_neighbour(glyphs: Glyphs, asked: np.ndarray, among: np.ndarray) -> np.ndarray:
    """A doubtful glyph beside a sure one of its size is part of the same number."""
    found, others = np.zeros(len(glyphs), bool), glyphs[among]
    centres, sizes = others.centres, others.sizes
    for index, centre, size in zip(np.flatnonzero(asked), glyphs.centres[asked], glyphs.sizes[asked], strict=True):
        found[index] = ((np.abs(centres - centre).max(1) < 3 * sizes) & (np.abs(np.log(sizes / size)) < 0.7)).any()
    return found


def _measure(pixels: Gray, box: Numbers, is_light: bool) -> tuple[float, float]:
    """In gray levels: how far the strongest ink near a glyph lies from its paper, and how much that paper varies."""
    rim = 0.25 * (box[2:] - box[:2]).max()
    left, top, right, bottom = np.maximum(box + np.array([-rim, -rim, rim + 1, rim + 1]), 0).astype(int)
    if not (region := pixels[top:bottom, left:right]).size:
        return 0, 0
    darkest, lightest, _, _ = cv2.minMaxLoc(region)
    step = max(region.shape) // 24 + 1
    shades = np.sort(region[::step, ::step], axis=None)[:: -1 if is_light else 1]
    low, paper, high = (int(shades[len(shades) * percent // 100]) for percent in (70, 80, 95))
    return abs(paper - (lightest if is_light else darkest)), abs(high - low)
