import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import made_up_sheets as sheets

expect.set_options(timeout=20_000)
IDS = ("00471256", "39508824", "20243318")


class Clerk:
    """A person at the page."""

    def __init__(self, page):
        self.page, self.values = page, page.locator("#values input")

    def go(self, tab):
        self.page.get_by_role("navigation").get_by_role("link", name=tab).click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, button, *files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def start(self, *files, form=None):
        """A job, and wait until it is read."""
        if form:
            self.open_form(*form.parent.iterdir())
        else:
            self.go("Jobs")
        self.press("New job with this form" if form else "New job")
        if files:
            self.add(*files)
        else:
            expect(self.page.locator("#job-view")).to_be_visible()

    def add(self, *files):
        before = self.page.locator("#file-count").text_content()
        self.choose("Add files", *files)
        expect(self.page.locator("#file-count")).not_to_have_text(before)
        self.settle()

    def open_form(self, *files):
        self.go("Forms")
        self.choose("Open a form", *files)
        expect(self.page.locator("#form-verdict")).to_contain_text("The form is right")

    def settle(self):
        """Until every page is read, and the judge has seen every change."""
        done = "#job-view:not([hidden]):has(#reading[hidden]) #summary[aria-busy=false]"
        self.page.wait_for_function("(done) => Boolean(document.querySelector(done))", arg=done)

    def reload(self):
        self.page.reload()
        self.settle()

    def value(self, label):
        return self.page.get_by_role("textbox", name=label, exact=True)

    def correct(self, label, text):
        self.value(label).click()
        self.page.keyboard.type(text)
        self.settle()

    def row(self, label):
        return self.value(label).locator("..")

    def expect_state(self, label, state, note=""):
        expect(self.row(label)).to_have_class(re.compile(rf"\b{state}\b"))
        expect(self.row(label)).to_contain_text(note)

    def expect_texts(self, *texts):
        """In the order of the pages."""
        self.page.get_by_label("Order").select_option("page")
        expect(self.values).to_have_count(len(texts))
        for each, text in zip(self.values.all(), texts, strict=True):
            expect(each).to_have_value(text)

    def expect_notice(self, text):
        expect(self.page.locator("#notice")).to_contain_text(text)

    def save(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(path := Path("downloads", download.value.suggested_filename))
        return path

    def table(self, *columns):
        rows = csv.DictReader(self.save("Download CSV").read_text(encoding="utf-8-sig").splitlines())
        return [tuple(row[column] for column in columns) for row in rows]

    def places(self, selector, points):
        """From shares of an element's width and height."""
        self.page.locator(selector).hover(trial=True)  # which waits, if the view is about to be replaced
        self.page.locator(selector).scroll_into_view_if_needed()
        area = self.page.locator(selector).bounding_box()
        return [(area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in points]

    def drag(self, selector, points):
        first, *rest = self.places(selector, points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for place in rest:
            self.page.mouse.move(*place, steps=3)
        self.page.mouse.up()


@pytest.fixture
def visit(browser, server):
    """Opens the page in a browser that has never seen it, or with `beside` in another tab of that clerk's."""
    contexts, faults = [], []

    def opened(address=server, script="", beside=None, **options):
        if not beside:
            contexts.append(browser.new_context(**{"viewport": {"width": 1200, "height": 1000}} | options))
            contexts[-1].add_init_script(script)
        page = (beside.page.context if beside else contexts[-1]).new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda x: x.url.startswith(("http://127.0.0.1", "data:", "blob:")) or faults.append(x.url))
        page.goto(beside.page.url if beside else address)
        return Clerk(page)

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def clerk(visit):
    return visit()


@pytest.fixture(scope="session")
def cover():
    """An exam's cover that is quick to read: an ID and two marks."""
    whole = sheets.exam_cover((1400, 900))
    return sheets.Layout(whole.blank, {name: whole.boxes[name] for name in ("id", "q1", "q2")})


@pytest.fixture
def form(cover):
    return cover.save(Path("form"), IDS)


@pytest.fixture
def scans(cover, fill):
    """The second has a mark that is out of range."""
    fill(cover, id=IDS[0], q1="7", q2="3").save("one.png")
    fill(cover, id=IDS[1], q1="14", q2="8").save("two.png")
    return "one.png", "two.png"
