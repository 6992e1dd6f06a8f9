"""Make a glyph from any picture look like MNIST: light on dark, 20 pixels in 28, centred by its mass."""

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray, darkness, resized

INK_LEVEL = 0.3
STROKE_SHARE = 0.115  # MNIST's usual stroke, as a share of the glyph's longer side
WORKING_SIZE = 80


def frame_ink(ink: Floats, size: tuple[int, int], fill: float) -> Gray:
    """Ink from 0 to 1 as an image of `size` (height, width), in which it takes the share `fill` of a side."""
    x, y, width, height = cv2.boundingRect((ink > INK_LEVEL).astype(np.uint8))
    framed = np.zeros(size, np.uint8)
    if not width:
        return framed
    zoom = fill * min(size[0] / height, size[1] / width)
    small = resized(ink[y : y + height, x : x + width], round(width * zoom), round(height * zoom))
    moments = cv2.moments(small)
    top, left = (
        min(max(round(side / 2 - moments[key] / (moments["m00"] or 1)), 0), side - extent)
        for side, extent, key in zip(size, small.shape, ("m01", "m10"), strict=True)
    )
    framed[top : top + small.shape[0], left : left + small.shape[1]] = np.rint(small * (255 / max(small.max(), 1e-3)))
    return framed


def glyph_ink(pixels: Gray, box: tuple[float, ...], is_light: bool) -> Floats:
    """The glyph in `box` (left, top, right, bottom) of a photo or scan, in strokes at least as thick as MNIST's."""
    return thickened(_own_ink(pixels, box, is_light))


def _own_ink(pixels: Gray, box: tuple[float, ...], is_light: bool) -> Floats:
    """Ink from 0 to 1 around the box, without the strokes that mostly lie outside it."""
    left, top, right, bottom = box
    side = max(right - left, bottom - top)
    x, y = max(int(left - side / 5), 0), max(int(top - side / 5), 0)
    region, zoom = pixels[y : int(bottom + side / 5) + 1, x : int(right + side / 5) + 1], WORKING_SIZE / side
    gray = resized(region, round(region.shape[1] * zoom), round(region.shape[0] * zoom))
    gray = 255 - gray if is_light else gray
    rim = WORKING_SIZE // 4
    on_paper = np.pad(gray, rim, constant_values=np.percentile(gray, 75))
    ink = darkness(on_paper, WORKING_SIZE // 2 + 1)[rim:-rim, rim:-rim]
    inside = np.zeros(ink.shape, bool)
    x0, y0, x1, y1 = np.maximum((np.array(box) - (x, y, x, y)) * zoom + (-4, -4, 4, 4), 0).astype(int)
    inside[y0:y1, x0:x1] = True

    level, _ = cv2.threshold(np.asarray(ink[inside] * (255 / max(ink.max(), 1)), np.uint8), 0, 255, cv2.THRESH_OTSU)
    level = max(level * ink.max() / 255, 0.5)
    count, parts = cv2.connectedComponents((ink > 0.8 * level).astype(np.uint8))
    within, areas = np.bincount(parts[inside], minlength=count), np.bincount(parts.ravel(), minlength=count)
    within[0] = 0
    is_own = (within > 0.6 * areas) & (within > 0.04 * within.max())
    own = is_own[parts] if is_own.any() else inside
    return np.asarray(np.clip((ink / level - 0.75) * 2, 0, 1) * own, np.float32)


def thickened(ink: Floats) -> Floats:
    """A hairline would all but vanish at 20 pixels."""
    mask = (ink > INK_LEVEL).astype(np.uint8)
    outline = sum(
        cv2.arcLength(contour, True) for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    )
    missing = round(STROKE_SHARE * max(cv2.boundingRect(mask)[2:]) - 2 * int(mask.sum()) / max(outline, 1))
    if missing < 1:
        return ink
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (missing | 1, missing | 1))
    return np.asarray(cv2.dilate(np.pad(ink, missing), pen), np.float32)
