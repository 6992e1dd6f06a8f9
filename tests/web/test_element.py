"""The exported folder on a plain host, in a real browser."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import inkdigit

from static_host import hosted, read_in
from writing import ones_and_slashes, pen_strokes, two_lines

expect.set_options(timeout=20_000)
FORM = """<form><fieldset><label for="age">Age</label><ink-number id="age" {}></ink-number></fieldset>
<button>Send</button></form><div style="height: 200vh"></div>"""
WATCH = """(html) => {
  document.body.innerHTML = html;
  [window.told, window.sent] = [[], []];
  const form = document.forms[0];
  form.oninput = form.onchange = ({ type, detail }) => told.push([type, detail.text, detail.status]);
  form.onsubmit = (event) => (event.preventDefault(), sent.push(Object.fromEntries(new FormData(form))));
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    inkdigit.export_web(path := tmp_path_factory.mktemp("host") / "a folder")
    return path


@pytest.fixture(scope="module")
def example(browser, folder):
    """One page for all tests, since the graph takes a second to compile."""
    context, faults = browser.new_context(viewport={"width": 360, "height": 640}, has_touch=True), []
    with hosted(folder.parent) as address:
        context.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.goto(f"{address}{folder.name}/")
        yield page
    context.close()
    assert faults == []


@pytest.fixture
def form(example):
    def made(attributes='name="age"'):
        example.evaluate(WATCH, FORM.format(attributes))
        expect(example.locator(".pad")).to_have_css("touch-action", "none")
        return example

    return made


def places(page, stroke):
    box = page.locator(".pad").bounding_box()
    return [(box["x"] + x * box["width"] / 640, box["y"] + y * box["width"] / 640) for x, y in stroke]


def write(page, text):
    for stroke in pen_strokes(text):
        first, *rest = places(page, stroke)
        page.mouse.move(*first)
        page.mouse.down()
        for place in rest:
            page.mouse.move(*place)
        page.mouse.up()


def expect_value(page, text):
    page.wait_for_function("(text) => age.value === text && !age.validity.badInput", arg=text)
    expect(page.get_by_role("textbox", name="Age")).to_have_value(text)


def test_the_example_works_and_opens_again_with_no_host(browser, folder):
    with browser.new_context() as context:
        page = context.new_page()
        with hosted(folder) as address:
            page.goto(address)
            page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        page.goto(address)
        write(page, "74")
        expect(page.locator("#reading")).to_contain_text("Text: 74. Status: ok")
        page.get_by_role("button", name="Send").click()
        expect(page.locator("output")).to_contain_text("answer=74")
        page.goto((folder / "index.html").as_uri())
        expect(page.locator("#as-file")).to_be_visible()


def test_the_folder_is_at_most_2_megabytes(folder):
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 2_000_000


def test_the_browser_reads_as_python_does(form):
    rng, noise = random.Random(0), np.random.default_rng(0)
    texts = ["".join(rng.choices("0147.-", (3, 3, 3, 3, 1, 1), k=rng.randint(1, 14))) for _ in range(16)]
    shaky = [[(x + noise.normal(0, 6, np.shape(x))).tolist() for x in pen_strokes(text)] for text in texts]
    dense = [np.concatenate(np.linspace(x[:-1], x[1:], 99, axis=1)).tolist() for x in pen_strokes("740")]
    crossed = [*pen_strokes("74"), [(20 + 12 * index, 20 + index % 2 * 100) for index in range(14)]]
    drawings = [*shaky, dense, crossed, two_lines(), [[(3, 3)]]]
    there = read_in(form(), drawings)
    here = [inkdigit.read(strokes) for strokes in drawings]
    assert [(x["text"], x["status"], x["reason"]) for x in there] == [
        (x.text, x.status, x.numbers[0].reason if x.numbers else None) for x in here
    ]
    assert [x["confidence"] for x in there] == pytest.approx([x.confidence for x in here], abs=0.02)
    assert {x.status for x in here} == {"ok", "unsure", "empty"}


def test_it_is_read_after_each_stroke_and_goes_with_its_form(form):
    page = form()
    write(page, "7")
    expect_value(page, "7")
    assert page.evaluate("told") == [["input", "7", "ok"], ["change", "7", "ok"]]
    expect(page.get_by_role("status")).to_have_text("7", use_inner_text=True)
    write(page, "   0")
    expect_value(page, "70")
    page.get_by_role("button", name="Send").click()
    assert page.evaluate("sent") == [{"age": "70"}]
    page.get_by_role("button", name="Undo").click()
    expect_value(page, "7")
    page.get_by_role("button", name="Clear").click()
    expect_value(page, "")
    assert page.evaluate("[age.strokes, age.status]") == [[], "empty"]


def test_it_can_be_typed_into_and_is_checked_like_an_input(form):
    page = form(r'name="age" required pattern="\d{2}" value="7"')
    assert page.evaluate("[age.value, age.validity.patternMismatch, age.form.checkValidity()]") == ["7", True, False]
    page.get_by_text("Age").click()
    page.keyboard.press("End")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    assert page.evaluate("[age.validity.valueMissing, sent]") == [True, []]
    page.keyboard.type("42\n")
    assert page.evaluate("[sent, age.confidence]") == [[{"age": "42"}], 1]
    assert page.evaluate("told.slice(-2)") == [["input", "42", "ok"], ["change", "42", "ok"]]
    assert page.evaluate("age.setCustomValidity('Too old'), age.validationMessage") == "Too old"
    assert page.evaluate("age.form.reset(), age.value") == "7"
    page.evaluate("age.parentElement.disabled = true")
    write(page, "7")
    assert page.evaluate("[age.strokes, [...new FormData(age.form)], age.form.checkValidity()]") == [[], [], True]


def test_a_pattern_steers_the_reading_and_flags_a_misfit(form):
    free, steered = ([x["text"] for x in read_in(form(rule), ones_and_slashes())] for rule in ("", r'pattern="\d+"'))
    assert steered.count("710") > free.count("710")
    (misfit,) = read_in(page := form(r'pattern="\d"'), [pen_strokes("74")])
    assert (misfit["text"], misfit["reason"]) == ("74", "does not fit the pattern")
    expect(page.get_by_role("status")).to_contain_text("Please check", use_inner_text=True)


def test_an_answer_on_its_way_holds_the_form_back_and_never_replaces_a_later_value(form):
    page, seven = form(), pen_strokes("7")
    assert (
        page.evaluate("(x) => { age.strokes = x; age.form.requestSubmit(); age.value = '12'; return sent }", seven)
        == []
    )
    page.evaluate("(x) => age.reader(x, '')", seven)  # which the worker answers after the other
    assert page.evaluate("[age.value, told, age.checkValidity()]") == ["12", [], True]


def test_touch_does_not_scroll_and_a_palm_does_not_write(form):
    page = form()
    device, seven = page.context.new_cdp_session(page), places(page, pen_strokes("7")[0])

    def touch(kind, *points):
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})

    for kind, point in zip(("touchStart", "touchMove", "touchMove"), reversed(seven), strict=True):
        touch(kind, point)
    touch("touchEnd")
    expect_value(page, "7")
    assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 360]
    expect(page.get_by_role("textbox")).not_to_be_focused()  # or a phone would open its keyboard
    page.evaluate("age.clear()")
    touch("touchStart", *places(page, [(500, 200)]))
    for kind, (x, y) in zip(("Pressed", "Moved", "Moved", "Released"), [*seven, seven[-1]], strict=True):
        event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "pointerType": "pen"}
        device.send("Input.dispatchMouseEvent", event)
    touch("touchEnd")
    expect_value(page, "7")
    assert page.evaluate("age.strokes.length") == 1


