import dataclasses
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import inkdigit
from inkdigit import read

from writing import HEIGHT, encoded, ink_of, printed, shadowed, written

PAGE = "4725 306\n9183\n57 24 68"


@pytest.mark.parametrize("text", [*"0123456789", "6602", "113", "1000", "7.5", "7,5", "-3", "007", "12 345", PAGE])
def test_text_is_kept_as_written(text):
    assert read(written(text)).text == text


@pytest.mark.parametrize(
    ("text", "pattern"),
    [("+4", r"\+?\d"), ("37/40", r"\d+/\d+"), ("3/4/25", r"(\d+/){2}\d\d"), ("8:30", r"\d:\d\d"), ("7½", r"\d½?")],
)
def test_signs_and_fractions_come_back_as_written_and_patterns_take_them(text, pattern):
    (number,) = read(written(text), pattern=pattern).numbers
    assert (read(written(text)).text, number.text) == (text, text)
    assert number.reason != "does not fit the pattern"


def test_a_mirrored_number_is_right_or_unsure():
    reading = read(ImageOps.mirror(written("4725")))
    assert reading.text == "4725" or reading.status == "unsure"


@pytest.mark.parametrize(("gap", "text"), [(-3, "3652"), (60, "3652"), (160, "3 6 5 2")])
def test_even_digits_are_one_number_unless_well_apart(gap, text):
    assert read(written("3652", gap=gap)).text == text


@pytest.mark.parametrize(
    ("ink", "paper"), [("white", "black"), ("red", "white"), ("#aaa", "#ddd"), ("#00a", "#fe9"), ("#ddd", "#253")]
)
def test_colours_and_shadows_do_not_matter(ink, paper):
    picture = ImageOps.colorize(ink_of("4725"), paper, ink)
    assert read(picture).text == read(shadowed(picture.convert("L"))).text == "4725"


@pytest.mark.parametrize("zoom", [0.22, 0.5, 3, 14])
def test_size_does_not_matter(zoom):
    assert read(ImageOps.scale(written("472"), zoom)).text == "472"


def test_a_small_thin_digit_at_the_edge_of_a_large_photo_is_found_in_place():
    photo = Image.new("L", (4000, 3000), 210)
    ImageDraw.Draw(photo).line([(3900, 2890), (3945, 2890), (3915, 2960)], 60, 3)
    (number,) = read(encoded(shadowed(photo), "JPEG")).numbers
    assert number.text == "7"
    assert number.box == pytest.approx((3900, 2890, 3945, 2960), abs=12)


@pytest.mark.parametrize(
    ("text", "strokes"),
    [
        ("1", [[(55, 10), (55, 110)]]),
        ("1", [[(20, 55), (60, 10), (60, 110)]]),
        ("1", [[(35, 30), (55, 10), (55, 110)], [(25, 110), (85, 110)]]),
        ("7", [[(20, 10), (80, 10), (45, 110)], [(35, 60), (90, 60)]]),
        ("4", [[(35, 10), (20, 70), (90, 70)], [(70, 30), (70, 110)]]),
        ("5", [[(30, 15), (25, 55), (60, 50), (78, 75), (62, 105), (20, 102)], [(42, 12), (90, 8)]]),
        ("9", [[(75, 20), (50, 8), (25, 25), (35, 55), (72, 40), (75, 20), (75, 90), (55, 112), (25, 100)]]),
        ("0", [[(50, 10), (25, 30), (22, 85), (50, 110), (78, 85), (76, 30), (50, 10)], [(80, 10), (20, 110)]]),
    ],
)
def test_regional_forms_are_read(text, strokes):
    canvas = Image.new("L", (110, 125), 255)
    for stroke in strokes:
        ImageDraw.Draw(canvas).line(stroke, 0, 5, joint="curve")
    assert read(canvas).text == text


