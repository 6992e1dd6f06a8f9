"""What a form can say, from its form.toml and its pages to the table."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageChops, ImageDraw

import inkdigit
from inkdigit.forms.description import load_form
from inkdigit.reading.overlay import COLOURS

from writing import written

ADA, BEN, CAI = "00472356", "39508824", "20243358"


def described(layout, text, name="form.toml"):
    """Names in angle brackets stand for the layout's boxes."""
    layout.blank.save("blank.png")
    for key, box in layout.boxes.items():
        text = text.replace(f"<{key}>", f"box = {list(box)}")
    Path(name).write_text(f'reference = "blank.png"\n{text}', encoding="utf-8")
    return name


def saved(*pages):
    pages[0].save("stack.pdf", save_all=True, append_images=pages[1:], resolution=200)
    return "stack.pdf"


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


MARKS = '[[fields]]\nname = "q{column}"\nbox = [150, 570, 840, 670]\ncolumns = 3\nrange = [0, 10]\n'
LISTED = "[[fields]]\nname = 'id'\n<id>\nallowed = 'class.csv'\nunique = true\nbring = ['Name', 'Group']\n"


def test_a_sum_over_a_grid_confirms_values_and_flags_a_wrong_total(cli, exam, fill):
    form = described(exam, f'sums = ["total = q{{column}}"]\n{MARKS}[[fields]]\nname = "total"\n<q4>')
    stack = saved(*(fill(exam, q1="7.5", q2="8", q3="4.5", q4=total) for total in ("20", "36")))
    assert cli("read", stack, "--form", form, "--out", "marks.csv").returncode == 0
    right, wrong = table("marks.csv")
    assert [right[name] for name in ("q1", "q2", "q3", "total", "status")] == ["7.5", "8", "4.5", "20", "ok"]
    assert [wrong[name] for name in ("q1", "q2", "q3", "total", "status")] == ["7.5", "8", "4.5", "36", "unsure"]
    assert "total: total = q1 + q2 + q3 does not add up" in wrong["reason"]


def test_a_sum_over_a_grid_never_adds_another_field_by_its_name(exam):
    def summed(other):
        text = f"sums = ['q_all = q{{column}}']\n{MARKS}[[fields]]\nname = 'q_all'\n<q4>\n[[fields]]\n{other}\n<q5>"
        return [*load_form(described(exam, text)).sums[0].signs]

    assert summed("name = 'q{column}'\ncolumns = [5]") == ["q_all", "q1", "q2", "q3", "q5"]
    with pytest.raises(inkdigit.InkdigitError, match="and 'quiz'"):
        summed("name = 'quiz'")


def test_a_grid_is_cut_into_named_cells_row_by_row(exam):
    grid = '[[fields]]\nname = "{row} h{column}"\nbox = [100, 200, 400, 300]\nrows = ["Ada", "Ben"]\ncolumns = 3'
    fields = load_form(described(exam, grid)).fields
    assert [x.name for x in fields] == ["Ada h1", "Ada h2", "Ada h3", "Ben h1", "Ben h2", "Ben h3"]
    assert (fields[0].box, fields[4].box) == ((100, 200, 200, 250), (200, 250, 300, 300))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name = 'q'\n<q1>\nrows = 2", "its name must hold {row}"),
        ("name = 'q{row}'\n<q1>\nrows = 0", "rows must be a count"),
        ("name = 'q{row}'\n<q1>\nrows = [1, 1]", "already has a column 'q1'"),
        ("name = 'q{row}'\n<q1>\nrows = 50", "under 8 pixels"),
        ("name = '{row}_{column}'\n<q1>\nrows = 30\ncolumns = 30", "limit of 500"),
        ("name = 'q'\n<q1>\nsums = ['q = 1']", "Put sums above the first [[fields]]"),
        ("name = 'q'\n<q1>\ncrop_only = true\nrange = [0, 1]", "range would have no effect"),
        ("name = 'q'\n<q1>\nrequired = 'yes'", "required must be true or false"),
        ("name = 'id'\n<id>\nallowed = 'class.csv'\nbring = ['Nmae']", "has no column 'Nmae'"),
        ("name = 'id'\n<id>\nallowed = 'class.csv'\nbring = 'Name'", "bring must be a list"),
        ("name = 'id'\n<id>\nallowed = 'class.csv'\nbring = ['ID']", "already has a column 'ID'"),
        ("name = 'id'\n<id>\nbring = ['Name']", 'bring goes with a file, as in allowed = "class.csv"'),
        ("name = 'q'\n<q1>\n[[pages]]\nreference = 'none.png'", "page 2: the reference 'none.png'"),
    ],
)
def test_a_mistake_in_what_a_form_says_is_named(refusal, exam, text, message):
    Path("class.csv").write_text(f"ID,Name\n{ADA},Ada\n")
    assert message in refusal("read", "blank.png", "--form", described(exam, f"[[fields]]\n{text}"))


def test_a_document_of_two_pages_gives_one_row_and_names_a_missing_or_doubled_page(cli, exam, lab, fill):
    lab.blank.save("back.png")
    back = f"[[pages]]\nreference = 'back.png'\n[[pages.fields]]\nname = 'mark'\nbox = {list(lab.boxes['q1'])}"
    form = described(exam, f"[[fields]]\nname = 'id'\n<id>\n{back}")
    ada, ben, cai = (fill(exam, id=student) for student in (ADA, BEN, CAI))
    stack = saved(ada, fill(lab, q1="7"), ben, cai, *[fill(lab, q1="4")] * 2)
    assert cli("read", stack, "--form", form, "--out", "marks.csv").stdout.startswith("3 sheets read")
    rows = table("marks.csv")
    assert [(x["page"], x["id"], x["mark"]) for x in rows] == [("1", ADA, "7"), ("3", BEN, ""), ("4", CAI, "4")]
    assert "form" not in rows[0]["reason"]
    assert rows[1]["reason"].startswith("page 2 of the form is missing")
    assert rows[2]["reason"].startswith(
        "page 2 of the form comes more than once: stack.pdf page 5 and stack.pdf page 6"
    )


