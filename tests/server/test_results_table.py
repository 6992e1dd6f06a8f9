"""Results tables that people have worked on, opened again."""

import csv
from pathlib import Path

import openpyxl
import pytest

from inkdigit.errors import InkdigitError
from inkdigit.forms.description import load_form
from inkdigit.reading.results import Box, Table, Value
from inkdigit.reading.sheets import Sheet
from inkdigit.spreadsheets.results_table import read_results
from inkdigit.spreadsheets.stack import Stack

from writing import encoded, written

CROP = encoded(written("7"), "JPEG")


def value(text, reason=None, reviewed=None):
    return Value(text, "ok" if text else "empty", 0.95, None, Box(1, 2, 30, 40), CROP, reviewed).doubted(reason)


def facts(sheets):
    values = ([(name, x.text, x.reviewed, x.reason) for name, x in sheet.values.items()] for sheet in sheets)
    return [(sheet.file, sheet.page, sheet.message, own) for sheet, own in zip(sheets, values, strict=True)]


NUMBERS = [
    Sheet("a.pdf", 1, {"1": value("007"), "2": value("+7,50", "hard to read"), "3": value("14", None, "4")}),
    Sheet("a.pdf", 2),
    Sheet("b.png", 1, message="The file is empty."),
]


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_numbers_come_back_as_they_were_written(name):
    Path(name).write_bytes(Stack(NUMBERS).to_bytes(Path(name).suffix))
    sheets = read_results(Path(name), 100).sheets
    assert facts(sheets) == facts(NUMBERS)
    first = sheets[0].values["1"]
    assert (first.box, first.confidence, first.crop) == (Box(1, 2, 30, 40), 0.95, CROP * name.endswith("xlsx"))


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_a_forms_fields_are_told_from_its_lists_columns_and_keep_their_reasons(name, form):
    form.with_name("class.csv").write_text("id,name\n00471256,Ann\n39508824,Bo\n")
    form.write_text(form.read_text().replace("unique = true", 'unique = true\nbring = ["name"]'))
    sheets = [
        Sheet("a.png", 1, {"id": value("00471256"), "q1": value("14", "too high; smudged"), "q2": value("")}),
        Sheet(
            "b.png", 1, {x: value(text, "other print") for x, text in (("id", "39508824"), ("q1", "1"), ("q2", "2"))}
        ),
    ]
    Path(name).write_bytes(Stack(sheets, load_form(form)).to_bytes(Path(name).suffix))
    results = read_results(Path(name), 100)
    assert (results.layout.columns, results.layout.words) == (["id", "name", "q1", "q2"], ["name"])
    assert [sheet.values.pop("name").shown for sheet in results.sheets] == ["Ann", "Bo"]
    assert facts(results.sheets) == facts(sheets)


def test_a_workbook_of_tables_comes_back_cell_for_cell():
    texts = [["", "007", "1.250", "+3"], ["-0.5", ".50", "2½", "12/3"], ["40", "0", "¾", "123456789012345"]]
    cells = tuple(tuple(value(text, "unsure" * (text == "40")) for text in row) for row in texts)
    sheets = [
        Sheet("a.png", 1).with_tables([Table(Box(0, 0, 9, 9), rows) for rows in (cells, cells[:1])]),
        *NUMBERS[1:],
    ]
    Path("tables.xlsx").write_bytes(Stack(sheets, has_tables=True).to_bytes(".xlsx"))
    results = read_results(Path("tables.xlsx"), 100)
    assert (facts(results.sheets), results.has_tables) == (facts(sheets), True)
    assert {cell.crop for cell in results.sheets[0].values.values()} == {CROP}


def test_what_a_spreadsheet_has_changed_is_no_correction():
    rows = list(csv.reader(Stack(NUMBERS).to_bytes(".csv").decode("utf-8-sig").splitlines()))
    rows[1][2:4], rows[2][2] = ("7", "x"), "7.5"
    with Path("table.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["My marks"], [*map(str.title, rows[0]), "notes"], *rows[1:]])
    results = read_results(Path("table.csv"), 100)
    zeros, comma, _ = results.sheets[0].values.values()
    assert (zeros.shown, zeros.status, comma.shown, comma.reviewed) == ("007", "unsure", "+7,50", None)
    assert results.left_out == ["notes"]


def test_a_correction_that_is_typed_into_a_workbook_counts():
    Path("table.xlsx").write_bytes(Stack(NUMBERS).to_bytes(".xlsx"))
    book = openpyxl.load_workbook("table.xlsx")
    book.active["D2"] = "07"
    book.save("table.xlsx")
    assert read_results(Path("table.xlsx"), 100).sheets[0].values["1"].reviewed == "07"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: "id,name\n1,Ann\n", "not a results table from inkdigit: it has no column 'file'"),
        (lambda text: text.replace("a.pdf,2", "a.pdf,"), "row 5 needs a file and a page"),
        (lambda text: text.partition("\n")[0], "has no rows"),
        (lambda text: text + text.partition("\n")[2] * 30, "limit of 100 values"),
    ],
)
def test_a_table_that_cannot_be_opened_says_why(change, cause):
    Path("table.csv").write_text(change(Stack(NUMBERS).to_bytes(".csv").decode("utf-8-sig")))
    with pytest.raises(InkdigitError, match=cause):
        read_results(Path("table.csv"), 100)
