"""Making, changing, downloading and opening forms in a real browser."""

import base64
import io
import re
import tomllib
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import inkdigit

import made_up_sheets as sheets
from writing import written

PICTURE = "#form-picture svg"


def drag(clerk, layout, *points):
    clerk.drag(PICTURE, [(x / layout.blank.width, y / layout.blank.height) for x, y in points])


def mark(clerk, layout, *names):
    for name in names:
        drag(clerk, layout, layout.boxes[name][:2], layout.boxes[name][2:])
        clerk.page.keyboard.type(name)


def expect_verdict(clerk, text):
    expect(clerk.page.locator("#form-verdict[aria-busy=false]")).to_contain_text(text)


def unpacked(clerk, folder="unpacked"):
    with zipfile.ZipFile(clerk.save("Download form")) as archive:
        archive.extractall(folder)
    return Path(folder, "form.toml")


def test_a_form_is_marked_on_a_blank_copy_and_reads_as_the_command_does(clerk, cover, fill, scans):
    page = clerk.page
    cover.blank.save("blank.png")
    Image.open("two.png").rotate(180).save("turned.png")
    clerk.start("blank.png", "one.png", "turned.png")
    clerk.press("Make a form")
    page.get_by_role("combobox", name="Picture").select_option(label="blank.png")
    clerk.press("Use it")
    mark(clerk, cover, "id")
    page.get_by_label("Pattern").fill(r"\d{8")
    expect_verdict(clerk, "field 'id': Cannot use the pattern")
    page.get_by_label("Pattern").fill(r"\d{8}")
    page.get_by_label("Unique").check()
    page.get_by_label("Paste columns").fill("Name\tNumber\tRoom\nZoë\t00471256\t4\n=Li\t39508824\t5\n")
    expect_verdict(clerk, "2 columns of numbers")
    page.get_by_label("Column with the values").select_option("Number")
    page.get_by_role("group", name="Columns to bring").get_by_label("Name").check()
    mark(clerk, cover, "q1", "q2")
    expect_verdict(clerk, "The form is right: 3 fields")

    # A new scan under the old reference's name must not become the reference.
    form = unpacked(clerk, ".")
    fill(cover, id="39508824", q1="6").save("blank.png")
    inkdigit.read_stack("one.png", "turned.png", form=form, out="command.csv")
    for _ in range(2):
        clerk.press("Read the stack")
        clerk.settle()
        assert clerk.save("Download CSV").read_bytes() == Path("command.csv").read_bytes()
        clerk.press("Edit the form")
    page.get_by_role("link", name="Back to the job").click()
    assert clerk.table("id", "Name", "q1") == [("00471256", "Zoë", "7"), ("39508824", "'=Li", "14")]
    expect(page.locator("#notes")).to_contain_text("blank.png: This is the form's blank copy")

    source = clerk.row("id on turned.png").locator("img").get_attribute("src")
    crop = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))).convert("L")
    left, top, right, bottom = cover.boxes["id"]
    upright = Image.open("two.png").crop((left - 45, top - 22, right + 45, bottom + 22)).resize(crop.size)
    likeness = [np.corrcoef(np.ravel(crop), np.ravel(x))[0, 1] for x in (upright, upright.rotate(180))]
    assert likeness[0] > likeness[1]
    clerk.value("id on turned.png").click()
    expect(page.locator("#page-picture svg > g")).to_have_attribute("transform", re.compile(r"rotate\(180\)"))


def test_corrections_stay_when_a_box_is_moved_resized_or_renamed(clerk, cover, form, scans):
    page = clerk.page
    clerk.start(*scans, form=form)
    clerk.correct("q1 on two.png", "4")
    clerk.correct("q2 on one.png", "2")
    clerk.press("Edit the form")
    drag(clerk, cover, (260, 620), (270, 630))  # q1, from inside
    drag(clerk, cover, (390, 680), (380, 670))  # its corner
    page.locator(PICTURE).press("ArrowLeft")
    page.locator(PICTURE).press("Shift+ArrowDown")
    page.get_by_label("Field", exact=True).select_option(label="q2")
    page.get_by_label("Name", exact=True).fill("essay")
    box = tomllib.loads(unpacked(clerk).read_text(encoding="utf-8"))["fields"][1]["box"]
    assert np.abs(np.subtract(box, (155, 580, 375, 675))).max() <= 3

    page.get_by_role("link", name="Back to the job").click()
    clerk.press("Read again")
    expect(clerk.value("essay on two.png")).to_be_visible()
    clerk.settle()
    assert clerk.table("q1", "essay") == [("7", "2"), ("4", "8")]
    clerk.press("Undo")
    assert clerk.table("q1", "q2") == [("7", "2"), ("4", "8")]


