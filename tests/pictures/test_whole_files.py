"""A file is read whole, or an error says what is missing."""

import base64
import io
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pikepdf
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import inkdigit
from inkdigit.pictures.pages import pages_of
from inkdigit.pictures.sources import load_page

from writing import encoded, written

pytestmark = pytest.mark.filterwarnings("ignore:::PIL")
PICTURE = written("472\n35")
BILEVEL = PICTURE.convert("1", dither=Image.Dither.NONE)
PDF = encoded(PICTURE, "PDF", resolution=200)


def outcomes(*sources):
    return [reading.message or reading.text for reading in inkdigit.read_pages(*sources)]


def changed(change, content=PDF):
    with pikepdf.open(io.BytesIO(content)) as document:
        change(document, document.pages[0])
        document.save(saved := io.BytesIO(), compress_streams=False)
    return saved.getvalue()


def fax_data():
    with Image.open(io.BytesIO(content := encoded(BILEVEL, "TIFF", compression="group4"))) as tiff:
        return content[tiff.tag_v2[273][0] :][: tiff.tag_v2[279][0]]


def png_rows():
    return zlib.compress(np.pad(np.asarray(PICTURE), ((0, 0), (1, 0))).tobytes())


FAX = {"/K": -1, "/Columns": PICTURE.width, "/BlackIs1": True}
CODECS = {
    "raw": (PICTURE.tobytes(), [], {}),
    "flate": (zlib.compress(PICTURE.tobytes()), ["FlateDecode"], {}),
    "colour": (
        zlib.compress(PICTURE.convert("RGB").tobytes()),
        ["FlateDecode"],
        {"/ColorSpace": pikepdf.Name.DeviceRGB},
    ),
    "png": (png_rows(), ["FlateDecode"], {"/DecodeParms": {"/Predictor": 15, "/Columns": PICTURE.width}}),
    "ascii": (base64.a85encode(zlib.compress(PICTURE.tobytes())) + b"~>", ["ASCII85Decode", "FlateDecode"], {}),
    "jpeg": (encoded(PICTURE, "JPEG"), ["DCTDecode"], {}),
    "jpeg without an end": (encoded(PICTURE, "JPEG")[:-2], ["DCTDecode"], {}),
    "progressive": (encoded(PICTURE, "JPEG", progressive=True), ["DCTDecode"], {}),
    "packed jpeg": (zlib.compress(encoded(PICTURE, "JPEG")), ["FlateDecode", "DCTDecode"], {}),
    "jpeg 2000": (encoded(PICTURE, "JPEG2000"), ["JPXDecode"], {}),
    "fax": (fax_data(), ["CCITTFaxDecode"], {"/BitsPerComponent": 1, "/DecodeParms": FAX}),
    "fax without an end": (fax_data()[:-2], ["CCITTFaxDecode"], {"/BitsPerComponent": 1, "/DecodeParms": FAX}),
}


def with_picture(data, filters, more):
    def change(document, page):
        picture = page.Resources.XObject["/image"]
        picture.write(data, filter=[pikepdf.Name(f"/{name}") for name in filters] or None)
        for key, value in more.items():
            picture[key] = value

    return changed(change)


@pytest.mark.parametrize("codec", CODECS)
def test_a_picture_in_a_pdf_is_read_only_if_it_is_whole(codec):
    data, *rest = CODECS[codec]
    whole, *cut = outcomes(*(with_picture(data[: int(len(data) * share)], *rest) for share in (1, 0.9, 0.5, 0)))
    assert whole == "472\n35"
    assert cut == ["A picture on this page is damaged or cut short."] * 3


def in_form_xobject(document, page):
    inner = page.as_form_xobject()
    inner.write(inner.read_bytes())
    page.Resources, page.Contents = {"/XObject": {"/F": inner}}, document.make_stream(b"/F Do")


@pytest.mark.parametrize(
    "change",
    [
        lambda _, page: page.Resources.XObject.__delitem__("/image"),
        lambda _, page: page.obj.__delitem__("/Contents"),
        lambda document, page: (page.Resources.XObject.__delitem__("/image"), in_form_xobject(document, page)),
    ],
)
def test_a_picture_that_is_missing_from_a_pdf_is_no_blank_page(change):
    two_pages = encoded(PICTURE, "PDF", save_all=True, append_images=[written("8")], resolution=200)
    assert outcomes(changed(change, two_pages)) == ["A picture on this page is missing from the PDF.", "8"]


def test_a_page_in_a_nested_page_tree_is_checked_with_the_resources_that_it_inherits():
    with pikepdf.open(io.BytesIO(encoded(PICTURE, "PDF", save_all=True, append_images=[PICTURE] * 3))) as document:
        root, pages = document.Root.Pages, [page.obj for page in document.pages]
        branch = pikepdf.Dictionary(Type=pikepdf.Name.Pages, Parent=root, Kids=pages[1:3], Count=2)
        branch, root.Kids = document.make_indirect(branch), [pages[0]]
        root.Kids.extend([branch, pages[3]])
        branch.Resources, pages[2].Resources = pages[1].Resources, {}
        pages[1].Parent = pages[2].Parent = branch
        del pages[1].Resources
        document.save(nested := io.BytesIO())
    assert [outcome[:9] for outcome in outcomes(nested.getvalue())] == ["472\n35", "472\n35", "A picture", "472\n35"]


