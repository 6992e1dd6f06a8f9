"""Pages of a PDF as images."""

import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import PurePath
from typing import Any, BinaryIO

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from inkdigit.errors import BundleError, InkdigitError
from inkdigit.pictures.formats import SUFFIXES
from inkdigit.pictures.pdf_structure import DAMAGED, check_page, contents_of, structure_of
from inkdigit.pictures.pixels import WORKING_PIXELS, check_size

DPI = 200
NEARLY_BLANK = 0.99  # the share of pure white
# A header soon after an end, and in no object, where an attached file's would be.
SEAM, SEAM_BYTES = re.compile(rb"%%EOF(?:(?!obj|%%EOF).){0,4000}?%PDF-[0-9]", re.DOTALL), 4096
CHUNK_BYTES = 2**22
_PDFIUM = threading.RLock()  # it is not thread-safe, even across documents


def count_pdf_pages(file: BinaryIO) -> int:
    """Attached scans count as one more page, so that loading it says that they were not read."""
    if _is_joined(file):
        raise BundleError("The file is several PDFs joined end to end. Give them one by one, or merge them properly.")
    with _opened(file) as document, _pdfium():
        pages = len(document)
    contents = contents_of(file)
    if contents.is_portfolio:
        raise BundleError("The PDF is a portfolio of other files. Save those from a PDF viewer, and read them.")
    if contents.pages != pages:
        raise InkdigitError(f"The PDF is damaged: its count of pages is {pages:,}, but it holds {contents.pages:,}.")
    return pages + bool(_scans(contents.attachments))


@contextmanager
def pdf_renderer(file: BinaryIO) -> Iterator[Callable[[int, bool], Image.Image]]:
    """From a page's index, and whether gray will do, to its image. PDFium keeps each page's data until the end."""
    with _opened(file) as document, structure_of(file) as structure:
        yield partial(_rendered, file, document, structure)


def _rendered(file: BinaryIO, document: Any, structure: Any, index: int, gray: bool) -> Image.Image:
    """At 200 dpi, or less for a page so large that it would exceed the working size."""
    try:
        unit = check_page(structure, index, _only_picture)
    except IndexError:
        if not (names := _scans(contents_of(file).attachments)):
            raise
        raise InkdigitError(
            f"The PDF has attached files that were not read, such as {names[0]!r}. Save them from a PDF viewer."
        ) from None
    with _pdfium(), closing(document[index]) as page:
        scans = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
        for scan in scans:
            check_size(*scan.get_px_size())
        width, height = (max(side, 1 / unit) for side in page.get_size())
        scale = min(unit * DPI / 72, 0.99 * math.sqrt(WORKING_PIXELS / (width * height)))
        # In colour, which PDFium draws twice as fast as gray.
        with closing(page.render(scale, prefer_bgrx=True)) as bitmap:
            pixels = cv2.cvtColor(bitmap.to_numpy(), cv2.COLOR_BGRA2GRAY if gray else cv2.COLOR_BGRA2RGB)
        # PDFium draws nothing for a damaged scan, but fails if asked for it. A stamp may still show.
        if np.mean(pixels[::7, ::7] == 255) > NEARLY_BLANK:
            for scan in scans:
                left, bottom, right, top = scan.get_bounds()
                if (right - left) * (top - bottom) > width * height / 4:  # and so no mere logo
                    scan.get_bitmap()
    return Image.fromarray(pixels)


def _is_joined(file: BinaryIO) -> bool:
    """PDFium would show only one of the documents."""
    file.seek(0)
    chunk = b""
    while more := file.read(CHUNK_BYTES):
        if SEAM.search(chunk := chunk[-SEAM_BYTES:] + more):
            return True
    return False


def _scans(names: list[str]) -> list[str]:
    return [name for name in names if PurePath(name).suffix.lower() in SUFFIXES]


def _only_picture(content: bytes) -> bytes:
    with _opened(content) as document, _pdfium(), closing(document[0]) as page:
        return bytes(next(page.get_objects()).get_bitmap().buffer)


@contextmanager
def _opened(file: BinaryIO | bytes) -> Iterator[pypdfium2.PdfDocument]:
    with _pdfium():
        document = pypdfium2.PdfDocument(file)
    try:
        with _pdfium():
            document.init_forms()  # or values typed into a form would not be drawn
        yield document
    finally:
        with _PDFIUM:
            document.close()


@contextmanager
def _pdfium() -> Iterator[None]:
    try:
        with _PDFIUM:
            yield
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise InkdigitError("The PDF is locked with a password." if is_locked else DAMAGED) from None
