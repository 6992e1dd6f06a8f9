import base64
import io
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps, TiffImagePlugin

import inkdigit
from inkdigit import InkdigitError
from inkdigit.pictures.pixels import UPRIGHTING, WORKING_PIXELS
from inkdigit.pictures.sources import count_pages, load_page

from writing import encoded, ink_of, written

pillow_heif.register_heif_opener()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")
PICTURE = written("472")
PIXELS = np.asarray(PICTURE)
ONE_BIT = 255 * (PIXELS > 127)


def assert_same_picture(source, expected=PIXELS):
    picture = load_page(source)
    assert (picture.height, picture.width) == expected.shape
    assert np.abs(picture.pixels.astype(int) - expected).mean() < 3


def test_open_files_and_data_urls_are_read_like_bytes():
    PICTURE.save(just_saved := io.BytesIO(), "PNG")
    PICTURE.save("a.png")
    content = just_saved.getvalue()
    url = f"data:image/png;base64,{base64.b64encode(content).decode()}"
    reading_end, writing_end = os.pipe()
    with os.fdopen(writing_end, "wb") as pipe:
        pipe.write(encoded(PICTURE.convert("1", dither=Image.Dither.NONE)))
    with Path("a.png").open("rb") as file, os.fdopen(reading_end, "rb") as pipe:
        assert [inkdigit.read(source) for source in (just_saved, file, url)] == [inkdigit.read(content)] * 3
        assert inkdigit.read(pipe).text == "472"
        assert [sheet.values["1"].text for sheet in inkdigit.read_stack(url, file, "a.png").sheets] == ["472"] * 3
        assert (just_saved.tell(), file.closed) == (len(content), False)
    faults = {"closed": file, '"rb"': io.StringIO(), "valid base64": url + "!", "not in base64": "data:text/plain,7"}
    assert all(cause in inkdigit.read(source).message for cause, source in faults.items())


def on_transparent(colour):
    picture = Image.new("RGBA", PICTURE.size, colour)
    picture.putalpha(ink_of("472"))
    return picture


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("PNG", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("JPEG", mode) for mode in ("L", "RGB", "CMYK")),
        *(("TIFF", mode) for mode in ("1", "CMYK", "F", "I")),
        *((format, "RGB") for format in ("BMP", "GIF", "WEBP", "HEIF", "AVIF", "PPM")),
    ],
)
def test_every_format_and_mode_gives_the_same_pixels(format, mode):
    assert_same_picture(
        encoded(PICTURE.convert(mode, dither=Image.Dither.NONE), format), ONE_BIT if mode == "1" else PIXELS
    )


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("scale", [16, 257])
def test_twelve_and_sixteen_bits_are_scaled_not_clipped(format, scale):
    assert_same_picture(encoded(Image.fromarray(PIXELS.astype(np.uint16) * scale), format))


@pytest.mark.parametrize(
    "array",
    [
        PIXELS / 255,
        PIXELS.astype(float),
        PIXELS > 127,
        PIXELS[..., None],
        np.dstack([PIXELS] * 3),
        PIXELS / 127.5 - 1,
        PIXELS / 250,
    ],
)
def test_arrays_of_any_type_and_range_give_the_same_pixels(array):
    assert_same_picture(array, ONE_BIT if array.dtype == bool else PIXELS)


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 4)), np.zeros((3, 9, 9)), np.full((9, 9), np.nan)])
def test_an_array_that_is_no_picture_is_an_error(array):
    assert inkdigit.read(array).status == "error"


