import csv
import json
import os
import re
from pathlib import Path

import openpyxl
import pytest
from PIL import Image

import inkdigit
from inkdigit.spreadsheets.journal import open_journal
from inkdigit.spreadsheets.page_reader import PageReader

from writing import written

NUMBERS = {"=1+1.png": "007", "b.png": "7.5", "c.png": "2345678902345678", "d 数.png": "7,5", "e.png": "-3"}


@pytest.fixture
def pictures():
    for name, text in NUMBERS.items():
        written(text).save(name)
    Image.new("L", (300, 200), 255).save("f.png")
    Path("g.png").write_bytes(b"damaged")
    return [*NUMBERS, "f.png", "g.png"]


def csv_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_workbook_keeps_values_whole_shows_crops_and_runs_no_formula(cli, pictures):
    result = cli("read", *pictures, "--out", "results.xlsx")
    assert result.returncode == 1
    assert "6 pages read" in result.stdout
    assert "1 page failed" in result.stdout
    assert "g.png" in result.stderr
    sheet = openpyxl.load_workbook("results.xlsx").active
    columns = {column[0].value: column[1:] for column in sheet.columns}
    assert [cell.value for cell in columns["value"]] == ["007", 7.5, "2345678902345678", "7,5", -3, None, None]
    assert [cell.value for cell in columns["status"][-2:]] == ["empty", "error"]
    assert not any(cell.value for cell in columns["checked"])
    assert not any(cell.data_type == "f" for row in sheet.rows for cell in row)
    places = [(image.anchor._from.row + 1, image.anchor._from.col + 2) for image in sheet._images]
    assert places == [(cell.row, cell.column) for cell in columns["value"][:5]]


def test_csv_and_jsonl_hold_the_same_rows(cli, pictures):
    for name in ("results.csv", "results.jsonl"):
        cli("read", *pictures, "--out", name)
    rows, objects = csv_rows("results.csv"), [*map(json.loads, Path("results.jsonl").read_text().splitlines())]
    assert [row["value"] for row in rows] == [each["text"] for each in objects] == [*NUMBERS.values(), "", ""]
    assert [row["file"] for row in rows[:4]] == ["./=1+1.png", "b.png", "c.png", "d 数.png"]


def test_a_form_gives_a_row_for_each_sheet_and_highlights_what_is_unsure(cli, exam, lab, fill):
    pages = [fill(exam, id="00471256", q1="7.5", q2="43"), fill(lab), fill(exam, id="31198024")]
    pages[0].save("stack.pdf", save_all=True, append_images=pages[1:], resolution=200)
    result = cli("read", "stack.pdf", "--form", exam.save(Path("form")), "--out", "marks.xlsx")
    assert result.stdout.startswith("2 sheets read, ")
    columns = {column[0].value: column[1:] for column in openpyxl.load_workbook("marks.xlsx").active.columns}
    assert [cell.value for cell in columns["id"]] == ["00471256", None, "31198024"]
    assert [columns[name][0].value for name in ("q1", "q2", "q3")] == [7.5, 43, None]
    assert [columns[name][0].fill.patternType for name in ("q2", "q3")] == ["solid", None]
    assert columns["reason"][1].value.startswith("The page is not this form")


def stop_after(count, *pictures, **options):
    seen = []

    def stop(sheet, total):
        seen.append(sheet)
        if len(seen) == count:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inkdigit.read_stack(*pictures, on_page=stop, **options)


def test_resume_reads_only_what_is_missing_or_changed(cli, refusal, pictures, monkeypatch):
    stop_after(4, *pictures, out="results.csv")
    journal = Path("results.csv.unfinished")
    journal.write_bytes(journal.read_bytes()[:-20])  # as a kill in the middle of a line leaves it
    written("42").save("b.png")
    assert "--resume" in refusal("read", *pictures, "--out", "results.csv")
    assert "has changed" in refusal("read", *pictures, "--out", "results.csv", "--resume", "--pattern", r"\d")

    read, call = [], PageReader.__call__
    monkeypatch.setattr(PageReader, "__call__", lambda self, page: read.append(page.file) or call(self, page))
    assert "(2 earlier" in cli("read", *pictures, "--out", "results.csv", "--resume").stdout
    assert sorted(read) == ["b.png", *pictures[3:]]
    cli("read", *pictures, "--out", "unbroken.csv")
    assert Path("results.csv").read_bytes() == Path("unbroken.csv").read_bytes()
    assert sorted(os.listdir()) == sorted([*pictures, "results.csv", "unbroken.csv"])  # noqa: PTH208


