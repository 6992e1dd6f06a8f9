"""Cut a region out of a page, as the recogniser wants it. Training cuts its examples with the same code."""

import math
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Mask, Pixels, brightness_and_colours, halved
from inkdigit.reading import contract
from inkdigit.reading.contract import CROP_HEIGHT, CROP_STRIDE, WRITING_HEIGHT
from inkdigit.reading.regions import Affine, Region, Sides

SIDE_MARGIN = 18  # pixels of the crop, in which a missed minus or 1 can still show
MAX_COLUMNS = 2048
WIDEST_STROKE = 23  # pixels of the crop; anything wider is a shadow or a border
FAINTEST_INK = 0.03  # the share of the light; anything fainter is not brought to full strength
DEEPEST_SHADOW = 0.5  # the share of the light; anything darker is not paper
GRAIN = 0.4  # the quantile of darkness that counts as none
HALF_STRENGTH = 0.5  # of the curve that lifts pencil beside black ruling
_PAPER_WINDOW = np.ones((WIDEST_STROKE, WIDEST_STROKE), np.uint8)


@dataclass(frozen=True)
class Crop:
    """`channels` is `[4, CROP_HEIGHT, W]`, and shows `window`, in the region's coordinates.

    `strength` is the share of the light that its darkest ink takes.
    """

    channels: Floats
    window: Sides
    strength: float = 1

    @property
    def clutter(self) -> float:
        """How dark or coloured its usual pixel is. Around writing that is paper, and near 0."""
        marked = np.maximum(self.channels[contract.INK], self.channels[contract.COLOUR])
        sampled = self.channels[contract.MASK, ::2, ::2] != contract.OFF_PAGE
        return _quantile(marked, sampled, 1 / 2) if sampled.any() else 0

    @property
    def zoom(self) -> tuple[float, float]:
        left, top, right, bottom = self.window
        return self.channels.shape[2] / (right - left), CROP_HEIGHT / (bottom - top)


def crop(page: Pixels, region: Region, focus: Sides | None = None, widening: float = 1) -> Crop:
    """With `focus`, by default the region's box, drawn WRITING_HEIGHT high."""
    left, top, right, bottom = focus or region.box
    zoom = WRITING_HEIGHT / (bottom - top)
    across, down = SIDE_MARGIN / zoom / widening, (CROP_HEIGHT - WRITING_HEIGHT) / 2 / zoom
    window = left - across, top - down, right + across, bottom + down
    columns = min(round((window[2] - window[0]) * zoom * widening / CROP_STRIDE) * CROP_STRIDE, MAX_COLUMNS)
    result = Crop(np.zeros((contract.CROP_CHANNELS, CROP_HEIGHT, columns), np.float32), window)
    channels = result.channels

    x0, y0, x1, y1 = (
        max(round((side - window[index % 2]) * result.zoom[index % 2]), 0) for index, side in enumerate(region.box)
    )
    channels[contract.MASK, y0:y1, x0:x1] = contract.IN_BOX if region.is_fixed else contract.IN_RUN
    pixels, is_off_page = _resampled(page, region.to_page, window, columns)
    if is_off_page is not None:
        np.copyto(channels[contract.MASK], contract.OFF_PAGE, where=is_off_page)
    channels[contract.INK : contract.COLOUR + 1], strength = _ink_and_colour(pixels, is_off_page, region.is_light)
    if region.reference:
        shown = _resampled(region.reference.pixels, region.reference.to_page, window, columns)
        channels[contract.REFERENCE] = _ink_and_colour(*shown, region.is_light)[0][0]
    return replace(result, strength=strength)


