import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import inkdigit

import made_up_sheets as sheets

VALUES = {"id": "00471256", "q1": "7.5", "q2": "", "q3": "10", "q4": "0", "q5": "1"}
OTHERS = {"id": "31198024", "q1": "", "q2": "4", "q3": "2.5", "q4": "9", "q5": "6"}


def read(form, *pages):
    return inkdigit.read_stack(*pages, form=form).sheets


def texts(sheet):
    return {name: value.text for name, value in sheet.values.items()}


CAPTURES = {
    "scan": lambda page: sheets.captured(page, random.Random(1), is_photo=False),
    "photo": lambda page: sheets.captured(page, random.Random(2), is_photo=True),
    "upside down": lambda page: page.rotate(180),
    "on its side": lambda page: page.rotate(90, expand=True),
    "100 dpi": lambda page: page.reduce(2),
    "300 dpi": lambda page: page.resize((page.width * 3 // 2, page.height * 3 // 2)),
    "black and white": lambda page: page.rotate(1, Image.Resampling.BICUBIC, fillcolor=255).point(
        lambda x: 255 * (x > 190)
    ),
}


@pytest.mark.parametrize("name", ["exam", "lab"])
def test_any_capture_gives_the_written_values_and_none_of_the_print(request, fill, name):
    layout = request.getfixturevalue(name)
    read_sheets = read(layout.save(Path("form")), *(capture(fill(layout, **VALUES)) for capture in CAPTURES.values()))
    assert dict(zip(CAPTURES, map(texts, read_sheets), strict=True)) == dict.fromkeys(CAPTURES, VALUES)
    assert {sheet.values["q2"].status for sheet in read_sheets} == {"empty"}


@pytest.mark.parametrize("name", ["exam", "lab"])
def test_a_filled_scan_can_be_the_reference_and_is_read_too(request, fill, name):
    layout = request.getfixturevalue(name)
    reference = fill(layout, 3, **OTHERS).rotate(0.3, Image.Resampling.BICUBIC, fillcolor=255)
    pages = (CAPTURES["scan"](fill(layout, **VALUES)), reference, CAPTURES["scan"](layout.blank))
    other, itself, blank = read(layout.save(Path("form"), reference=reference), *pages)
    assert (texts(other), texts(itself), blank.status) == (VALUES, OTHERS, "empty")


def test_an_unfilled_form_is_empty_even_with_print_in_its_boxes(lab):
    assert read(lab.save(Path("form")), CAPTURES["scan"](lab.blank))[0].status == "empty"


def test_other_pages_say_that_they_are_not_this_form(exam, lab, fill):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (600, 400), np.uint8))
    pages = fill(lab, **VALUES), noise, Image.new("L", (800, 600), 240), Image.new("L", (3, 900))
    messages = [sheet.message for sheet in read(exam.save(Path("form")), *pages)]
    assert [message and "not this form" in message for message in messages] == [True, True, None, True]


def test_boxes_that_a_page_does_not_have_are_unsure_not_empty(exam):
    page = exam.blank.copy()
    page.paste(255, (0, 480, page.width, 700))
    (sheet,) = read(exam.save(Path("form")), page)
    assert [sheet.values[f"q{number}"].reason for number in range(1, 6)] == ["its box is hidden or cut off"] * 5


def test_a_field_that_is_cut_off_is_unsure_not_empty(exam, fill):
    sheet = read(exam.save(Path("form")), fill(exam, **VALUES).crop((0, 0, 1150, exam.blank.height)))[0]
    assert (sheet.values["q5"].status, sheet.values["q1"].text) == ("unsure", "7.5")


def test_what_breaks_a_rule_is_kept_and_is_unsure_with_its_reason(exam, fill):
    form = exam.save(Path("form"), class_list=["00471256", "31198025"])
    pages = [fill(exam, id="00471256", q1="43"), fill(exam, 1, id="00471256", q1="7.2"), fill(exam, id="31198024")]
    first, second, third = (sheet.values for sheet in read(form, *pages))
    assert [(x.text, x.status, x.reason) for x in (first["q1"], second["q1"], third["id"], first["id"])] == [
        ("43", "unsure", "outside 0 to 10"),
        ("7.2", "unsure", "does not fit the pattern"),
        ("31198024", "unsure", "not among the allowed values"),
        ("00471256", "unsure", "duplicate of - page 1"),
    ]
    assert second["id"].status == "unsure"