def test_an_existing_or_open_output_is_left_as_it_is(cli, refusal, pictures):
    Path("results.xlsx").write_text("corrections")
    for flags in ([], ["--resume"]):
        assert "already exists" in refusal("read", "b.png", "--out", "results.xlsx", *flags)
    Path("~$results.xlsx").touch()
    assert "is open" in refusal("read", "b.png", "--out", "results.xlsx", "--overwrite")
    assert Path("results.xlsx").read_text() == "corrections"
    Path("~$results.xlsx").unlink()
    assert cli("read", "b.png", "--out", "results.xlsx", "--overwrite").returncode == 0


def test_an_output_that_appears_meanwhile_is_kept_and_so_is_the_work(pictures):
    with pytest.raises(inkdigit.InkdigitError, match="already exists"):
        inkdigit.read_stack("b.png", out="results.csv", on_page=lambda *_: Path("results.csv").write_text("mine"))
    assert Path("results.csv").read_text() == "mine"
    assert inkdigit.read_stack("b.png", out="results.csv", resume=True, overwrite=True).resumed == 1


def test_two_commands_cannot_write_one_output(refusal, pictures):
    with open_journal(Path("results.csv"), "", afresh=True):
        assert "Another command" in refusal("read", "b.png", "--out", "results.csv", "--resume")


@pytest.mark.parametrize(("out", "message"), [("results.xls", "must end in"), ("none/results.csv", "no such folder")])
def test_an_impossible_output_is_refused_at_once(refusal, pictures, out, message):
    assert message in refusal("read", "b.png", "--out", out)


def files():
    return {path.name: path.read_bytes() for path in Path().glob("results.csv*")}


@pytest.mark.parametrize("inputs", [["typo.png"], ["b.png", "typo*.png"], ["g.png"]])
@pytest.mark.parametrize("flags", [["--overwrite"], ["--resume"], ["--resume", "--overwrite"]])
def test_a_mistyped_input_costs_neither_table_nor_journal(refusal, pictures, inputs, flags):
    stop_after(2, *pictures, out="results.csv")
    if "--overwrite" in flags:
        Path("results.csv").write_text("corrections")
    before = files()
    assert "results.csv is left as it was" in refusal("read", *inputs, "--out", "results.csv", *flags)
    assert files() == before


def test_a_command_that_reads_nothing_leaves_no_journal(refusal, pictures):
    Path("results.csv").write_text("corrections")
    assert "g.png page 1: The file is not" in refusal("read", "g.png", "--out", "results.csv", "--overwrite")
    assert files() == {"results.csv": b"corrections"}


@pytest.mark.parametrize("out", ["class.csv", "../here/class.csv", "scan.csv"])
def test_an_output_is_never_one_of_the_inputs(refusal, exam, monkeypatch, out):
    monkeypatch.chdir(exam.save(Path("here"), class_list=["00471256"]).parent)
    exam.blank.save("scan.csv", "PNG")
    before = Path(out).read_bytes()
    assert "one of the inputs" in refusal("read", "scan.csv", "--form", "form.toml", "--out", out, "--overwrite")
    assert Path(out).read_bytes() == before


@pytest.mark.parametrize("tried", [[], ["--resume"]])
def test_the_advice_after_an_interrupted_overwrite_goes_on_with_the_work(cli, refusal, pictures, tried):
    Path("results.csv").write_text("old")
    stop_after(3, *pictures, out="results.csv", overwrite=True)
    command = ["read", *pictures, "--out", "results.csv"]
    advised = re.findall(r"--\w+", refusal(*command, *tried).partition(", or start again")[0])
    assert "(3 earlier" in cli(*command, *advised).stdout
    assert len(csv_rows("results.csv")) == len(pictures)


@pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions")
def test_the_journal_of_a_private_table_is_private(pictures):
    Path("results.csv").touch(0o600)
    stop_after(1, *pictures, out="results.csv", overwrite=True)
    assert Path("results.csv.unfinished").stat().st_mode & 0o077 == 0
