"""A photo, scan or drawing of one glyph, prepared for a classifier."""

from functools import cache

import cv2
import numpy as np

from inkdigit.classifying.classifier import Framing
from inkdigit.classifying.framing import frame_ink, glyph_ink
from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Floats, Gray, darkness, resized
from inkdigit.pictures.sources import Source, count_pages, load_page, unwrapped
from inkdigit.reading.page import read_page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.regions import apply, bounds, boxes_around
from inkdigit.reading.results import WHEN_DOUBTED
from inkdigit.reading.rules import Rule, digits_of

SEARCH_SIDE = 200
PEER_SIZE = 0.6  # of the main number's height; anything smaller is clutter


def frame_own_picture(source: Source, framing: Framing, classes: tuple[str, ...]) -> Gray:
    """As `frame_picture`, but a picture that a classifier cannot answer for is refused."""
    if count_pages(source := unwrapped(source)) > 1:
        raise InkdigitError("The file has several pages. A classifier takes one digit; `inkdigit read` takes pages.")
    framed = frame_picture(load_page(source).pixels, framing, are_digits(classes), is_strict=True)
    if framing.fill and not framed.any():
        raise InkdigitError("There is no writing in the picture.")
    return framed


def are_digits(classes: tuple[str, ...]) -> bool:
    return set(classes) <= set("0123456789")


def frame_picture(pixels: Gray, framing: Framing, is_digit: bool, is_strict: bool = False) -> Gray:
    """The reader tells a digit from clutter. Any other glyph may be in several pieces, so all ink counts."""
    if framing.fill is None:
        return np.rint(resized(pixels, *framing.size[::-1])).astype(np.uint8)
    ink = _digit_ink(pixels, is_strict) if is_digit else None
    return frame_ink(_all_ink(pixels) if ink is None else ink, framing.size, framing.fill)


def _digit_ink(pixels: Gray, is_strict: bool) -> Floats | None:
    page = read_page(pixels, _pipeline(), Rule())
    if not page.numbers:  # an odd digit may pass for a letter, and the classifier may still know it
        return np.zeros((1, 1), np.float32) if is_strict and not page.detections else None
    boxes = boxes_around([found.corners for found in page.numbers])
    heights = boxes[:, 3] - boxes[:, 1]
    main = int(np.argmax([found.merit for found in page.numbers] * np.sqrt(heights)))
    peers = [x.verdict for x, height in zip(page.numbers, heights, strict=True) if height > PEER_SIZE * heights[main]]
    if is_strict and (count := sum(len(digits_of(x.text)) for x in peers if x.confidence > WHEN_DOUBTED)) > 1:
        raise InkdigitError(f"The picture has {count} characters. A classifier takes one; `inkdigit read` takes more.")
    found = page.numbers[main]
    return glyph_ink(pixels, bounds(apply(page.back, found.corners)), found.region.is_light)


def _all_ink(pixels: Gray) -> Floats:
    zoom = SEARCH_SIDE / max(pixels.shape)
    gray = resized(pixels, round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
    dark, light = (darkness(side, SEARCH_SIDE // 4 + 1) for side in (gray, 255 - gray))
    # Strokes cover less than the paper between them.
    is_light = bool(np.mean((gray - np.median(gray)) ** 3) > 0)
    ink = light if is_light else dark
    count, parts, facts, _ = cv2.connectedComponentsWithStats((ink > max(0.4 * ink.max(), 12)).astype(np.uint8))
    if count == 1:
        return np.zeros((1, 1), np.float32)
    areas = facts[1:, cv2.CC_STAT_AREA]
    left, top, width, height = cv2.boundingRect(
        np.append(False, areas > 0.03 * areas.max()).astype(np.uint8).take(np.asarray(parts, np.int32))
    )
    return glyph_ink(pixels, tuple(np.array([left, top, left + width, top + height]) / zoom), is_light)


@cache
def _pipeline() -> Pipeline:
    return Pipeline.load(())
