"""What PDFium passes over in silence: attached files, a page's unit, and pictures that are missing or cut short."""

import io
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import pikepdf

from inkdigit.errors import InkdigitError
from inkdigit.pictures.pixels import check_size

DAMAGED = "The PDF is damaged."
MISSING = "A picture on this page is missing from the PDF."
CUT_SHORT = "A picture on this page is damaged or cut short."
CHANNELS = {"/DeviceRGB": 3, "/CalRGB": 3, "/Lab": 3, "/DeviceCMYK": 4}
LAST_PART = {"/DCTDecode": b"\xff\xda", "/JPXDecode": b"\xff\x90"}  # the markers that start a scan and a tile
PROGRESSIVE, END_OF_JPEG = b"\xff\xc2", b"\xff\xd9"
END_OF_FAX = "000000000001" * 2
NOISE = bytes(range(1, 255)) * 4

DrawPicture = Callable[[bytes], bytes]  # from a PDF of one picture to its pixels


@dataclass(frozen=True)
class Contents:
    pages: int
    attachments: list[str]
    is_portfolio: bool


def contents_of(file: BinaryIO) -> Contents:
    with structure_of(file) as document:
        names = [each.filename or key for key, each in document.attachments.items()]
        return Contents(len(document.pages), names, "/Collection" in document.Root)


def check_page(document: Any, index: int, draw: DrawPicture) -> float:
    """Raises InkdigitError unless the page's pictures are whole. Returns its unit of length, in points."""
    with _explained():
        page, resources = _page(document, index)
        if not page.get("/Contents") and resources.get("/XObject"):
            raise InkdigitError(MISSING)
        for picture in _pictures(page, resources, set()):
            check_size(int(picture.Width), int(picture.Height))
            if not _is_whole(picture, draw):
                raise InkdigitError(CUT_SHORT)
        return max(float(page.get("/UserUnit", 1)), 0) or 1


@contextmanager
def structure_of(file: BinaryIO) -> Iterator[Any]:
    with _explained(), pikepdf.open(file, inherit_page_attributes=False) as document:
        yield document


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except pikepdf.PdfError:
        raise InkdigitError(DAMAGED) from None


def _page(document: Any, index: int) -> tuple[Any, Any]:
    """A page and its resources, from the page tree. `document.pages` would load every page into memory."""
    node = document.Root.Pages
    resources = node.get("/Resources", {})
    while "/Kids" in node:
        kids = node.Kids
        place, index = (index, 0) if node.get("/Count") == len(kids) else (0, index)
        while index >= (count := int(kids[place].get("/Count", 0)) if "/Kids" in kids[place] else 1):
            place, index = place + 1, index - count
        node = kids[place]
        resources = node.get("/Resources", resources)
    return node, resources


def _pictures(owner: Any, resources: Any, seen: set[tuple[int, int]]) -> Iterator[Any]:
    """Those that a page draws, itself or through its form XObjects."""
    for instruction in pikepdf.parse_content_stream(owner, "Do"):
        for name in instruction.operands[-1:]:
            if not isinstance(drawn := resources.get("/XObject", {}).get(name), pikepdf.Stream):
                raise InkdigitError(MISSING)
            if drawn.objgen in seen:
                continue
            seen.add(drawn.objgen)
            if drawn.get("/Subtype") == "/Image":
                yield drawn
            elif drawn.get("/Subtype") == "/Form":
                own: Any = drawn.get("/Resources", {})
                yield from _pictures(drawn, own if "/XObject" in own else resources, seen)


def _is_whole(picture: Any, draw: DrawPicture) -> bool:
    filters, options = _listed(picture.get("/Filter")), _listed(picture.get("/DecodeParms"))
    codec = str(filters[-1]) if filters else ""
    if codec == "/JBIG2Decode":  # it has no mark at its end
        return bool(picture.read_raw_bytes())
    if codec not in (*LAST_PART, "/CCITTFaxDecode"):
        return _has_all_rows(picture, filters, options)
    with pikepdf.new() as scratch:
        packed = scratch.make_stream(picture.read_raw_bytes())
        if filters[:-1]:
            packed.Filter = filters[:-1]
        data = packed.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    if codec == "/CCITTFaxDecode":
        return END_OF_FAX in f"{int.from_bytes(data):b}" or _needs_no_more(picture, data, b"", draw)
    if data.rfind(END_OF_JPEG) > data.rfind(LAST_PART[codec]):
        return True
    return codec == "/DCTDecode" and PROGRESSIVE not in data and _needs_no_more(picture, data, END_OF_JPEG, draw)


def _needs_no_more(picture: Any, data: bytes, end: bytes, draw: DrawPicture) -> bool:
    """Some scanners write no mark at the end. A decoder that has every row never looks at what follows."""
    return bool(data) and draw(_alone(picture, data + end)) == draw(_alone(picture, data + NOISE + end))


def _has_all_rows(picture: Any, filters: list[Any], options: list[Any]) -> bool:
    space = _listed(picture.get("/ColorSpace")) or [""]
    channels = int(space[1].N) if space[0] == "/ICCBased" else CHANNELS.get(str(space[0]), 1)
    row = math.ceil(int(picture.Width) * min(channels, 4) * min(int(picture.get("/BitsPerComponent", 1)), 16) / 8)
    if filters != ["/FlateDecode"]:
        return len(picture.read_bytes(pikepdf.StreamDecodeLevel.specialized)) >= row * int(picture.Height)
    row += any(each and each.get("/Predictor", 1) >= 10 for each in options)  # a PNG filter's byte
    size = row * int(picture.Height)
    try:  # zlib stops at that size, where qpdf would unpack any amount
        return len(zlib.decompressobj().decompress(picture.read_raw_bytes(), size)) == size
    except zlib.error:
        return False


def _alone(picture: Any, data: bytes) -> bytes:
    """A PDF that holds only this picture, with `data` for its last filter to decode."""
    with pikepdf.new() as document:
        copy, last = document.copy_foreign(picture), len(_listed(picture.Filter)) - 1
        options = _listed(copy.get("/DecodeParms"))[last:]
        copy.write(data, filter=_listed(copy.Filter)[last], decode_parms=options[0] if options else None)
        page = document.add_blank_page()
        page.Resources, page.Contents = {"/XObject": {"/I": copy}}, document.make_stream(b"/I Do")
        document.save(content := io.BytesIO(), compress_streams=False)
    return content.getvalue()


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, pikepdf.Array) else [value]
