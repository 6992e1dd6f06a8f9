"""What release 0.3.0 stored still opens. It made every file in stored/0.3.0; only folder names were taken out."""

import csv
import os
import shutil
from pathlib import Path

import openpyxl
import pytest

import inkdigit
from inkdigit.datasets.numbers import load_numbers
from inkdigit.spreadsheets.page_reader import PageReader

from writing import written

SHEETS, NUMBERS = ["sheet1.jpg", "sheet2.jpg"], ["numbers1.png", "numbers2.png"]
WRITTEN_AT = 10**18  # nanoseconds; a journal knows its scans by their times


@pytest.fixture(autouse=True)
def among_the_stored_files(in_empty_folder):
    shutil.copytree(Path(__file__).parent / "stored/0.3.0", Path(), dirs_exist_ok=True)


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_form_keeps_its_meaning_and_its_table_its_columns(cli):
    assert cli("read", *SHEETS, "--form", "form.toml", "--out", "now.csv").returncode == 0
    assert rows("now.csv")[0] == [*rows("marks.csv")[0], "[checksum]"]
    assert [row[:6] for row in rows("now.csv")] == [row[:6] for row in rows("marks.csv")]


@pytest.mark.parametrize(("name", "files", "form"), [("marks", SHEETS, "form.toml"), ("numbers", NUMBERS, None)])
def test_a_journal_is_resumed_with_its_values_and_crops(monkeypatch, name, files, form):
    journal, folder = Path(f"stopped-{name}.xlsx.unfinished"), os.path.join(os.path.realpath("."), "")  # noqa: PTH118
    journal.write_bytes(journal.read_bytes().replace(b"FOLDER/", folder.replace("\\", "\\\\").encode()))
    os.utime(files[0], ns=(WRITTEN_AT, WRITTEN_AT))
    read, call = [], PageReader.__call__
    monkeypatch.setattr(PageReader, "__call__", lambda self, page: read.append(page.file) or call(self, page))
    inkdigit.read_stack(*files, form=form, out=journal.stem, resume=True)
    assert read == files[1:]
    now, then = (openpyxl.load_workbook(path).active for path in (journal.stem, f"{name}.xlsx"))
    assert [cell.value for cell in now[2]][:-1] == [cell.value for cell in then[2]]
    assert (now.max_row, len(now._images)) == (then.max_row, len(then._images))


def test_a_journal_of_other_work_is_not_resumed(refusal):
    assert "has changed" in refusal("read", *SHEETS, "--out", "stopped-marks.xlsx", "--resume")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("name", "texts"), [("numbers", "007 42 7.5"), ("marks", "00472356 7,5 35 02 39508824 6 48 4")]
)
def test_a_checked_table_teaches_the_reader(name, suffix, texts):
    if (table := Path(name + suffix)).suffix == ".csv":
        table.write_bytes(table.read_bytes().replace(b",,ok,", b",x,ok,"))
    else:
        book = openpyxl.load_workbook(table)
        for cell in next(column for column in book.active.columns if column[0].value == "checked")[1:]:
            cell.value = "x"
        book.save(table)
    numbers, notes = load_numbers(table, inkdigit.Reader())
    assert ([number.text for number in numbers], notes) == (texts.split(), [])


def test_a_run_and_its_export_score_as_they_did():
    run = inkdigit.Run.open("rates/runs/rate=0.01/seed-0")
    for stored in (run, "model.onnx"):
        assert inkdigit.evaluate(stored).accuracy == pytest.approx(0.922, abs=0.0005)
        (prediction,) = inkdigit.predict(stored, written("7"))
        assert prediction.predicted == "7"


def test_a_comparison_goes_on_without_training_its_runs_again():
    before = {path: path.read_bytes() for path in Path("rates/runs").rglob("*.*") if path.is_file()}
    comparison = inkdigit.compare("tiny.toml", vary={"rate": [0.001, 0.01]}, seeds=1, out="rates")
    assert (comparison.standings[0].name, comparison.standings[0].validation) == ("rate=0.01", 0.9234)
    assert {path: path.read_bytes() for path in before} == before


def test_a_reader_keeps_what_it_was_taught(cli):
    """This one was taught that a 7 is a 1."""
    written("7347").save("number.png")
    assert cli("read", "number.png", "--model", "reader").stdout == "1341\n"


def test_a_reader_still_gets_a_forms_fields_without_their_print(lab, fill):
    page = fill(lab, q1="7", q2="4")  # each beside a printed /10
    (sheet,) = inkdigit.read_stack(page, form=lab.save(Path("lab")), reader=inkdigit.Reader("reader")).sheets
    assert [sheet.values[name].text for name in ("q1", "q2", "q3")] == ["1", "4", ""]


def test_a_finder_decides_where_the_digits_are():
    page, own = written("4725\n3068"), inkdigit.Reader("finder")
    assert own.read(page).text == "4725\n3068"
    assert own.read(page).numbers != inkdigit.read(page).numbers
    assert inkdigit.Reader("finder", "reader").read(page).text == "4125\n3068"


@pytest.mark.parametrize("command", ["--from", "reader --from", "--resume --out"])
@pytest.mark.parametrize("run", ["reader", "finder"])
def test_their_runs_cannot_be_trained_further_and_say_what_to_do(refusal, command, run):
    assert f"Start again: inkdigit train {run} --from builtin" in refusal("train", *command.split(), run)