def _resampled(page: Pixels, to_page: Affine, window: Sides, columns: int) -> tuple[Floats, Mask | None]:
    """The window's pixels, and which of them lie off the page, if any."""
    # Work at twice the final size: turning blurs, and the last halving hides it.
    size = 2 * columns, 2 * CROP_HEIGHT
    (a, b, x), (c, d, y) = to_page.tolist()
    left, top, right, bottom = window
    xs, ys = ([p * u + q * v + r for u in (left, right) for v in (top, bottom)] for p, q, r in ((a, b, x), (c, d, y)))
    (x0, x1), (y0, y1) = (
        (low, min(max(math.ceil(max(places)) + 1, low + 1), limit))
        for places, limit in ((xs, page.shape[1]), (ys, page.shape[0]))
        for low in [min(max(math.floor(min(places)) - 1, 0), limit - 1)]
    )
    part, zoom = page[y0:y1, x0:x1], 1.0
    while zoom * math.hypot(xs[1] - xs[0], ys[1] - ys[0]) > math.sqrt(2) * size[1] and min(part.shape[:2]) > 1:
        part, zoom = halved(part), zoom / 2
    from_crop = [
        [across, down, (places[0] - low) * zoom + (across + down - 1) / 2]
        for places, low in ((xs, x0), (ys, y0))
        for across, down in [((places[2] - places[0]) * zoom / size[0], (places[1] - places[0]) * zoom / size[1])]
    ]
    warp = partial(cv2.warpAffine, M=np.array(from_crop), dsize=size)
    doubled = warp(part, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)
    pixels = np.asarray(halved(np.asarray(doubled, np.uint8)), np.float32)
    if min(*xs, *ys) >= 0 and max(xs) <= page.shape[1] and max(ys) <= page.shape[0]:
        return pixels, None
    on_page = warp(np.ones(part.shape[:2], np.uint8), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    return pixels, np.asarray(on_page[::2, ::2] == 0)


def _ink_and_colour(pixels: Floats, is_off_page: Mask | None, is_light: bool) -> tuple[Floats, float]:
    """From 0 to 1: how much darker than the paper around it each pixel is, and how far from it in colour.

    Also the strength, by which both were divided.
    """
    both = np.zeros((2, *pixels.shape[:2]), np.float32)
    gray, colours = brightness_and_colours(pixels)
    gray = 255 - gray if is_light else gray
    if is_off_page is None:
        paper, sampled = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, _PAPER_WINDOW), None
    elif (sampled := ~is_off_page[::2, ::2]).any():
        # A closing that passes over what is off the page, so that a stroke along the edge stays a stroke.
        lightest = cv2.dilate(np.where(is_off_page, 0, gray), _PAPER_WINDOW)
        paper = np.where(is_off_page, 0, cv2.erode(np.where(is_off_page, 255, lightest), _PAPER_WINDOW))
    else:
        return both, 0
    np.subtract(paper, gray, out=both[0])
    if colours:
        np.sqrt(sum(np.square(x - _quantile(x, sampled, 1 / 2)) for x in colours), out=both[1])
    both /= np.maximum(paper, DEEPEST_SHADOW * paper.max() + 1)  # a share of the light, which no shadow changes
    if is_off_page is not None:
        both *= ~is_off_page
    both[0] -= _quantile(both[0], sampled, GRAIN)
    margin = (CROP_HEIGHT - WRITING_HEIGHT) // 2
    strength = float(both[:, margin:-margin].max())
    full = max(strength, FAINTEST_INK)
    np.minimum(np.maximum(both, 0, out=both), full, out=both)
    return both * (1 + HALF_STRENGTH) / (both + HALF_STRENGTH * full), strength


def linear(ink: Floats) -> Floats:
    """Without the curve that lifts faint ink."""
    return ink * HALF_STRENGTH / (1 + HALF_STRENGTH - ink)


def _quantile(plane: Floats, sampled: Mask | None, share: float) -> float:
    """Of every other pixel. NumPy's own takes ten times as long."""
    values = plane[::2, ::2].flatten() if sampled is None else plane[::2, ::2][sampled]
    values.partition(place := int(share * len(values)))
    return float(values[place])
