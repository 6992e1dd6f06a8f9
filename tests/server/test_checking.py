"""Correcting values in a real browser."""

import io
import json
import random
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

import inkdigit

import made_up_tables
from writing import CLEAR_EXAMPLES, encoded, written

YELLOW = "FFFFE699"
# As over plain HTTP, which is no secure context.
PLAIN_HTTP = """for (const name of ["locks", "storage"]) delete Navigator.prototype[name];
for (const name of ["subtle", "randomUUID"]) delete Crypto.prototype[name];"""


def test_more_than_20_files_with_a_filled_reference_read_as_on_the_command_line(clerk, cover, fill):
    form = cover.save(Path("form"), reference=fill(cover, id="00471256", q1="7", q2="3"))
    form.write_text('sums = ["q2 = q1 + 1"]\n' + form.read_text())
    names = [f"{number}.jpg" for number in range(22)]
    for number, name in enumerate(names):
        fill(cover, number, id=f"202433{number % 20:02}", q1=str(number % 9), q2=str(number % 7 + 1)).reduce(2).save(
            name
        )
    clerk.start(*names, form=form)
    stack = inkdigit.read_stack(*names, form=form, out="command.csv")
    command = Path("command.csv").read_text(encoding="utf-8").replace(str(form), "form.toml")
    assert clerk.save("Download CSV").read_text(encoding="utf-8") == command
    expect(clerk.page.locator("#summary")).to_have_text(stack.summary)
    assert not stack.failed


def test_the_page_and_its_downloads_judge_corrections_alike(clerk, form, scans):
    clerk.start(*scans, form=form)
    clerk.expect_state("q1 on two.png", "unsure", "outside 0 to 10")

    clerk.correct("q1 on two.png", "4")
    clerk.expect_state("q1 on two.png", "checked")
    sheet = openpyxl.load_workbook(clerk.save("Download workbook")).active
    cells = {heading.value: cell for heading, cell in zip(sheet[1], sheet[3], strict=True)}
    assert (cells["q1"].value, cells["q1"].fill.fgColor.rgb != YELLOW, len(sheet._images)) == (4, True, 6)
    assert "q1" not in (cells["reason"].value or "")

    for label, text, reason in [
        ("q1 on one.png", "abc", "does not fit the pattern"),
        ("q2 on one.png", "1O0", "does not fit the pattern"),
        ("id on one.png", "1234", "does not fit the pattern"),
        ("id on two.png", "11111111", "not among the allowed values"),
    ]:
        clerk.correct(label, text)
        clerk.expect_state(label, "unsure", reason)
    yellow = clerk.page.locator("#values .unsure").count()
    expect(clerk.page.locator("#summary")).to_contain_text(f"{yellow} of 6 fields to check")
    sheet = openpyxl.load_workbook(clerk.save("Download workbook")).active
    assert sum(x.fill.fgColor.rgb == YELLOW and x.value != "unsure" for row in sheet for x in row) == yellow >= 4

    for name in scans:
        clerk.correct(f"id on {name}", "20243318")
    clerk.expect_state("id on one.png", "unsure", "duplicate of two.png")


def test_keys_lose_nothing_and_each_change_can_be_undone(clerk):
    written("007\n35").save("a&amp;b.png")
    clerk.start("a&amp;b.png")
    clerk.expect_texts("007", "35")
    keys, rows = clerk.page.keyboard, clerk.page.locator("#values li")
    clerk.values.first.focus()
    keys.press("Space")
    clerk.expect_texts("007", "35")
    expect(clerk.page.get_by_role("button", name="As read")).to_be_disabled()

    keys.type("abc\n=1+1")
    expect(rows).to_contain_text(["not a number · a&amp;b.png"] * 2)
    assert clerk.table("value", "status", "as read") == [("abc", "unsure", "[007]"), ("'=1+1", "unsure", "[35]")]
    clerk.values.last.focus()
    keys.press("Escape")
    clerk.expect_texts("abc", "35")
    for key, texts in [("z", ("abc", "=1+1")), ("z", ("abc", "35")), ("z", ("007", "35")), ("y", ("abc", "35"))]:
        keys.press(f"Control+{key}")
        clerk.expect_texts(*texts)

    keys.type("042\n\n")
    clerk.reload()
    assert clerk.table("value", "checked", "status") == [("042", "x", "ok"), ("35", "x", "ok")]