def test_a_sound_pdf_is_read_however_it_is_built():
    with pikepdf.open(io.BytesIO(PDF)) as document:
        document.attachments["invoice.xml"] = b"<a/>"
        document.save(locked := io.BytesIO(), encryption=pikepdf.Encryption(owner="x", user=""), linearize=True)
    assert outcomes(changed(in_form_xobject), locked.getvalue(), b"junk\n" + PDF) == ["472\n35"] * 3
    assert outcomes(changed(lambda document, _: document.add_blank_page())) == ["472\n35", ""]


def test_a_pdf_that_understates_its_pages_loses_none_in_silence():
    content = encoded(PICTURE, "PDF", save_all=True, append_images=[PICTURE])
    assert outcomes(content.replace(b"/Count 2", b"/Count 1")) == [
        "The PDF is damaged: its count of pages is 1, but it holds 2."
    ]


def test_a_pdfs_own_unit_of_length_counts():
    def enlarge(_, page):
        page.UserUnit = 10

    content = changed(enlarge, encoded(PICTURE, "PDF", resolution=2000))
    assert outcomes(content) == ["472\n35"]
    assert load_page(content).width == pytest.approx(PICTURE.width, abs=1)


def test_pdfs_that_are_joined_or_archived_are_not_taken_for_one():
    Path("scans").mkdir()
    Path("scans/a.pdf").write_bytes(PDF + PDF)
    with zipfile.ZipFile("scans/b.zip", "w") as archive, tarfile.open("scans/c.tar", "w") as tar:
        for name in ("1.pdf", "2.pdf"):
            Path(name).write_bytes(PDF)
            archive.write(name)
            tar.add(name)
    joined, *archives = outcomes(*inkdigit.find_pictures("scans"), "scans/c.tar")
    assert "several PDFs joined" in joined
    assert set(archives) == {"The file is an archive. Unpack it first."}


def test_scans_attached_to_a_pdf_are_not_passed_over():
    def attach(document, _):
        document.attachments["scan.pdf"] = PDF

    def make_portfolio(document, _):
        document.Root.Collection = {"/Type": pikepdf.Name.Collection}

    cover, attached, portfolio = outcomes(changed(attach), changed(make_portfolio, changed(attach)))
    assert (cover, "not read, such as 'scan.pdf'" in attached, "portfolio" in portfolio) == ("472\n35", True, True)


@pytest.mark.parametrize("compression", ["raw", "group4"])
@given(share=st.floats(0.01, 1))
def test_a_tiff_cut_anywhere_gives_all_its_pages_or_an_error(compression, share):
    page = BILEVEL.resize((24, 16))
    content = encoded(page, "TIFF", save_all=True, append_images=[page] * 2, compression=compression)
    try:
        pages = [each.load().pixels for each in pages_of(content[: int(len(content) * share)])]
    except inkdigit.InkdigitError:
        assert share < 1
    else:
        assert np.array_equal(pages, [np.asarray(page.convert("L"))] * 3)


def test_a_tiff_cut_in_a_pages_directory_says_that_pages_are_missing():
    content = encoded(BILEVEL, "TIFF", save_all=True, append_images=[BILEVEL] * 2, compression="group4")
    with Image.open(io.BytesIO(content)) as tiff:
        tiff.seek(1)
        end = tiff.tag_v2.offset + 2 + 12 * len(tiff.tag_v2)
    assert outcomes(content[:end])[2:] == ["The file is damaged or cut short: this page and any after it are missing."]


@pytest.mark.parametrize(("primary", "texts"), [(0, ["4", "7", "35"]), (1, ["7", "4", "35"])])
def test_every_photo_of_a_heic_is_a_page_and_the_primary_one_is_the_first(primary, texts):
    pillow_heif.register_heif_opener()
    first, *more = (written(text).convert("RGB") for text in ("4", "7", "35"))
    assert outcomes(encoded(first, "HEIF", save_all=True, append_images=more, primary_index=primary)) == texts


def test_a_phones_200_megapixel_jpeg_is_read():
    photo, limit = Image.new("L", (16320, 12240), 255), Image.MAX_IMAGE_PIXELS
    photo.paste(written("472").resize((4000, 2000)), (6000, 5000))
    reading = inkdigit.read(content := encoded(photo, "JPEG"))
    assert (reading.text, reading.width, reading.height) == ("472", 16320, 12240)
    larger = content.replace(struct.pack(">HH", 12240, 16320), struct.pack(">HH", 20000, 20000), 1)
    assert "limit of 260 megapixels" in inkdigit.read(larger).message
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(("format", "openings"), [("PDF", 8), ("TIFF", 1)])
def test_a_long_file_is_not_opened_for_each_page_and_is_closed_at_its_end(monkeypatch, format, openings):
    first, *rest = (Image.new("L", (16, 16), shade) for shade in range(250))
    first.save("long", format, save_all=True, append_images=rest)
    pages, opened, open_path = pages_of("long"), [], Path.open
    monkeypatch.setattr(Path, "open", lambda *given: opened.append(open_path(*given)) or opened[-1])
    assert [page.load().pixels.mean() for page in pages] == pytest.approx(range(250), abs=0.5)
    assert [file.closed for file in opened] == [True] * openings


def test_a_damaged_page_of_a_long_file_costs_no_other():
    def without_a_picture(document, page):
        del document.pages[7].Resources.XObject["/image"]

    page = Image.new("L", (16, 16), 255)
    content = changed(without_a_picture, encoded(page, "PDF", save_all=True, append_images=[page] * 149))
    assert [index for index, outcome in enumerate(outcomes(content)) if outcome] == [7]
