"""A path, bytes, an open file, a data URL, an image or an array as pages.

Contents decide the format, never the file's name.
"""

import base64
import hashlib
import io
import math
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO, TypeGuard

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.pictures.formats import SUFFIXES as SUFFIXES
from inkdigit.pictures.formats import is_pdf, open_image
from inkdigit.pictures.pixels import MAX_PIXELS, Picture, array_to_image, to_picture
from inkdigit.pictures.tiff import page_frames, seek_page

Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview
Source = Encoded | IO[bytes] | Image.Image | NDArray[np.generic]
LoadFrame = Callable[[int | None, str], Picture]  # from a frame and a mode

MAX_PAGES = 10_000
SMALL_BYTES, SMALL_PIXELS = 500_000, 1_000_000
DATA_URL = re.compile(r"data:([\w.+-]+/[^,]*|;[^,]*)?,")
_CALLERS_IMAGE = threading.Lock()  # loading or seeking changes a PIL image, which threads may share


def is_path(source: Source) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and not DATA_URL.match(source))


def source_name(source: Source) -> str | None:
    return os.fspath(source) if is_path(source) else None


def unwrapped(source: Source) -> Encoded | Image.Image | NDArray[np.generic]:
    """A data URL or an open file as its bytes, and any other source as it is."""
    if isinstance(source, str) and not is_path(source):
        head, _, text = source.partition(",")
        if not head.endswith(";base64"):
            raise InkdigitError("The data URL is not in base64.")
        return from_base64(text)
    if isinstance(source, str | os.PathLike | bytes | bytearray | memoryview | Image.Image | np.ndarray):
        return source
    if not hasattr(source, "read"):
        raise TypeError(
            f"Expected a path, bytes, an open file, a data URL, a PIL image or an array, not {type(source)}."
        )
    return _content_of(source)


def from_base64(text: str) -> bytes:
    """It may have line breaks, the alphabet for URLs and no padding. A web form turns each + into a space."""
    text = text.strip().rstrip("=\r\n").translate(str.maketrans(" -_", "++/", "\r\n"))
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        raise InkdigitError("The picture is not valid base64.") from None


def _content_of(file: IO[bytes]) -> bytes:
    """From its start, since a picture that has just been saved leaves a file at its end. It is put back there."""
    if getattr(file, "closed", False):
        raise InkdigitError("The file is closed. Read it inside the `with` block that opens it.")
    if isinstance(file, io.TextIOBase):
        raise InkdigitError('The file is open as text. Open it with "rb".')
    with _explained():
        if not getattr(file, "seekable", lambda: False)():
            return file.read()
        place = file.tell()
        file.seek(0)
        content = file.read()
        file.seek(place)
        return content


def checksum_of(source: Source) -> str | None:
    """Of a file's bytes. It starts with letters, so that no spreadsheet takes it for a number."""
    if isinstance(source := unwrapped(source), Image.Image | np.ndarray):
        return None
    with suppress(InkdigitError), _stream(source) as file:
        digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
        return f"sha{digest.hexdigest()[:12]}"
    return None


def is_small(content: bytes) -> bool:
    """Whether this is sure to be one page that is quick to read, going by its header."""
    with suppress(InkdigitError), _stream(content) as file:
        if len(content) <= SMALL_BYTES and not is_pdf(file):
            return math.prod(Image.open(file, formats=("PNG", "JPEG", "BMP", "GIF", "WEBP")).size) <= SMALL_PIXELS
    return False


def frames_of(source: Source) -> Sequence[int]:
    """Where each page lies in the file. Of an animation, only the first frame counts."""
    if isinstance(source := unwrapped(source), np.ndarray):
        return [0]
    with _opened(source) as opened:
        if isinstance(opened, Image.Image):
            frames: Sequence[int] = _image_frames(opened)
        else:
            from inkdigit.pictures.pdf import count_pdf_pages

            frames = range(count_pdf_pages(opened))
    if len(frames) > MAX_PAGES or (frames and frames[-1] >= 2 * MAX_PAGES - 1):  # a TIFF may have a preview of each
        raise LimitError(f"The file has more than the limit of {MAX_PAGES:,} pages.")
    return frames


def _image_frames(image: Image.Image) -> list[int]:
    if isinstance(image, TiffImageFile):
        return page_frames(image, 2 * MAX_PAGES + 1)
    if _is_album(image):  # it opens at its primary photo
        return sorted(range(getattr(image, "n_frames", 1)), key=lambda frame: frame != image.tell())
    return [0]


def _is_album(image: Image.Image) -> bool:
    return image.format == "HEIF" and "sequence" not in getattr(image, "custom_mimetype", "")


def count_pages(source: Source) -> int:
    return len(frames_of(source))


def load_page(source: Source, index: int | None = None, mode: str = "L") -> Picture:
    """One page, upright, in mode "L" or "RGB". By default the first, or the frame that a PIL image stands at."""
    source = unwrapped(source)
    if index is None and isinstance(source, Image.Image):
        return load_frame(source, None, mode)
    if not 0 <= (index := index or 0) < len(frames := frames_of(source)):
        raise InkdigitError(f"There is no page {index + 1}.")
    return load_frame(source, frames[index], mode)


def load_frame(source: Source, frame: int | None, mode: str = "L") -> Picture:
    if isinstance(source := unwrapped(source), np.ndarray):
        return to_picture(array_to_image(source), mode)
    with frame_loader(source, is_for_one=True) as load:
        return load(frame, mode)


@contextmanager
def frame_loader(source: Encoded | Image.Image, is_for_one: bool = False) -> Iterator[LoadFrame]:
    """Opens the source once, for any number of frames."""
    with _opened(source) as opened:
        if isinstance(opened, Image.Image):
            yield _explained()(partial(_image_frame, opened, is_for_one and opened is not source))
            return
        from inkdigit.pictures.pdf import pdf_renderer

        with pdf_renderer(opened) as render:
            yield _explained()(lambda frame, mode: to_picture(render(frame or 0, mode == "L"), mode))


def _image_frame(image: Image.Image, is_ours: bool, frame: int | None, mode: str) -> Picture:
    if frame is not None and isinstance(image, TiffImageFile):
        seek_page(image, frame)
    elif frame is not None and _is_album(image):
        image.seek(frame)
    return to_picture(image, mode, is_ours)


@contextmanager
def _opened(source: Encoded | Image.Image) -> Iterator[Image.Image | BinaryIO]:
    """An image, or the file of a PDF. A caller's own image is put back at its frame."""
    if not isinstance(source, Image.Image):
        with _stream(source) as file:
            yield file if is_pdf(file) else open_image(file)
        return
    with _CALLERS_IMAGE, _explained():
        frame = source.tell()
        try:
            yield source
        finally:
            source.seek(frame)


@contextmanager
def _stream(source: Encoded) -> Iterator[BinaryIO]:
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
