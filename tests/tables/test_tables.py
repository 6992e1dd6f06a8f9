"""`--tables`, from a picture to each kind of result."""

import json
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image

import inkdigit
from inkdigit.tables import cells, grids

import made_up_sheets as sheets
import made_up_tables as tables
from writing import clear_writer, written

PLANTS = [
    ["Plant", "Height", "Leaves", "Mass"],
    ["Bean", "42.5", "8", "3.50"],
    ["Pea", "37.0", "", "2.75"],
    ["Maize", "96.5", "7", "6.20"],
    ["Wheat", "", "5", "4.25"],
]
RAIN = [["Day", "Rain"], ["2", "30"], ["3", "45"], ["4", "6"]]


def drawn(rows, is_ruled=True):
    return tables.table(rows, clear_writer(), random.Random(0), is_ruled)


def numbers_of(rows):
    return [[text * (not text.isalpha()) for text in row] for row in rows]


def texts(reading):
    return [[[cell.text for cell in row] for row in table.cells] for table in reading.tables]


@pytest.fixture
def pages():
    """Two tables, none, one, and a file that cannot be read."""
    two = Image.new("L", (1500, 1400), 255)
    two.paste(drawn(PLANTS))
    two.paste(drawn(RAIN), (0, 760))
    for name, page in {"a.png": two, "b.png": written("42"), "c.png": drawn(RAIN)}.items():
        page.save(name)
    Path("d.png").write_bytes(b"damaged")
    return ["a.png", "b.png", "c.png", "d.png"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: drawn(PLANTS),
        lambda: drawn(PLANTS, is_ruled=False),
        lambda: drawn(PLANTS).rotate(90, expand=True),
        lambda: sheets.captured(drawn(PLANTS), random.Random(2), is_photo=True),
    ],
    ids=["ruled", "in columns", "on its side", "photo"],
)
def test_each_value_is_in_its_cell_and_only_words_keep_a_crop_without_digits(make):
    reading = inkdigit.read(make(), tables=True)
    assert texts(reading) == [numbers_of(PLANTS)]
    has_words = [[cell.status == "empty" and bool(cell.crop) for cell in row] for row in reading.tables[0].cells]
    assert has_words == [[text.isalpha() for text in row] for row in PLANTS]


def test_an_unusual_value_that_is_clearly_written_stays():
    rows = [["Day", "Rain"], ["2", "3.5"], ["3", "4.5"], ["4", "2.0"], ["5", "75"], ["6", "8.5"], ["7", "6.0"]]
    assert texts(inkdigit.read(drawn(rows), tables=True)) == [numbers_of(rows)]


def test_jsonl_is_alike_printed_or_written_and_every_page_has_its_list_of_tables(cli, pages):
    printed = [*map(json.loads, cli("read", *pages, "--tables", "--format", "jsonl").stdout.splitlines())]
    assert cli("read", *pages, "--tables", "--out", "tables.jsonl").returncode == 1
    stored = [*map(json.loads, Path("tables.jsonl").read_text().splitlines())]
    assert [page["tables"] for page in printed] == [page["tables"] for page in stored]
    assert [len(page["tables"]) for page in printed] == [2, 0, 1, 0]
    (table,) = printed[2]["tables"]
    assert [[cell["text"] for cell in row] for row in table["cells"]] == numbers_of(RAIN)
    assert table["cells"][1][0].keys() == {"text", "status", "confidence", "reason", "box"}
    assert table["cells"][1][0]["box"] == pytest.approx([110, 210, 430, 310], abs=12)


def test_the_workbook_has_a_sheet_for_each_table_and_lists_every_page(cli, pages):
    result = cli("read", *pages, "--tables", "--out", "tables.xlsx")
    assert result.stdout.startswith("3 pages read (1 with no table), 3 tables, ")
    book = openpyxl.load_workbook("tables.xlsx")
    assert book.sheetnames == ["Table 1", "Table 2", "Table 3", "Pages"]
    assert [row[:4] for row in book["Table 1"].values][1:3] == [(None, 42.5, 8, 3.5), (None, 37, None, 2.75)]
    assert [row[:2] for row in book["Pages"].values][1:] == [
        ("Table 1", "a.png"),
        ("Table 2", "a.png"),
        ("no table was found", "b.png"),
        ("Table 3", "c.png"),
        ("The file is not a picture or PDF, or is damaged.", "d.png"),
    ]


def test_text_shows_the_cells_and_says_when_there_is_no_table(cli, pages):
    lines = cli("read", "c.png", "--tables").stdout.replace("?", "").splitlines()
    assert [line.split() for line in lines] == [["[words]"] * 2, *RAIN[1:]]
    assert cli("read", "b.png", "--tables").stdout == "b.png: [no table was found]\n"


def test_a_stopped_stack_of_tables_resumes_to_the_same_table(cli, refusal, pages):
    def stop(sheet, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inkdigit.read_stack(*pages, tables=True, out="tables.csv", on_page=stop)
    assert "has changed" in refusal("read", *pages, "--out", "tables.csv", "--resume")
    assert "(1 earlier" in cli("read", *pages, "--tables", "--out", "tables.csv", "--resume").stdout
    assert Path("tables.csv").read_bytes() == inkdigit.read_stack(*pages, tables=True).to_bytes(".csv")


@pytest.mark.parametrize("out", [[], ["--out", "tables.csv"]])
def test_the_overlay_draws_the_grid_of_a_table_that_has_none(cli, out):
    drawn(RAIN, is_ruled=False).save("rain.png")
    assert cli("read", "rain.png", "--tables", "--overlay", "checked", *out).returncode == 0
    with Image.open("checked/rain.png.overlay.png") as overlay:
        is_drawn = np.ptp(np.asarray(overlay), axis=2) > 60
    _, _, right, _ = inkdigit.read("rain.png", tables=True).tables[0].box
    assert np.count_nonzero(np.diff(is_drawn[:, right - 25].astype(int)) == 1) == len(RAIN) + 1


@pytest.mark.parametrize(
    ("module", "limit", "size", "message"),
    [
        (grids, "MAX_TABLES", 1, "limit of 1 tables"),
        (grids, "MAX_ROWS", 4, "limit of 4 rows"),
        (grids, "MAX_COLUMNS", 3, "or 3 columns"),
        (cells, "MAX_RUNS", 20, "limit of 20 numbers and words"),
    ],
)
def test_a_page_past_a_limit_is_refused_and_the_next_is_read(monkeypatch, pages, module, limit, size, message):
    monkeypatch.setattr(module, limit, size)
    refused, read = inkdigit.read_pages("a.png", "c.png", tables=True)
    assert (refused.status, message in refused.message, len(read.tables)) == ("error", True, 1)


def test_tables_go_with_neither_a_form_nor_a_pattern(refusal, exam):
    form = exam.save(Path())
    assert "not both" in refusal("read", "reference.png", "--tables", "--form", form)
    for out in ([], ["--out", "tables.csv"]):
        assert "does not go with tables" in refusal("read", "reference.png", "--tables", "--pattern", r"\d", *out)
