"""Cut a region out of a page, as the recogniser wants it. Training cuts its examples with the same code."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Mask, Pixels, brightness_and_colour, resized, saturation
from inkdigit.reading import contract
from inkdigit.reading.contract import CROP_HEIGHT, CROP_STRIDE, WRITING_HEIGHT
from inkdigit.reading.regions import Affine, Region, Sides, apply, corners_of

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
    channels[contract.MASK, is_off_page] = contract.OFF_PAGE
    channels[[contract.INK, contract.COLOUR]], strength = _ink_and_colour(pixels, is_off_page, region.is_light)
    if region.reference:
        shown = _resampled(region.reference.pixels, region.reference.to_page, window, columns)
        channels[contract.REFERENCE] = _ink_and_colour(*shown, region.is_light)[0][0]
    return replace(result, strength=strength)


def _resampled(page: Pixels, to_page: Affine, window: Sides, columns: int) -> tuple[Floats, Mask]:
    """The window's pixels, and which of them lie off the page."""
    corners, limit = apply(to_page, corners_of(window)), np.array(page.shape[1::-1])
    low = np.clip(np.floor(corners.min(0)) - 1, 0, limit - 1).astype(int)
    high = np.clip(np.ceil(corners.max(0)) + 1, low + 1, limit).astype(int)
    # Work at twice the final size: turning blurs, and the last halving hides it.
    width, height = 2 * columns, 2 * CROP_HEIGHT
    size = np.ceil((high - low) * min(height / math.dist(corners[0], corners[3]), 1)).astype(int)
    part = resized(page[low[1] : high[1], low[0] : high[0]], *size)
    source = ((corners[[0, 1, 3]] - low) * size / (high - low) - 0.5).astype(np.float32)
    to_crop = cv2.getAffineTransform(source, np.array([(0, 0), (width, 0), (0, height)], np.float32) - np.float32(0.5))
    doubled = cv2.warpAffine(part, to_crop, (width, height), borderMode=cv2.BORDER_REPLICATE)
    pixels = resized(np.asarray(doubled, np.float32), columns, CROP_HEIGHT)
    if corners.min() >= 0 and (corners <= limit).all():
        return pixels, np.zeros((CROP_HEIGHT, columns), bool)
    on_page = cv2.warpAffine(np.ones(part.shape[:2], np.uint8), to_crop, (width, height), flags=cv2.INTER_NEAREST)
    return pixels, np.asarray(on_page[::2, ::2] == 0)


def _ink_and_colour(pixels: Floats, is_off_page: Mask, is_light: bool) -> tuple[Floats, float]:
    """From 0 to 1: how much darker than the paper around it each pixel is, and how far from it in colour.

    Also the strength, by which both were divided.
    """
    both, is_sampled = np.zeros((2, *is_off_page.shape), np.float32), ~is_off_page[::2, ::2]
    if not is_sampled.any():
        return both, 0
    gray, colour = brightness_and_colour(pixels)
    gray = 255 - gray if is_light else gray
    # A closing that passes over what is off the page, so that a stroke along the edge stays a stroke.
    lightest = cv2.dilate(np.where(is_off_page, 0, gray), _PAPER_WINDOW)
    paper = np.where(is_off_page, 0, cv2.erode(np.where(is_off_page, 255, lightest), _PAPER_WINDOW))
    both[0] = paper - gray
    if colour is not None:
        colour -= _quantile(colour[::2, ::2][is_sampled], 0.5)
        both[1] = saturation(colour)
    both *= ~is_off_page / np.maximum(
        paper, DEEPEST_SHADOW * paper.max() + 1
    )  # a share of the light, which no shadow changes
    both[0] -= _quantile(both[0, ::2, ::2][is_sampled], GRAIN)
    margin = (CROP_HEIGHT - WRITING_HEIGHT) // 2
    strength = float(both[:, margin:-margin].max())
    both = np.clip(both / max(strength, FAINTEST_INK), 0, 1)
    return np.asarray(both * (1 + HALF_STRENGTH) / (both + HALF_STRENGTH), np.float32), strength


def _quantile(values: Floats, share: float) -> Floats:
    """Along the first axis. NumPy's own takes ten times as long."""
    place = int(share * len(values))
    return np.asarray(np.partition(values, place, axis=0)[place])