def test_typing_changes_one_value_while_other_files_finish(clerk, form, scans):
    clerk.start(scans[0], form=form)
    held = []
    clerk.page.route("**/page/read", lambda route: held.append(route))
    with clerk.page.expect_request("**/page/read"):
        clerk.choose("Add files", scans[1])
    clerk.value("id on one.png").click()
    clerk.page.keyboard.type("2024")
    held[0].continue_()
    expect(clerk.values).to_have_count(6)
    clerk.settle()
    clerk.page.keyboard.type("3318")
    expect(clerk.value("id on one.png")).to_be_focused()
    assert clerk.table("id", "q1", "checked") == [("20243318", "7", ""), ("39508824", "14", "")]


def test_corrections_in_two_tabs_are_both_kept_without_web_locks(visit):
    written("62\n35").save("a.png")
    first = visit(script=PLAIN_HTTP)
    first.start("a.png")
    second = visit(beside=first)
    assert second.page.evaluate("navigator.locks") is None
    for clerk, index, text in [(first, 0, "111"), (second, 1, "222")]:
        clerk.page.get_by_label("Order").select_option("page")
        clerk.values.nth(index).fill(text)
    second.expect_texts("111", "222")
    first.expect_texts("111", "222")
    first.reload()
    first.expect_texts("111", "222")


def test_a_spreadsheets_cell_is_pasted_as_text_and_a_picture_as_a_file(visit):
    clerk = visit(permissions=["clipboard-read", "clipboard-write"])
    copy = """async ([text, bytes]) => {
      const parts = { "image/png": new Blob([new Uint8Array(bytes)], { type: "image/png" }) };
      if (text) parts["text/plain"] = new Blob([text], { type: "text/plain" });
      await navigator.clipboard.write([new ClipboardItem(parts)]);
    }"""
    clerk.go("Jobs")
    clerk.page.evaluate(copy, ["", list(encoded(written("472")))])
    clerk.page.keyboard.press("ControlOrMeta+v")
    expect(clerk.values).to_have_value("472")
    clerk.page.evaluate(copy, ["58\r\n", list(encoded(written("58")))])
    clerk.values.click()
    clerk.page.keyboard.press("ControlOrMeta+v")
    clerk.settle()
    assert clerk.table("file", "value") == [("image.png", "58")]


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_numbers_are_removed_added_and_split_whichever_way_up_the_page_came(clerk, turn):
    upright = written("3524\n607\n2735\n4372")
    upright.rotate(turn, expand=True).save("a.png")
    clerk.start("a.png")
    clerk.expect_texts("3524", "607", "2735", "4372")
    shown = Image.open(io.BytesIO(clerk.page.locator("#page-picture svg").screenshot())).convert("L")
    assert np.corrcoef(np.ravel(shown.resize(upright.size)), np.ravel(upright))[0, 1] > 0.5

    clerk.values.nth(1).click()
    clerk.press("Remove")
    clerk.expect_texts("3524", "2735", "4372")
    clerk.drag("#page-picture svg", [(0.05, 0.29), (0.9, 0.47)])
    clerk.expect_texts("3524", "607", "2735", "4372")
    expect(clerk.values.nth(1)).to_be_focused()

    for key in ("ArrowUp", "ArrowLeft", "ArrowRight", "ArrowRight"):
        clerk.page.keyboard.press(key)
    clerk.press("Split")
    clerk.expect_texts("35", "24", "607", "2735", "4372")
    first, second = (np.array(box.split(), int) for (box,) in clerk.table("box")[:2])
    assert np.abs(first - np.roll(second, 2)).min() <= 2  # they share an edge
    clerk.press("Add a number")
    expect(clerk.values.nth(5)).to_be_focused()
    clerk.page.keyboard.type("9")
    assert clerk.table("value")[-2:] == [("4372",), ("9",)]
    for _ in range(5):
        clerk.press("Undo")
    clerk.expect_texts("3524", "607", "2735", "4372")


def test_a_refused_page_is_typed_in(clerk, form, scans):
    written("35").save("other.png")
    clerk.start(scans[0], "other.png", form=form)
    expect(clerk.page.locator("#notes")).to_contain_text("other.png: The page is not this form.")
    clerk.press("Show other.png")
    clerk.press("Type it in")
    expect(clerk.value("id on other.png")).to_be_focused()
    clerk.page.keyboard.type("20243318\n9,5\n\n")
    assert clerk.table("file", "id", "q1", "q2", "status")[1] == ("other.png", "20243318", "9.5", "", "ok")