def test_the_editor_offers_all_that_a_form_can_say_by_keyboard(clerk, cover, fill):
    page, back = clerk.page, sheets.lab_sheet()
    cover.blank.rotate(90, expand=True).save("front.png")
    cover.blank.save("blank.pdf", save_all=True, append_images=[back.blank], resolution=200)
    Path("class.csv").write_text("id;name\n00471256;Ann\n", encoding="cp1252")
    clerk.go("Forms")
    clerk.press("New form")
    page.get_by_label("File", exact=True).set_input_files("front.png")
    clerk.press("Use it")

    def add(name, box, *ticks, **texts):
        clerk.press("Add a field")
        page.keyboard.type(name)
        page.locator("#field-editor details").evaluate("(details) => { details.open = true; }")
        for label, text in (texts | dict(zip(("left", "top", "right", "bottom"), box, strict=True))).items():
            page.locator(f"#field-{label}").fill(str(text))
        for label in ticks:
            page.get_by_label(label).check()

    expect(page.locator(PICTURE)).to_be_visible()
    add("id", cover.boxes["id"], "Unique", "Required")
    clerk.choose("Choose a list file", "class.csv")
    add("q{column}", (150, 570, 840, 670), columns="1, 2, sum", lowest=0, highest="10,5")
    add("signature", (1070, 570, 1300, 670), "Picture only")
    page.get_by_label("Sums").fill("qsum = q1 + q3")
    expect_verdict(clerk, "there is no field 'q3'")
    page.get_by_label("Sums").fill("qsum = q1 + q2")
    clerk.press("Add a page")
    page.get_by_label("File", exact=True).set_input_files("blank.pdf")
    page.get_by_role("spinbutton", name="Page").fill("2")
    clerk.press("Use it")
    expect(page.get_by_label("The form's page", exact=True)).to_have_value("1")
    add("price", back.boxes["q1"], decimals=1)
    add("needless", back.boxes["q2"])
    clerk.press("Remove field")
    expect_verdict(clerk, "The form is right: 6 fields, 1 sum.")

    form = unpacked(clerk)
    described = tomllib.loads(form.read_text(encoding="utf-8"))
    assert [[{**field, "box": 0} for field in each["fields"]] for each in described["pages"]] == [
        [
            {"name": "id", "box": 0, "unique": True, "required": True, "allowed": "class.csv"},
            {"name": "q{column}", "box": 0, "columns": ["1", "2", "sum"], "range": [0, 10.5]},
            {"name": "signature", "box": 0, "crop_only": True},
        ],
        [{"name": "price", "box": 0, "decimals": 1}],
    ]
    fill(cover, id="00471256", q1="7", q2="3").save("a1.png")
    fill(back, q1="35").save("a2.png")
    clerk.open_form(clerk.save("Download form"))
    assert unpacked(clerk, "again").read_text(encoding="utf-8") == form.read_text(encoding="utf-8")
    clerk.press("New job with this form")
    clerk.add("a1.png")
    clerk.expect_state("price on a1.png page 1", "unsure", "page 2 of the form is missing")
    clerk.add("a2.png")
    clerk.correct("price on a2.png", "3.6")
    clerk.correct("signature on a1.png", "Ann B.")
    clerk.expect_state("signature on a1.png", "checked")
    assert clerk.table("id", "q1", "q2", "signature", "price") == [("00471256", "7", "3", "Ann B.", "3.6")]


def test_a_form_toml_alone_is_refused_though_a_scan_has_its_references_name(clerk, form):
    written("35").save("reference.png")
    clerk.start("reference.png")
    clerk.go("Forms")
    clerk.choose("Open a form", form)
    clerk.expect_notice("reference.png is missing")
    expect(clerk.page.locator("#form-list li")).to_have_count(0)
