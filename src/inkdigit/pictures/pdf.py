"""Pages of a PDF as images."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import cv2
import numpy as np
import pypdfium2
from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.pictures.decoding import WORKING_PIXELS, check_size

DPI = 200
NEARLY_BLANK = 0.99  # the share of pure white
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents


def count_pdf_pages(file: BinaryIO) -> int:
    with _opened(file) as document:
        return len(document)


def render_pdf_page(file: BinaryIO, index: int, gray: bool) -> Image.Image:
    """At 200 dpi, or less for a page so large that it would exceed the working size."""
    with _opened(file) as document, closing(document[index]) as page:
        scans = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
        for scan in scans:
            check_size(*scan.get_px_size())
        width, height = (max(side, 1) for side in page.get_size())
        scale = min(DPI / 72, 0.99 * math.sqrt(WORKING_PIXELS / (width * height)))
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


@contextmanager
def _opened(file: BinaryIO) -> Iterator[pypdfium2.PdfDocument]:
    """Opened anew for each page: PDFium keeps what it has parsed until the document is closed."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(file)) as document:
            document.init_forms()  # or values typed into a form would not be drawn
            yield document
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise InkdigitError("The PDF is locked with a password." if is_locked else "The PDF is damaged.") from None