def test_transparency_is_paper():
    assert_same_picture(encoded(on_transparent("black")))
    assert_same_picture(encoded(on_transparent("white")), 255 - PIXELS)
    assert_same_picture(
        encoded(PICTURE.point(lambda v: 255 * (v > 127)).convert("P"), "GIF", transparency=255), ONE_BIT
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_every_exif_orientation_is_turned_upright(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = PICTURE.transpose(UPRIGHTING[{6: 8, 8: 6}.get(orientation, orientation)])
    Path("photo").write_bytes(content := encoded(stored, format, exif=exif.tobytes()))
    with Image.open(io.BytesIO(content)) as opened:
        for source in ("photo", content, opened):
            assert_same_picture(source)
    with Image.open(io.BytesIO(content)) as opened:
        assert ImageOps.exif_transpose(opened).size == PICTURE.size


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_large_picture_is_worked_on_small_but_keeps_its_size(format):
    picture = load_page(encoded(Image.new("L", (4001, 3001), 200), format))
    assert (picture.width, picture.height) == (4001, 3001)
    assert picture.pixels.size <= WORKING_PIXELS
    assert (picture.pixels == 200).all()


@pytest.mark.parametrize("side", [11_500, 60_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_from_the_header(side):
    content = bytearray(encoded(PICTURE))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    assert "limit of 120 megapixels" in inkdigit.read(bytes(content)).message


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP", "HEIF", "PDF"])
def test_a_file_cut_short_is_one_error(format):
    content = encoded(PICTURE, format)
    assert [reading.status for reading in inkdigit.read_pages(content[: len(content) * 2 // 3])] == ["error"]


@pytest.mark.parametrize("compression", ["raw", "group4"])
@pytest.mark.parametrize("share", [0.4, 0.5, 0.7, 0.9])
def test_a_stack_cut_short_does_not_pass_for_a_shorter_one(compression, share):
    page = PICTURE.convert("1", dither=Image.Dither.NONE)
    content = encoded(page, "TIFF", save_all=True, append_images=[page] * 2, compression=compression)
    assert list(inkdigit.read_pages(content[: int(len(content) * share)]))[-1].status == "error"


def test_a_pdf_whose_scan_is_damaged_is_not_a_blank_page():
    content = encoded(PICTURE, "PDF")
    start = content.index(b"\xff\xd8")
    assert inkdigit.read(content[:start] + bytes(300) + content[start + 300 :]).status == "error"
    assert inkdigit.read(encoded(Image.new("L", (99, 99), 255), "PDF")).status == "empty"


def test_a_pil_image_gives_all_its_pages_and_stays_at_its_frame():
    stack = Image.open(io.BytesIO(encoded(written("4"), "TIFF", save_all=True, append_images=[written("7")])))
    stack.seek(1)
    assert [reading.text for reading in inkdigit.read_pages(stack)] == ["4", "7"]
    assert inkdigit.read(stack).text == "7"


def test_white_ink_on_a_transparent_canvas_with_a_black_frame_is_read():
    assert inkdigit.read(ImageOps.expand(on_transparent("white"), 1, "black")).text == "472"


def test_a_pdf_with_a_password_says_so():
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /ID [<00> <00>] /Root" % (
        b"11" * 32,
        b"22" * 32,
    )
    assert "password" in inkdigit.read(encoded(PICTURE, "PDF").replace(b"/Root", lock)).message


@given(st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "TIFF"]), st.integers(0, 120), st.integers(0, 255))
def test_a_changed_byte_gives_a_picture_or_a_message(format, place, value):
    content = bytearray(encoded(PICTURE.resize((20, 12)), format))
    content[place] = value
    try:
        assert load_page(content, count_pages(content) - 1).pixels.ndim == 2
    except InkdigitError as error:
        assert str(error)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_fax_with_oblong_pixels_is_stretched_back(orientation):
    fax, dpi = PICTURE.reduce((1, 2)), (200, 100)
    if orientation == 6:
        fax, dpi = fax.transpose(Image.Transpose.ROTATE_90), dpi[::-1]
    picture = load_page(encoded(fax, "TIFF", dpi=dpi, tiffinfo={274: orientation}))
    assert (picture.width, picture.height) == PICTURE.size == picture.pixels.shape[::-1]
    assert_same_picture(encoded(PICTURE, dpi=dpi))  # other formats often keep a resolution that no longer holds


@pytest.mark.parametrize(("kinds", "texts"), [((2, 1, 2), "47"), ((0, 4, 0), "47"), ((1, 1, 1), "447")])
def test_a_scanners_preview_or_mask_is_no_page(kinds, texts):
    frames = [written("4"), written("4").reduce(2), written("7")]
    with TiffImagePlugin.AppendingTiffWriter(stack := io.BytesIO()) as file:
        for frame, kind in zip(frames, kinds, strict=True):
            frame.save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    assert [(x.page, x.text) for x in inkdigit.read_pages(stack.getvalue())] == list(enumerate(texts, 1))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0II*\0", b"Exif\0\0%PDF-1.7"])
def test_odd_metadata_spoils_no_picture(format, exif):
    assert_same_picture(encoded(PICTURE, format, exif=exif, dpi=(96, 96)))
