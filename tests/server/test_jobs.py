"""Files on their way into a job, and jobs on their way out of a browser and back."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import inkdigit

from writing import written

STORED = Path(__file__).parents[1] / "stored" / "page-1"  # as release 0.3.0 left them
OPEN = "Open a saved job or a results table"
NUMBERS = ["35", "47", "607"] * 20


def save_pdf(name, numbers):
    first, *rest = map(written, numbers)
    first.save(name, save_all=True, append_images=rest, resolution=200)


def test_each_page_is_read_once_through_a_stop_a_reload_and_adding_it_again(clerk):
    save_pdf("stack.pdf", NUMBERS)
    clerk.start()
    clerk.choose("Add files", "stack.pdf")
    expect(clerk.page.locator("#progress-text")).to_contain_text(f"of {len(NUMBERS)} pages")
    clerk.press("Stop")
    expect(clerk.page.locator("#progress-text")).to_contain_text("Stopped")
    rows = clerk.table("page", "reason")
    assert [page for page, _ in rows] == [str(n + 1) for n in range(len(NUMBERS))]
    assert rows[0][1] != rows[-1][1] == "The page has not been read yet."

    clerk.press("Go on")
    clerk.page.reload()
    clerk.choose("Add files", "stack.pdf")
    clerk.expect_notice("stack.pdf is in this job already")
    clerk.settle()
    assert clerk.table("page", "value") == [(str(n + 1), text) for n, text in enumerate(NUMBERS)]


def test_files_and_pages_are_removed_and_come_back(clerk):
    save_pdf("a.pdf", ["62", "35"])
    Path("other").mkdir()
    save_pdf("other/a.pdf", ["47"])
    clerk.start("a.pdf")
    clerk.add("other/a.pdf")
    clerk.page.get_by_role("combobox", name="Page", exact=True).select_option(label="a.pdf page 2")
    clerk.press("Remove page")
    clerk.reload()
    assert clerk.table("file", "value") == [("a.pdf", "62"), ("a (2).pdf", "47")]
    clerk.correct("Number on a.pdf page 1", "13")
    clerk.page.locator("#file-count").click()
    clerk.press("Remove a.pdf")
    clerk.expect_texts("47")
    clerk.press("Undo")
    clerk.press("Put back the pages of a.pdf")
    clerk.expect_texts("13", "35", "47")
    clerk.reload()
    assert Path("a.pdf").read_bytes() in clerk.save("Save to a file").read_bytes()


def test_a_folder_among_dropped_photos_is_read_too(clerk):
    Path("box/inner").mkdir(parents=True)
    for name, text in [("a10.png", "35"), ("a2.png", "62"), ("box/inner/b.png", "47"), ("box/._b.png", "9")]:
        written(text).save(name)
    Path("box/notes.txt").write_text("no picture")
    Path("bad.png").write_bytes(b"damaged")
    clerk.go("Jobs")
    files = [str(Path(name).resolve()) for name in ("a10.png", "box", "a2.png", "bad.png")]
    device = clerk.page.context.new_cdp_session(clerk.page)
    for kind in ("dragEnter", "dragOver", "drop"):
        data = {"items": [], "files": files, "dragOperationsMask": 1}
        device.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 500, "data": data})
    clerk.expect_notice("1 file in the folder left out")
    clerk.settle()
    expect(clerk.page.locator("#notes")).to_contain_text("bad.png: The file is not a picture")
    assert clerk.table("file", "value") == [
        ("a2.png", "62"),
        ("a10.png", "35"),
        ("bad.png", ""),
        ("box/inner/b.png", "47"),
    ]

    with Path("huge.png").open("wb") as huge:
        huge.truncate(201 * 10**6)
    clerk.choose("Add files", "huge.png")
    clerk.expect_notice("huge.png is over the limit of 200 MB")


@contextmanager
def serving(port):
    command = [sys.executable, "-m", "inkdigit", "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[2]
        finally:
            process.kill()


def test_reading_goes_on_when_the_server_is_back(visit, form, scans, cover, fill):
    sheet = fill(cover, id="20243318", q1="5", q2="2")
    sheet.save("stack.tif", save_all=True, append_images=[sheet] * 5, compression="tiff_deflate")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with serving(port) as address:
        clerk = visit(address)
        clerk.start(scans[0], form=form)
        clerk.choose("Add files", "stack.tif")
        expect(clerk.page.locator("#progress-text")).to_contain_text("of 7 pages")
    expect(clerk.page.locator("#progress-text")).to_contain_text("Waiting for the server")
    clerk.value("q1 on one.png").fill("9")
    expect(clerk.page.locator("#not-judged")).to_contain_text("What you type is kept")
    assert clerk.save("Save to a file").stat().st_size > Path("stack.tif").stat().st_size
    with serving(port):
        clerk.settle()
        assert clerk.table("page", "q1") == [("1", "9"), *((str(page), "5") for page in range(1, 7))]


def test_a_job_is_saved_with_its_form_and_opened_elsewhere(visit, form, scans):
    here, there = visit(), visit()
    here.start(*scans, form=form)
    here.page.get_by_label("The job's name").fill("Class 7b")
    here.correct("q1 on two.png", "4")
    table, saved = here.save("Download CSV").read_bytes(), here.save("Save to a file")
    assert saved.name == "Class 7b.inkdigit"

    there.go("Jobs")
    Path("cut.inkdigit").write_bytes(saved.read_bytes()[:-500])
    Path("newer.inkdigit").write_bytes(saved.read_bytes().replace(b'{"format":2', b'{"format":3'))
    for name, cause in [("cut.inkdigit", "damaged or cut short"), ("newer.inkdigit", "from a newer inkdigit")]:
        there.choose(OPEN, name)
        there.expect_notice(cause)
    there.choose(OPEN, saved)
    there.settle()
    assert there.save("Download CSV").read_bytes() == table
    expect(there.page.locator("#page-picture image")).to_be_visible()
    there.press("Edit the form")
    expect(there.page.locator("#form-verdict")).to_contain_text("The form is right: 3 fields")


def test_deleting_a_job_asks_first_and_leaves_its_form(clerk, form):
    clerk.start(form=form)
    clerk.page.get_by_label("The job's name").fill("Marks")
    clerk.go("Jobs")
    expect(clerk.page.locator("#storage")).to_contain_text("Save a job to a file")
    clerk.press("Delete Marks")  # the question is answered with no
    expect(clerk.page.locator("#job-list li")).to_have_count(1)
    clerk.page.once("dialog", lambda dialog: dialog.accept())
    clerk.press("Delete Marks")
    expect(clerk.page.locator("#job-list li")).to_have_count(0)
    clerk.go("Forms")
    expect(clerk.page.locator("#form-list li")).to_have_count(1)


def test_a_store_that_refuses_is_named_and_the_job_can_still_be_saved(visit):
    clerk = visit(script="IDBObjectStore.prototype.put = () => { throw new Error('The quota is exceeded'); }")
    written("35").save("a.png")
    clerk.start("a.png")
    expect(clerk.page.locator("#not-kept")).to_contain_text("cannot keep your work (The quota is exceeded)")
    expect(clerk.page.locator("#not-kept")).to_be_visible()
    assert b'"text":"35"' in clerk.save("Save to a file").read_bytes()


def test_an_older_browser_is_told_so(visit):
    expect(visit().page.locator("#too-old")).to_be_hidden()
    expect(visit(script="delete window.structuredClone").page.locator("#too-old")).to_be_visible()


def test_what_release_0_3_left_in_a_browser_opens_whole(visit, server):
    stored = json.loads((STORED / "browser.json").read_text(encoding="utf-8"))
    clerk = visit(f"{server}/health")
    store = """({ version, files, ...stores }) => new Promise((done) => {
      const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
      stores.files = files.map(({ name, content }) => new File([bytes(content)], name));
      const opening = indexedDB.open("inkdigit", version);
      opening.onupgradeneeded = () => Object.entries(stores).forEach(([name, records]) => {
        const store = opening.result.createObjectStore(name);
        records.forEach((record, key) => store.put(record, key));
      });
      opening.onsuccess = () => done(opening.result.close());
    })"""
    clerk.page.evaluate(store, stored)
    clerk.page.goto(f"{server}/#check")
    clerk.page.get_by_role("link", name="Earlier work").click()
    clerk.settle()
    *kept, resumed = clerk.table("file", "page", "id", "q1", "as read")
    assert kept == [
        ("one.png", "1", "00471256", "4", "[00471256] [0.14]"),
        ("bad.png", "1", "", "", ""),
        ("two.tif", "1", "39508824", "0.3", "[39508824] [0.3]"),
    ]
    assert resumed[:3] == ("two.tif", "2", "20243318")
    clerk.expect_state("id on two.tif page 1", "checked")
    expect(clerk.row("q1 on one.png").locator("img")).to_be_visible()
    expect(clerk.page.locator("#page-picture image")).to_be_visible()

    clerk.go("Forms")
    expect(clerk.page.locator("#form-list a")).to_have_count(2)
    clerk.page.get_by_role("link", name="Earlier form, changed").click()
    expect(clerk.page.locator("#list-count")).to_have_text("3 values allowed.")
    clerk.page.get_by_label("Field", exact=True).select_option(label="q1")
    expect(clerk.page.get_by_label("Highest")).to_have_value("20")


@pytest.mark.parametrize("name", ["results.csv", "results.xlsx"])
def test_a_results_table_of_release_0_3_opens(clerk, name):
    clerk.go("Jobs")
    clerk.choose(OPEN, STORED / name)
    clerk.expect_texts("00471256", "4", "39508824", "0.3", "2243318", "0.8")
    clerk.expect_state("id on two.tif page 2", "unsure", "not among the allowed values")
    expect(clerk.page.locator("#notes")).to_contain_text("bad.png: The file is not a picture")
    expect(clerk.page.locator("#values img:visible")).to_have_count(6 * name.endswith("xlsx"))


def test_a_table_from_the_command_line_is_checked_with_its_form_and_scans(clerk, form, scans):
    inkdigit.read_stack(*scans, form=form, out="marks.csv")
    clerk.open_form(*form.parent.iterdir())
    clerk.go("Jobs")
    clerk.choose(OPEN, "marks.csv")
    clerk.correct("q1 on two.png", "62")
    clerk.page.get_by_label("Read as").select_option(label="Form: form")
    clerk.expect_state("q1 on two.png", "unsure", "outside 0 to 10")

    Path("one.png").rename("renamed.png")
    written("35").save("one.png")
    clerk.choose("Add files", "one.png", "two.png")
    clerk.expect_notice("one.png is not the scan that the table was read from")
    expect(clerk.row("q1 on two.png").locator("img")).to_be_visible()
    clerk.choose("Add files", "renamed.png")
    expect(clerk.row("q1 on one.png").locator("img")).to_be_visible()
    clerk.correct("q1 on two.png", "4")
    assert clerk.table("file", "q1", "q2") == [("one.png", "7", "3"), ("two.png", "4", "8")]
    assert openpyxl.load_workbook(clerk.save("Download workbook")).sheetnames == ["Results", "No sheet"]