@pytest.mark.parametrize("angle", [-12, 7, 90, 180, 270])
def test_a_skewed_or_turned_page_reads_alike_with_boxes_on_the_ink(angle):
    page = written(PAGE).rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    reading = read(page)
    assert reading.text == PAGE
    assert [number.row for number in reading.numbers] == [1, 1, 2, 3, 3, 3]
    unexplained = np.asarray(page) < 128
    for left, top, right, bottom in (number.box for number in reading.numbers):
        unexplained[top:bottom, left:right] = False
    assert unexplained.sum() < 0.05 * (np.asarray(page) < 128).sum()


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_form_with_words_reads_alike(angle):
    form = Image.new("L", (900, 420), 255)
    for row, text in enumerate(
        ["Student number 20481", "Marks awarded 37", "Examination room 5", "Signed by the teacher"]
    ):
        form.paste(printed(text, 40), (0, 100 * row))
    assert read(form.rotate(angle, expand=True)).text == read(form).text == "20481\n37\n5"


def test_ruling_boxes_and_a_desk_are_not_digits():
    page = written("2 5 8\n3 6 9", margin=60)
    draw = ImageDraw.Draw(page)
    for y in (30, 150, 270):
        draw.line([(20, y), (page.width - 20, y)], 0, 3)
    for x in np.linspace(20, page.width - 20, 4):
        draw.line([(x, 30), (x, 270)], 0, 3)
    assert read(ImageOps.expand(page, 250, 40)).text == "2 5 8\n3 6 9"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("2027", "2027"),
        ("Total 148.50", "148.50"),
        ("Room No. 42 left", "42"),
        ("12/03/2024", "12/03/2024"),
        ("1.5 2.5 3.5", "1.5 2.5 3.5"),
        ("10, 20, 30", "10 20 30"),
        ("$45.00", "45.00"),
        pytest.param("10 -3", "10 -3", marks=pytest.mark.xfail(reason="it is taken for the range 10-3", strict=True)),
        ("80 95 100", "80 95 100"),
        ("-$45.00", "-45.00"),
        ("(45%)", "45"),
    ],
)
def test_print_is_read_and_words_are_not(text, numbers):
    assert read(printed(text)).text == numbers


def test_a_dash_between_a_word_and_a_number_is_never_an_accepted_minus():
    reading = read(printed("Name - 42"))
    assert reading.text == "42" or (reading.text, reading.status) == ("-42", "unsure")


def ruled_paper():
    paper = np.full((900, 700), 245, np.uint8)
    paper[60::40], paper[:, 90] = 150, 120
    return paper


def show_through():
    return ImageOps.mirror(written(PAGE)).filter(ImageFilter.GaussianBlur(2)).point(lambda value: 225 + value * 0.08)


def texture():
    return cv2.GaussianBlur(np.random.default_rng(0).random((300, 400)), (0, 0), 3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Image.new("RGBA", (280, 280)),
        lambda: np.zeros((1, 1)),
        lambda: np.zeros((2, 5000)),
        lambda: printed("Hello world"),
        ruled_paper,
        show_through,
        texture,
    ],
)
def test_a_picture_without_digits_is_empty(make):
    reading = read(make())
    assert (reading.status, reading.text, reading.numbers) == ("empty", "", ())


@pytest.mark.parametrize(
    "text", ["5", pytest.param("253", marks=pytest.mark.xfail(reason="a thin zigzag is read through", strict=True))]
)
def test_a_crossed_out_digit_is_unsure(text):
    picture = written(text)
    x = picture.width // 2
    ImageDraw.Draw(picture).line([(x + 30 * (-1) ** turn, 45 + 10 * turn) for turn in range(6)], 0, 5)
    assert read(picture).status == "unsure"


def test_a_number_struck_through_is_unsure():
    picture = written("4725")
    ImageDraw.Draw(picture).line([(25, 74), (picture.width - 25, 66)], 0, 6)
    assert read(picture).numbers[0].reason == "crossed out"


@pytest.mark.parametrize("text", ["7", "45"])
def test_a_circled_number_is_not_a_zero(text):
    picture = written(text, margin=50)
    ImageDraw.Draw(picture).ellipse((15, 20, picture.width - 15, picture.height - 20), outline=0, width=5)
    assert read(picture).text == text