def test_a_table_is_checked_as_a_grid_by_keyboard_and_fits_a_phone(visit):
    images = inkdigit.load_mnist().test.images
    writer = {digit: [images[row] / np.float32(255)] for digit, row in CLEAR_EXAMPLES.items()}
    rows = [["Day", "Rain", "Wind"], ["22", "35", "40"], ["23", "27", "52"], ["24", "60", "38"]]
    made_up_tables.table(rows, writer, random.Random(0)).save("table.png")
    written("7").save("none.png")
    clerk = visit(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    clerk.start()
    clerk.page.get_by_label("Read as").select_option("tables")
    clerk.add("table.png")
    clerk.expect_texts("", "", "", *(text for row in rows[1:] for text in row))
    expect(clerk.page.locator("#values tr")).to_have_count(4)

    keys = clerk.page.keyboard
    clerk.values.first.focus()
    keys.type("Date")
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown"):
        keys.press(key)
    keys.type("5O")
    label = "table 1, row 3, column 3 on table.png"
    clerk.expect_state(label, "unsure", "not a number")
    clerk.expect_state("table 1, row 1, column 1 on table.png", "checked")
    expect(clerk.value(label)).to_have_attribute("inputmode", "decimal")
    expect(clerk.row(label).locator("img")).to_be_in_viewport(ratio=1)
    assert clerk.page.evaluate("document.documentElement.scrollWidth") == 360
    keys.press("Backspace")
    clerk.row(label).get_by_role("button", name="Confirm").tap()
    expect(clerk.value("table 1, row 4, column 1 on table.png")).to_be_focused()

    clerk.page.get_by_text("Change the table's shape").click()
    clerk.press("Add a column to the right")
    expect(clerk.values).to_have_count(16)
    held = []
    clerk.page.route("**/page/verdict", lambda route: held.append(route), times=1)
    with clerk.page.expect_request("**/page/verdict"):
        clerk.press("Remove the row")
    clerk.value("table 1, row 3, column 2 on table.png").click()
    keys.type("9")
    held[0].continue_()
    expect(clerk.values).to_have_count(12)
    keys.type("9")
    clerk.expect_texts("Date", "", "", "", "22", "", "35", "40", "23", "99", "27", "5")

    clerk.add("none.png")
    clerk.press("Show none.png")
    clerk.page.get_by_label("Rows").first.fill("1")
    clerk.page.get_by_label("Columns").first.fill("2")
    clerk.press("Type it in")
    expect(clerk.values.first).to_be_focused()
    keys.type("7\n8\n")
    typed, read = openpyxl.load_workbook(clerk.save("Download workbook")).worksheets[1::-1]
    assert [row[:4] for row in read.values][::2] == [("Date", None, None, None), (23, 99, 27, 5)]
    assert [row[:2] for row in typed.values] == [(7, 8)]
    table, workbook = clerk.save("Download CSV").read_bytes(), clerk.save("Download workbook")
    clerk.press("Remove the table")
    expect(clerk.page.locator("#summary")).to_contain_text("1 table,")

    clerk.go("Jobs")
    clerk.choose("Open a saved job or a results table", workbook)
    expect(clerk.page.locator("#summary")).to_contain_text("2 tables,")
    assert clerk.save("Download CSV").read_bytes() == table


def test_a_job_of_6000_values_answers_each_key_within_50_ms(clerk, form, scans):
    fields = "".join(f'[[fields]]\nname = "more{n}"\nbox = [150, 570, 380, 670]\nrange = [0, 10]\n' for n in range(17))
    form.write_text(form.read_text().replace("reference =", 'sums = ["more0 = q1 + q2"]\nreference =') + fields)
    clerk.start(scans[1], form=form)
    saved = clerk.save("Save to a file").read_bytes()
    text = re.search(rb'\{"format".*', saved)[0].rstrip()
    job = json.loads(text)
    own = [(key, value) for key, value in job["entries"] if key.startswith(("file/", "reading/"))]
    job["entries"] += [(key.replace("/", f"/{copy}x", 1), value) for copy in range(299) for key, value in own]
    Path("large.inkdigit").write_bytes(saved.replace(text, json.dumps(job).encode()))
    clerk.go("Jobs")
    clerk.choose("Open a saved job or a results table", "large.inkdigit")
    expect(clerk.page.locator("#summary")).to_contain_text("of 6,000 fields")

    # The processor's own time for the page, from a key until it is drawn, which other programs do not lengthen.
    device = clerk.page.context.new_cdp_session(clerk.page)
    device.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent():
        clerk.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        return next(x["value"] for x in device.send("Performance.getMetrics")["metrics"] if x["name"] == "TaskDuration")

    clerk.values.nth(15).focus()
    times = [spent()]
    for key in ["4", "Enter", "ArrowDown", "1", "2", "Enter"] * 4:
        clerk.page.keyboard.press(key)
        times.append(spent())
    expect(clerk.page.locator("#part")).to_contain_text("Values 21 to 40")
    assert np.quantile(np.diff(times), 0.9) < 0.05  # a few keys share their time with a verdict that arrives
