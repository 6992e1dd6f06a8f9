"""A Pillow image of any mode and orientation as upright pixels of a workable size."""

import math
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.pictures.ink import Pixels
from inkdigit.pictures.tiff import stretch_to_square

MAX_PIXELS = 120_000_000
MAX_JPEG_PIXELS = 260_000_000  # a JPEG file is decoded at a fraction of its size
WORKING_PIXELS = 6_000_000  # larger pictures are halved until they fit; A4 at 200 dpi does
LARGE_PIXELS = 16_000_000
_ONE_LARGE_AT_A_TIME = threading.Lock()

UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Picture:
    """`pixels` may be smaller than the upright `width` and `height`. It is RGB on request, if it has colour."""

    pixels: Pixels
    width: int
    height: int


def check_size(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise LimitError(f"{width:,} x {height:,} pixels are over the limit of {limit // 10**6} megapixels.")
    if not width * height:
        raise InkdigitError("The picture has no pixels.")


def to_picture(image: Image.Image, mode: str = "L", is_ours: bool = False) -> Picture:
    """`is_ours` allows shortcuts that change `image`: decoding a JPEG small and gray, and freeing it early."""
    mode = "L" if Image.getmodebase(image.mode) == "L" and image.mode != "PA" else mode
    check_size(*image.size, MAX_JPEG_PIXELS if is_ours and image.format in ("JPEG", "MPO") else MAX_PIXELS)
    full_size = image.size
    if is_ours:
        shrink = _shrink_factor(image)
        image.draft(mode, (max(image.width // shrink, 1), max(image.height // shrink, 1)))
    drafted_size = image.size
    held_size = full_size if image.info.get("progressive") else drafted_size  # such a JPEG is held whole
    with _ONE_LARGE_AT_A_TIME if math.prod(held_size) > LARGE_PIXELS else nullcontext():
        image.load()  # first, because Pillow turns a TIFF upright itself, and finds a PNG's EXIF at its end
        orientation, (wider, taller) = _orientation(image), stretch_to_square(image)
        width, height = full_size if image.size == drafted_size else image.size
        flat = _flattened(image, mode)
        if is_ours:
            image.close()
    if wider != taller:
        width, height, longer = round(width * wider), round(height * taller), max(wider, taller)
        zoom = min(math.sqrt(WORKING_PIXELS / (flat.width * flat.height * longer)), 1)
        flat = flat.resize((math.ceil(flat.width * wider * zoom), math.ceil(flat.height * taller * zoom)))
    if orientation in UPRIGHTING:
        flat = flat.transpose(UPRIGHTING[orientation])
        width, height = (height, width) if orientation >= 5 else (width, height)
    return Picture(_without_idle_colour(np.asarray(flat)), width, height)


def _without_idle_colour(pixels: Pixels) -> Pixels:
    """Many files hold gray as three equal channels, which would be three times the work."""
    if pixels.ndim == 2 or np.ptp(pixels[::16, ::16], axis=2).any():
        return pixels
    red, green, blue = cv2.split(pixels)
    return np.asarray(red, np.uint8) if np.array_equal(red, green) and np.array_equal(red, blue) else pixels


def array_to_image(array: NDArray[np.generic]) -> Image.Image:
    """`[H, W]`, or `[H, W, C]` as gray, RGB or RGBA, of any number type."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "biuf" or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise InkdigitError(
            f"An array must hold numbers as [H, W] or [H, W, 1, 3 or 4], not {array.dtype} {array.shape}."
        )
    check_size(array.shape[1], array.shape[0])
    return Image.fromarray(as_bytes(array))


def as_bytes(array: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Values from 0 to 255 stay. Any other range, such as 0 to 1 or 16 bits, is scaled to that."""
    low, high = min(float(array.min()), 0), float(array.max())
    if not np.isfinite(high - low):
        raise InkdigitError("The picture holds values that are not finite numbers.")
    scale = 1 if low == 0 and (2 if array.dtype.kind == "f" else 1) < high <= 255 else 255 / max(high - low, 1)
    if scale == 1 and array.dtype == np.uint8:
        return np.asarray(array, np.uint8)
    scaled = array.astype(np.float32)
    scaled -= low
    scaled *= scale
    return np.rint(scaled, out=scaled).astype(np.uint8)


def _orientation(image: Image.Image) -> int:
    with suppress(Exception):  # damaged EXIF raises many kinds, and spoils no pixel
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def _shrink_factor(image: Image.Image) -> int:
    factor = 1
    while image.width * image.height > WORKING_PIXELS * factor**2:
        factor *= 2
    return factor


def _flattened(image: Image.Image, mode: str) -> Image.Image:
    """At working size and opaque. It is converted in strips, so that a large picture is never held twice."""
    shrink = _shrink_factor(image)
    if shrink == 1 and image.mode == mode and not image.has_transparency_data:
        return image.copy()
    rows = max(WORKING_PIXELS // image.width // shrink, 1) * shrink
    is_deep = image.mode.startswith(("I", "F"))
    small_mode = "F" if is_deep else f"{mode}A" if image.has_transparency_data else mode
    small = Image.new(small_mode, (-(-image.width // shrink), -(-image.height // shrink)))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if is_deep:
            strip = Image.fromarray(np.asarray(strip, np.float32))
        elif image.has_transparency_data or image.mode == "LAB":
            strip = strip.convert("RGBA")
        small.paste(strip.convert(small_mode).reduce(shrink), (0, top // shrink))
    if is_deep:
        return array_to_image(np.asarray(small)).convert(mode)
    return _on_paper(small, mode) if image.has_transparency_data else small


def _on_paper(image: Image.Image, mode: str) -> Image.Image:
    """Transparency is white paper under dark ink, black under light ink, and gray under both."""
    alpha, paint = image.getchannel("A"), image.convert(mode)
    shades = paint.convert("L").histogram(alpha.point(lambda value: value > 32))
    has_dark, has_light = (sum(part) > 0.02 * sum(shades) for part in (shades[:160], shades[160:]))
    paper = Image.new(mode, image.size, ("gray" if has_dark else "black") if has_light else "white")
    paper.paste(paint, mask=alpha)
    return paper