def test_it_can_be_drawn_on_by_keyboard(form):
    page = form()
    page.get_by_role("application", name="Writing pad").focus()
    for key in [" ", *["ArrowRight"] * 5, *["ArrowDown", "ArrowDown", "ArrowLeft"] * 4, " "]:
        page.keyboard.press(key)
    expect_value(page, "7")


def test_without_its_weights_it_says_so_and_can_be_typed_into(browser, folder):
    shutil.copytree(folder, "broken", ignore=shutil.ignore_patterns("weights.bin"))
    with hosted(Path("broken").resolve()) as address, browser.new_page() as page:
        page.goto(address)
        (reading,) = read_in(page, [[[[0, 0], [0, 9]]]])
        assert (reading["status"], reading["reason"]) == ("error", "weights.bin could not be loaded.")
        expect(page.get_by_text("Please type the number")).to_be_visible()
        page.get_by_role("textbox").fill("5")
        assert page.evaluate("[answer.value, answer.status, answer.checkValidity()]") == ["5", "ok", True]


def test_a_students_classifier_reads_in_the_browser(browser, cli, fast_run):
    assert "Wrote mine" in cli("export", fast_run.path, "--web", "mine").stdout
    with hosted(Path("mine").resolve()) as address, browser.new_page() as page:
        page.goto(address)
        readings = read_in(page, [pen_strokes(digit) for digit in "0147"])
    assert [(x["text"], x["status"]) for x in readings] == [(digit, "ok") for digit in "0147"]