def test_a_decimal_comma_in_a_range_becomes_a_point(exam, fill):
    assert read(exam.save(Path("form")), fill(exam, id="00471256", q1="7,5"))[0].values["q1"].text == "7.5"


@pytest.mark.parametrize(
    "strokes",
    [[(160, 640, 260, 600)], [(160, 620, 260, 622)], [(160, 600 + 9 * n, 250, 610 + 8 * n) for n in range(5)]],
)
def test_a_crossed_out_entry_is_never_ok(exam, fill, strokes):
    page = fill(exam, id="00471256", q1="8")
    for stroke in strokes:
        ImageDraw.Draw(page).line(stroke, 40, 5)
    assert read(exam.save(Path("form")), page)[0].values["q1"].status == "unsure"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("range = [0, 10]", "range = [10, 0]", "field 'q1': range must be"),
        ("range", "rnage", "field 'q1': unknown key 'rnage'. Did you mean 'range'?"),
        ('"q2"', '"Q1"', "field 'Q1': the table already has"),
        ('"q2"', '"page"', "field 'page': the table already has"),
        ('name = "q2"', "", "field 3: it needs a name"),
        ("[420, 260, 996, 350]", "[420, 260, 576, 90]", "field 'id': box is [left, top, right, bottom]"),
        ("[420, 260, 996, 350]", "[420, 260, 9960, 350]", "field 'id': box lies outside"),
        ("'\\d{8}'", "'\\d{8'", "field 'id': Cannot use the pattern"),
        ("'\\d{8}'", '"\\d{8}"', "single quotes"),
        ("unique = true", "allowed = [471256]", "field 'id': allowed: 471256 can never be read"),
        ("unique = true", 'allowed = "none.csv"', "field 'id': Cannot read"),
        ('.png"', '.png"\nsize = [1170, 1654]', "the reference has another shape: 1654 x 1170"),
        ('.png"', '.png"\nsize = "A4"', "size must be [width, height]"),
        ('.png"', '.png"\nsize = [165400, 117000]', "field 'id': its box is under 8 pixels"),
        ("reference.png", "none.png", "the reference 'none.png'"),
    ],
)
def test_a_mistake_in_the_form_is_named_with_its_field(exam, refusal, old, new, message):
    form = exam.save(Path())
    form.write_text(form.read_text().replace(old, new, 1))
    assert message in refusal("read", "reference.png", "--form", form)


@pytest.mark.parametrize(
    "content",
    [
        "00471256\n31198024",
        "\ufeffClass 7b\r\n\r\nName;Number\r\nÖz, A;00471256\r\nLi;31198024\r\n;\r\n",
        'row,ID,name\n1,00471256,"Öz, A"\n2, 31198024 ,Li\n',
    ],
)
def test_a_class_list_is_read_as_people_keep_it(exam, content):
    from inkdigit.forms.description import load_form

    form = exam.save(Path(), class_list=["1"])
    Path("class.csv").write_bytes(content.encode())
    assert load_form(form).fields[0].allowed == {"00471256", "31198024"}


def test_a_grid_is_not_taken_one_row_off(fill):
    page = Image.new("L", (1654, 1170), 255)
    draw, boxes = ImageDraw.Draw(page), {}
    draw.text((150, 90), "Marks", 0, font_size=50)
    for row, column in np.ndindex(8, 10):
        box = (150 + 130 * column, 200 + 100 * row, 280 + 130 * column, 300 + 100 * row)
        draw.rectangle(box, outline=0, width=2)
        boxes |= {f"q{row - 1}": box} if column == 3 and 2 <= row <= 6 else {}
    layout, values = sheets.Layout(page, boxes), dict(zip(sheets.MARKS, "73596", strict=True))
    filled = fill(layout, **values)
    pages = [filled.rotate(turn, Image.Resampling.BICUBIC, fillcolor=255) for turn in (*range(-4, 5), 181)]
    assert [*map(texts, read(layout.save(Path("form")), *pages))] == [values] * 10


def test_a_printed_point_or_a_stated_one_is_part_of_the_number(exam, fill):
    blank = exam.blank.copy()
    ImageDraw.Draw(blank).ellipse((260, 640, 269, 649), 0)
    layout = sheets.Layout(blank, exam.boxes)
    halves = sheets.Layout(blank, {"a": (160, 570, 260, 670), "b": (262, 570, 380, 670), "c": exam.boxes["q2"]})
    form = layout.save(Path("form"))
    form.write_text(form.read_text().replace('name = "q2"', 'name = "q2"\ndecimals = 1'))
    values = texts(read(form, fill(halves, a="7", b="5", c="35"))[0])
    assert (values["q1"], values["q2"]) == ("7.5", "3.5")