def test_a_required_field_may_not_be_blank_and_a_crop_only_field_gives_only_its_crop(exam, fill):
    fields = "[[fields]]\nname = 'name'\n<id>\ncrop_only = true\n[[fields]]\nname = 'q1'\n<q1>\nrequired = true"
    inkdigit.read_stack(fill(exam, id=ADA), form=described(exam, fields), out="marks.xlsx")
    sheet = openpyxl.load_workbook("marks.xlsx").active
    row = {heading.value: cell for heading, cell in sheet.columns}
    assert (row["name"].value, row["name"].fill.patternType, row["status"].value) == (None, None, "unsure")
    assert row["reason"].value.startswith("q1: it is required")
    assert row["name [crop]"].column in [image.anchor._from.col + 1 for image in sheet._images]


def test_a_list_brings_its_columns_as_text_and_names_who_has_no_sheet(cli, exam, fill):
    Path("class.csv").write_text(f'Name;ID;Group\n=Ada;{ADA};07\nBen;{BEN};1\n"Cài\nLi";{CAI};2\n', encoding="utf-8")
    command = "read", saved(fill(exam, id=BEN), fill(exam, id=ADA)), "--form", described(exam, LISTED)
    assert f"No sheet has the id {CAI} Cài Li 2." in cli(*command, "--out", "marks.xlsx").stdout
    book = openpyxl.load_workbook("marks.xlsx")
    assert [row[3:6] for row in book.active.values] == [("id", "Name", "Group"), (BEN, "Ben", "1"), (ADA, "=Ada", "07")]
    assert book.active["E3"].data_type == "s"
    assert list(book["No sheet"].values) == [("id", "Name", "Group"), (CAI, "Cài Li", "2")]
    first = json.loads(cli(*command, "--format", "jsonl").stdout.splitlines()[0])
    assert first["listed"] == {"Name": "Ben", "Group": "1"}


def test_two_sheets_on_one_scan_give_two_rows_and_one_overlay_of_both(cli, exam, fill):
    scan = Image.fromarray(np.vstack([fill(exam, id=ADA, q1="7"), fill(exam, id=BEN, q1="4")]))
    scan.save("scan.png")
    result = cli("read", "scan.png", "--form", exam.save(Path("form")), "--out", "marks.csv", "--overlay", "checked")
    assert result.stdout.startswith("2 sheets read")
    assert [(x["page"], x["id"], x["q1"]) for x in table("marks.csv")] == [("1", ADA, "7"), ("1", BEN, "4")]
    with Image.open("checked/scan.png.overlay.png") as overlay:
        is_drawn = np.ptp(np.asarray(overlay.resize(scan.size)), axis=2) > 60
    for down in (0, exam.blank.height):
        for left, _, right, bottom in exam.boxes.values():
            assert is_drawn[down + bottom - 5 : down + bottom + 5, left + 10 : right - 10].any(0).all()


def test_another_page_with_the_same_layout_is_never_ok(exam, fill):
    page = fill(exam, id=ADA, q1="7", q2="4")
    draw = ImageDraw.Draw(page)
    for index in range(5):
        draw.rectangle((160 + 230 * index, 508, 370 + 230 * index, 562), fill=255)
        draw.text((185 + 230 * index, 518), f"Exercise {index + 16}", 0, font_size=32)
    (sheet,) = inkdigit.read_stack(page, form=exam.save(Path("form"))).sheets
    assert sheet.status in ("unsure", "error")
    assert {value.status for value in sheet.values.values()} <= {"unsure"}


def test_a_half_in_a_range_is_a_quantity_and_elsewhere_stays_as_written(exam):
    page, half = exam.blank.copy(), written("7½", margin=8)
    for left, top, *_ in (exam.boxes["q1"], exam.boxes["q2"]):
        box = left + 40, top + 12, left + 40 + half.width, top + 12 + half.height
        page.paste(ImageChops.darker(page.crop(box), half), box)
    form = described(exam, "[[fields]]\nname = 'mark'\n<q1>\nrange = [0, 10]\n[[fields]]\nname = 'free'\n<q2>")
    inkdigit.read_stack(page, form=form, out="marks.xlsx")
    row = {heading.value: cell.value for heading, cell in openpyxl.load_workbook("marks.xlsx").active.columns}
    assert (row["mark"], row["free"]) == (7.5, "7½")


def test_the_overlay_shows_where_a_box_landed_on_a_turned_sheet(exam, fill):
    page = fill(exam, id=ADA, q1="43").rotate(90, expand=True)
    (sheet,) = inkdigit.read_stack(page, form=exam.save(Path("form"))).sheets
    left, _, right, bottom = exam.boxes["q1"]
    middle = (bottom, page.height - (left + right) // 2)
    around = inkdigit.draw_overlay(page, sheet).crop((middle[0] - 4, middle[1], middle[0] + 4, middle[1] + 1))
    assert COLOURS["unsure"] in {"#{:02x}{:02x}{:02x}".format(*colour) for _, colour in around.getcolors()}
