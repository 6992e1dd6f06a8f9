import csv
import re
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import inkdigit

from writing import encoded, written

SEVEN = [(0.3, 0.25), (0.5, 0.25), (0.38, 0.8)]
FOUR = [[(0.63, 0.25), (0.57, 0.58), (0.76, 0.58)], [(0.71, 0.3), (0.7, 0.8)]]
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, server):
    with browser.new_context(viewport={"width": 1200, "height": 900}, has_touch=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda request: request.url.startswith((server, "data:", "blob:")) or faults.append(request.url)
        )
        page.goto(server)
        yield page
    assert faults == []


def places(page, selector, points):
    area = page.locator(selector).bounding_box()
    return [(area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in points]


def drag(page, selector, points):
    first, *rest = places(page, selector, points)
    page.mouse.move(*first)
    page.mouse.down()
    for place in rest:
        page.mouse.move(*place, steps=4)
    page.mouse.up()


def save(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(download.value.suggested_filename)
    return Path(download.value.suggested_filename)


def test_a_drawing_is_read_after_each_stroke_beside_the_users_classifier(page):
    drag(page, "#pad", SEVEN)
    expect(page.locator("#answer")).to_have_text("7")
    expect(page.locator(".classifier h2")).to_have_text("fast says 7")
    expect(page.locator(".classifier progress")).to_have_count(10)
    expect(page.locator(".classifier img")).to_have_js_property("naturalWidth", 28)
    for stroke in FOUR:
        drag(page, "#pad", stroke)
    expect(page.locator("#answer")).to_have_text("74")
    for _ in FOUR:
        page.click("#undo")
    expect(page.locator("#answer")).to_have_text("7")
    page.click("#clear")
    expect(page.locator("#confidence")).to_have_text("Nothing drawn yet")


def test_it_can_be_drawn_on_by_touch_at_a_phones_width_and_by_keyboard(page):
    page.set_viewport_size({"width": 360, "height": 700})
    device = page.context.new_cdp_session(page)
    for kind, (x, y) in zip(("touchStart", "touchMove", "touchMove"), places(page, "#pad", SEVEN), strict=True):
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#answer")).to_have_text("7")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.click("#clear")
    for key in [" ", *["ArrowRight"] * 5, *["ArrowDown", "ArrowDown", "ArrowLeft"] * 4, " "]:
        page.press("#pad", key)
    expect(page.locator("#answer")).to_have_text("7")


def test_corrections_by_keyboard_survive_a_reload_and_download_as_read_writes(page):
    written("007\n35").save("a&amp;b.png")
    written("8").save("two.pdf", save_all=True, append_images=[written("9.5")], resolution=200)
    Path("bad.png").write_bytes(b"damaged")
    page.set_input_files("#files", ["a&amp;b.png", "two.pdf", "bad.png"])
    inputs = page.locator("#values input")
    expect(inputs.first).to_be_focused()
    expect(page.locator("#failures")).to_contain_text("bad.png: The file is not a picture")
    stack = inkdigit.read_stack("a&amp;b.png", "two.pdf", "bad.png", out="command.csv")
    values = sorted(
        (value for sheet in stack.sheets for value in sheet.values.values()), key=lambda value: value.confidence
    )
    assert [each.input_value() for each in inputs.all()] == [value.text for value in values]
    assert save(page, "Download CSV").read_bytes() == Path("command.csv").read_bytes()

    inputs.first.focus()
    page.keyboard.type("=0042\n\n")
    expect(page.locator("#picture .box.current")).to_have_count(1)
    page.wait_for_timeout(200)
    page.reload()
    expect(page.locator("#values .reviewed")).to_have_count(2)
    rows = csv.DictReader(save(page, "Download CSV").read_text(encoding="utf-8-sig").splitlines())
    assert {(row["value"], row["as read"]) for row in rows if row["checked"]} == {
        ("'=0042", f"[{values[0].text}]"),
        (values[1].text, f"[{values[1].text}]"),
    }
    assert len(openpyxl.load_workbook(save(page, "Download xlsx")).active._images) == 4


def test_fields_are_marked_by_dragging_and_read_the_stack(page, exam, fill):
    fill(exam, id="00471256", q1="7.5").save("one.png")
    fill(exam, 1, id="39508824", q1="3").save("two.png")
    page.set_input_files("#files", ["one.png", "two.png"])
    expect(page.locator("#downloads")).to_be_visible()
    page.get_by_role("link", name="Mark a form").click()
    expect(page.locator("#sheet img")).to_have_js_property("complete", True)
    for name in ("id", "q1"):
        left, top, right, bottom = exam.boxes[name]
        drag(page, "#sheet", [(x / exam.blank.width, y / exam.blank.height) for x, y in ((left, top), (right, bottom))])
        page.keyboard.type(name)
    page.get_by_label("Pattern").first.fill(r"\d{8")
    page.click("#read-form")
    expect(page.locator("#problem")).to_contain_text("field 'id': Cannot use the pattern")
    page.get_by_label("Pattern").first.fill(r"\d{8}")

    expected = [["00471256", "7.5"], ["39508824", "3"]]
    sheets = inkdigit.read_stack("one.png", "two.png", form=save(page, "Download form.toml")).sheets
    assert [[value.text for value in sheet.values.values()] for sheet in sheets] == expected
    page.click("#read-form")
    expect(page.locator("#values input")).to_have_count(4)
    rows = csv.DictReader(save(page, "Download CSV").read_text(encoding="utf-8-sig").splitlines())
    assert [[row["id"], row["q1"], row["form"]] for row in rows] == [[*values, "form.toml"] for values in expected]
    page.click("#leave-form")
    expect(page.locator("#summary")).to_contain_text(re.compile(r"^2 pages, \d\d+ values"))


@pytest.mark.parametrize(
    ("event", "key"), [("DragEvent('drop'", "dataTransfer"), ("ClipboardEvent('paste'", "clipboardData")]
)
def test_a_picture_can_be_dropped_or_pasted(page, event, key):
    page.wait_for_function("() => document.ondrop !== null")
    script = f"""(bytes) => {{
      const files = new DataTransfer();
      files.items.add(new File([new Uint8Array(bytes)], "image.png"));
      document.dispatchEvent(new {event}, {{ {key}: files }}));
    }}"""
    page.evaluate(script, list(encoded(written("472"))))
    expect(page.locator("#values input")).to_have_value("472")


def test_it_can_be_drawn_on_with_a_pen(page):
    device, points = page.context.new_cdp_session(page), places(page, "#pad", [*SEVEN, SEVEN[-1]])
    for kind, (x, y) in zip(("mousePressed", "mouseMoved", "mouseMoved", "mouseReleased"), points, strict=True):
        device.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"})
    expect(page.locator("#answer")).to_have_text("7")