@pytest.mark.parametrize(("box", "strength"), [((1290, 570, 1400, 670), 1), ((1070, 570, 1300, 670), 0.16)])
def test_writing_outside_its_box_or_very_faint_is_read_or_unsure_and_never_blank(exam, fill, box, strength):
    page = Image.blend(exam.blank, fill(sheets.Layout(exam.blank, {"x": box}), x="3"), strength)
    value = read(exam.save(Path("form")), page)[0].values["q5"]
    assert value.text == "3" or value.status == "unsure"


def test_an_empty_cell_among_the_digits_is_unsure(exam, fill):
    page = fill(exam, id="39508824")
    page.paste(exam.blank.crop((636, 230, 780, 380)), (636, 230))
    form = exam.save(Path("form"))
    form.write_text(form.read_text().replace("{8}", "+"))
    assert read(form, page)[0].values["id"].status == "unsure"


@pytest.mark.parametrize(("lean", "expected"), [(8, ("1", "ok")), (48, ("", "empty"))])
def test_a_slash_for_no_mark_does_not_pass_for_a_1(exam, fill, lean, expected):
    page = fill(exam, id="00471256")
    ImageDraw.Draw(page).line((230, 650, 230 + lean, 590), 40, 5)
    value = read(exam.save(Path("form")), page)[0].values["q1"]
    assert (value.text, value.status) == expected or (lean > 8 and value.status == "unsure")


def test_writing_that_shows_through_or_is_very_faint_is_never_accepted_wrongly(exam, fill):
    front = fill(exam, id="00471256", q1="5")
    back = ImageOps.mirror(fill(exam, q2="8").crop((390, 580, 600, 660))).point(lambda gray: 205 + gray * 50 // 255)
    front.paste(back, (390, 580))
    faint = Image.blend(exam.blank, fill(exam, q1="5"), 0.07)
    first, second = (sheet.values for sheet in read(exam.save(Path("form")), front, faint))
    assert (first["q1"].status, first["q2"].status != "ok") == ("ok", True)
    assert second["q1"].text == "5" or second["q1"].status == "unsure"


@pytest.mark.parametrize(("rule", "expected"), [("", "unsure"), ("decimals = 2", "47.25"), ("decimals = 0", "4725")])
def test_a_line_between_euros_and_cents_is_not_passed_over(exam, fill, rule, expected):
    blank = exam.blank.copy()
    ImageDraw.Draw(blank).rectangle((1150, 260, 1500, 350), outline=0, width=3)
    ImageDraw.Draw(blank).line((1340, 260, 1340, 350), 0, 3)
    blank.save("blank.png")
    form = f'reference = "blank.png"\n[[fields]]\nname = "sum"\nbox = [1150, 260, 1500, 350]\n{rule}'
    Path("form.toml").write_text(form)
    page = fill(sheets.Layout(blank, {"a": (1195, 260, 1340, 350), "b": (1335, 260, 1500, 350)}), a="47", b="25")
    value = read("form.toml", page)[0].values["sum"]
    assert (value.text if value.status == "ok" else value.status) == expected


def test_a_1_on_a_filled_reference_is_no_divider(exam, fill):
    reference = fill(exam, q1="3")
    ImageDraw.Draw(reference).line((262, 610, 262, 669), 0, 5)
    reference.save("filled.png")
    Path("form.toml").write_text('reference = "filled.png"\n[[fields]]\nname = "sum"\nbox = [150, 570, 380, 670]')
    value = read("form.toml", fill(exam, q1="472"))[0].values["sum"]
    assert (value.text, value.reason) == ("472", None)


@pytest.mark.parametrize(("head", "zoom"), [("size = [3308, 2340]", 2), ("", 1.741)])
def test_boxes_on_an_a3_pdf_are_at_the_stated_size_or_else_as_it_is_drawn(exam, fill, head, zoom):
    exam.blank.save("blank.pdf", resolution=100)
    box = [round(side * zoom) for side in exam.boxes["q1"]]
    Path("form.toml").write_text(f'reference = "blank.pdf"\n{head}\n[[fields]]\nname = "q1"\nbox = {box}')
    value = read("form.toml", fill(exam, q1="7.5", q2="3"))[0].values["q1"]
    assert (value.text, value.box) == ("7.5", pytest.approx(exam.boxes["q1"], abs=2))
