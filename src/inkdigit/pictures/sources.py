"""A path, bytes, an image or an array as pages. Contents decide the format, never the file's name."""

import io
import math
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.pictures.decoding import MAX_PIXELS, Picture, array_to_image, to_picture
from inkdigit.pictures.tiff import page_frames

Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview
Source = Encoded | Image.Image | NDArray[np.generic]

# Named, because Pillow would also hand PostScript to Ghostscript. The commonest come first.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .bmp .gif .pbm .pgm .ppm .tif .tiff .webp .jp2 .avif .heic .heif .pdf".split()  # noqa: SIM905
)
PICTURE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8", b"RIFF")
HEIF_BRAND = re.compile(b"ftyp(he[iv][cxms]|mif1|msf1)")
MAX_PAGES = 10_000
SMALL_BYTES, SMALL_PIXELS = 500_000, 1_000_000
_CALLERS_IMAGE = threading.Lock()  # loading or seeking changes a PIL image, which threads may share


def source_name(source: Source) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def is_small(content: bytes) -> bool:
    """Whether this is sure to be one page that is quick to read, going by its header."""
    with suppress(InkdigitError), _stream(content) as file:
        if len(content) <= SMALL_BYTES and not _is_pdf(file):
            return math.prod(Image.open(file, formats=("PNG", "JPEG", "BMP", "GIF", "WEBP")).size) <= SMALL_PIXELS
    return False


def frames_of(source: Source) -> Sequence[int]:
    """Where each page lies in the file. Of an animation or a burst, only the first frame counts."""
    if isinstance(source, np.ndarray):
        return [0]
    with _opened(source) as opened:
        if isinstance(opened, Image.Image):
            frames: Sequence[int] = page_frames(opened, 2 * MAX_PAGES + 1) if isinstance(opened, TiffImageFile) else [0]
        else:
            from inkdigit.pictures.pdf import count_pdf_pages

            frames = range(count_pdf_pages(opened))
    if len(frames) > MAX_PAGES or (frames and frames[-1] >= 2 * MAX_PAGES - 1):  # a TIFF may have a preview of each
        raise LimitError(f"The file has more than the limit of {MAX_PAGES:,} pages.")
    return frames


def count_pages(source: Source) -> int:
    return len(frames_of(source))


def load_page(source: Source, index: int | None = None, mode: str = "L") -> Picture:
    """One page, upright, in mode "L" or "RGB". By default the first, or the frame that a PIL image stands at."""
    if index is None and isinstance(source, Image.Image):
        return load_frame(source, None, mode)
    if not 0 <= (index := index or 0) < len(frames := frames_of(source)):
        raise InkdigitError(f"There is no page {index + 1}.")
    return load_frame(source, frames[index], mode)


def load_frame(source: Source, frame: int | None, mode: str = "L") -> Picture:
    if isinstance(source, np.ndarray):
        return to_picture(array_to_image(source), mode)
    with _opened(source) as opened:
        if isinstance(opened, Image.Image):
            if frame is not None and isinstance(opened, TiffImageFile):
                opened.seek(frame)
            return to_picture(opened, mode, is_ours=opened is not source)
        from inkdigit.pictures.pdf import render_pdf_page

        return to_picture(render_pdf_page(opened, frame or 0, gray=mode == "L"), mode)


@contextmanager
def _opened(source: Encoded | Image.Image) -> Iterator[Image.Image | BinaryIO]:
    """An image, or the file of a PDF. A caller's own image is put back at its frame."""
    if not isinstance(source, Image.Image):
        with _stream(source) as file:
            yield file if _is_pdf(file) else _open_image(file)
        return
    with _CALLERS_IMAGE, _explained():
        frame = source.tell()
        try:
            yield source
        finally:
            source.seek(frame)


def _is_pdf(file: BinaryIO) -> bool:
    """PDF readers allow junk before the header, but a picture may also quote one in its notes."""
    head = file.read(1024)
    file.seek(0)
    if not head:
        raise InkdigitError("The file is empty.")
    return b"%PDF-" in head and not head.startswith(PICTURE_SIGNATURES)


def _open_image(file: BinaryIO) -> Image.Image:
    is_heif = HEIF_BRAND.match(file.read(12), 4)
    file.seek(0)
    if is_heif:
        from pillow_heif import register_heif_opener

        register_heif_opener()
        return Image.open(file, formats=("AVIF", "HEIF"))
    return Image.open(file, formats=FORMATS)


@contextmanager
def _stream(source: Encoded) -> Iterator[BinaryIO]:
    if not isinstance(source, str | os.PathLike | bytes | bytearray | memoryview):
        raise TypeError(
            f"Expected a path, bytes (an open file's .read()), a PIL image or an array, not {type(source)}."
        )
    with _explained(), Path(source).open("rb") if isinstance(source, str | os.PathLike) else io.BytesIO(source) as file:
        yield file


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InkdigitError:
        raise
    except UnidentifiedImageError:
        raise InkdigitError("The file is not a picture or PDF, or is damaged.") from None
    except Image.DecompressionBombError:
        raise LimitError(f"The picture is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except Exception as error:  # decoders raise many kinds for damaged data
        reason = error.strerror if isinstance(error, OSError) else None
        raise InkdigitError(f"{reason}." if reason else f"The picture is damaged or cut short ({error}).") from None