def test_a_pattern_deletes_nothing_that_is_clearly_written():
    readings = [read(written("7.5"), pattern=r"\d+"), read(written("472530689"), pattern=r"\d{8}")]
    assert [(reading.text, reading.status) for reading in readings] == [("7.5", "unsure"), ("472530689", "unsure")]


def test_a_clear_number_is_ok_and_its_characters_are_placed():
    picture = written("472")
    reading = read(picture)
    assert (reading.status, reading.width, reading.height, reading.page) == ("ok", *picture.size, 1)
    (number,) = reading.numbers
    assert number.box == pytest.approx(ink_of("472").getbbox(), abs=HEIGHT / 7)
    assert [read(ImageOps.expand(picture.crop(c.box), 20, 255)).text for c in number.characters] == ["4", "7", "2"]
    assert all(character.confidence >= number.confidence for character in number.characters)
    assert number.confidence + sum(other.confidence for other in number.runners_up) <= 1.001
    with pytest.raises(dataclasses.FrozenInstanceError):
        reading.text = "1"


def test_a_pattern_settles_a_doubtful_digit():
    four, nine = (np.asarray(written(digit).resize((130, 140)), float) for digit in "49")
    blends = [read(four * share + nine * (1 - share)) for share in np.linspace(0, 1, 21)]
    share = np.argmin([reading.confidence for reading in blends]) / 20
    assert [read(four * share + nine * (1 - share), pattern=p).text for p in ("[0-4]", "[5-9]")] == ["4", "9"]


def test_a_pattern_joins_groups_that_fit_it_together():
    assert read(written("4725 3068"), pattern=r"\d{8}").text == "47253068"
    assert read(written("4725 3068"), pattern=r"\d{4}").text == "4725 3068"


@pytest.mark.parametrize("pattern", [r"\d", r"\d{8}", r"9\d\d", r"\d\.\d\d"])
def test_writing_that_does_not_fit_is_unsure_and_not_forced(pattern):
    reading = read(written("472"), pattern=pattern)
    assert (reading.text, reading.status, reading.numbers[0].reason) == ("472", "unsure", "does not fit the pattern")


def test_every_kind_of_source_reads_alike():
    picture = written("305")
    Path("数字 1.Jpg").write_bytes(encoded(picture))
    sources = ["数字 1.Jpg", Path("数字 1.Jpg"), encoded(picture), picture, np.asarray(picture)]
    assert len({dataclasses.replace(read(source), file=None) for source in sources}) == 1


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_pages_come_in_order_and_read_does_not_drop_them(format):
    texts = [str(number) for number in range(20, 45)]
    first, *rest = map(written, texts)
    stack = encoded(first, format, save_all=True, append_images=rest, resolution=200)
    assert [(r.page, r.text) for r in inkdigit.read_pages(stack)] == list(enumerate(texts, 1))
    assert "read_pages" in read(stack).message


def test_one_reader_serves_many_threads():
    reader, sources = inkdigit.Reader(), [encoded(written(str(n)), "PDF" if n % 2 else "PNG") for n in range(50, 66)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(reader.read, sources)) == list(map(reader.read, sources))


@pytest.mark.parametrize("turn", [0, 180])
def test_a_form_read_without_its_description_gives_whole_numbers_and_none_from_its_words(exam, fill, turn):
    page = fill(exam, id="39508824", q1="1", q2="7.5", q3="10").rotate(turn)
    *rows, footer = inkdigit.read(page).text.splitlines()
    assert rows == ["101", "39508824", "1 2 3 4 5", "1 7.5 10", "5 90", "10 0.5"]
    assert {"12"} <= set(footer.split()) <= {"7", "1", "12"}  # Form 7-B, page 1 of 12


@pytest.mark.xfail(reason="the detector takes a lone 1 among small printed words for a letter", strict=True)
def test_a_lone_1_in_small_print_is_read(exam):
    assert inkdigit.read(exam.blank).text.endswith("1 12")


def test_a_printed_slash_is_no_1():
    assert inkdigit.read(printed("/10")).text == "10"
