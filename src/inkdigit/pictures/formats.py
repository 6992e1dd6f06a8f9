"""Tell a file's format by its first bytes, and open it."""

import re
import threading
from typing import BinaryIO

from PIL import Image

from inkdigit.errors import BundleError, InkdigitError
from inkdigit.pictures.pixels import MAX_JPEG_PIXELS

# Named, because Pillow would also hand PostScript to Ghostscript. The commonest come first.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .bmp .gif .pbm .pgm .ppm .tif .tiff .webp .jp2 .avif .heic .heif .pdf".split()  # noqa: SIM905
)
JPEG_SIGNATURE = b"\xff\xd8\xff"
PICTURE_SIGNATURES = (JPEG_SIGNATURE, b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8", b"RIFF")
HEIF_BRAND = re.compile(b"ftyp(he[iv][cxms]|mif1|msf1)")
ARCHIVE = re.compile(rb"PK\x03\x04|Rar!|7z\xbc\xaf|.{257}ustar", re.DOTALL)
_PILLOWS_LIMIT = threading.Lock()


def is_pdf(file: BinaryIO) -> bool:
    """PDF readers allow junk before the header, but a picture may also quote one in its notes."""
    head = file.read(1024)
    file.seek(0)
    if not head:
        raise InkdigitError("The file is empty.")
    if ARCHIVE.match(head):
        # One that stores a PDF uncompressed would pass for that PDF.
        raise (BundleError if b"%PDF-" in head else InkdigitError)("The file is an archive. Unpack it first.")
    return b"%PDF-" in head and not head.startswith(PICTURE_SIGNATURES)


def open_image(file: BinaryIO) -> Image.Image:
    head = file.read(12)
    file.seek(0)
    if HEIF_BRAND.match(head, 4):
        from pillow_heif import register_heif_opener

        register_heif_opener()
        return Image.open(file, formats=("AVIF", "HEIF"))
    try:
        return Image.open(file, formats=FORMATS)
    except Image.DecompressionBombError:
        if not head.startswith(JPEG_SIGNATURE):
            raise
        return _open_large_jpeg(file)


def _open_large_jpeg(file: BinaryIO) -> Image.Image:
    """Pillow's limit is below a phone's 200 megapixels. It is process-wide, so it is raised for the header alone."""
    file.seek(0)
    with _PILLOWS_LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_JPEG_PIXELS
        try:
            return Image.open(file, formats=("JPEG",))
        finally:
            Image.MAX_IMAGE_PIXELS = limit
