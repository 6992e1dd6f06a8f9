"""Values that are given, not read, in workbooks and CSV files."""

import io
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import inkdigit
from inkdigit import Sheet, Stack, Table
from inkdigit.forms.checking import checked
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.fields import Field
from inkdigit.pictures.thumbnails import jpeg_bytes
from inkdigit.reading.contract import MARKS, NUMERALS
from inkdigit.reading.rules import quantity
from inkdigit.spreadsheets import workbook
from inkdigit.spreadsheets.page_reader import PageReader

from values import BOX, value
from writing import encoded


def noise(seed, shape=(30, 60)):
    return jpeg_bytes(np.random.default_rng(seed).integers(0, 255, shape, np.uint8))


def tables(*pages):
    """Each page is a list of tables, and each of those a list of rows."""
    sheets = (Sheet(f"{n}.png", 1).with_tables([Table(BOX, x) for x in page]) for n, page in enumerate(pages, 1))
    return Stack([*sheets], has_tables=True)


def opened(stack):
    return openpyxl.load_workbook(io.BytesIO(stack.to_bytes(".xlsx"))).active


CELLS = {
    "42": (42, "General"),
    "-7.5": (-7.5, "General"),
    "3.50": (3.5, "0.00"),
    "4,25": (4.25, "0.00"),
    "007": (7, "000"),
    ".5": (0.5, "#.0"),
    "+4": (4, "+0"),
    "7½": (7.5, "# ?/?"),
    **{text: (text, "@") for text in ("1,250", "17/20", "3/4/25", "8:30", "-0", "234567890234", "12 34", "1.2.3")},
}


def test_a_tables_number_is_a_number_where_nothing_is_lost_and_looks_as_it_was_written():
    row = opened(tables([[[*map(value, CELLS)]]]))[1]
    assert {text: (cell.value, cell.number_format) for text, cell in zip(CELLS, row, strict=False)} == CELLS


@given(st.text(NUMERALS + MARKS + "00", max_size=13))
def test_any_cell_keeps_its_text_or_its_quantity(text):
    content, _ = workbook._typed(text)
    assert content == text if isinstance(content, str) else quantity(content) == quantity(text)


def test_words_stand_in_their_cells_and_a_number_has_its_crop_to_the_right_and_is_yellow_if_unsure():
    words, sure, unsure = (replace(x, crop=noise(n)) for n, x in enumerate((value(""), value("4"), value("7", 0.5))))
    sheet = opened(tables([[[words, value("")], [sure, unsure]]]))
    assert [(x.anchor._from.row, x.anchor._from.col) for x in sheet._images] == [(0, 0), (1, 3), (1, 4)]
    assert [cell.coordinate for row in sheet.rows for cell in row if cell.fill.patternType] == ["B2", "E2"]


def test_a_csv_of_one_table_holds_only_its_cells_and_one_of_more_says_where_each_came_from():
    table = [[value(""), value("+4")], [value("7,5"), value("-3/4")]]
    cells = ',+4\n"7,5",\'-3/4\n'
    assert tables([table]).to_bytes(".csv").decode("utf-8-sig") == cells
    assert tables([table], []).to_bytes(".csv").decode("utf-8-sig") == (
        f'"1.png page 1, table 1"\n{cells}2.png page 1: no table was found\n'
    )


def test_a_doubt_about_a_whole_sheet_is_given_once():
    form = Form((FormPage(None, (Field("name", BOX, crop_only=True), Field("a", BOX), Field("b", BOX))),))
    sheet = Sheet("1.png", 1, {"name": value(""), "a": value("4", 0.5), "b": value("7")}, doubt="it is torn")
    assert ",it is torn; a: hard to read," in Stack(checked([sheet], form), form).to_bytes(".csv").decode()


def test_rows_that_a_workbook_cannot_hold_are_not_dropped(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    with pytest.raises(inkdigit.InkdigitError, match="holds 3 rows"):
        Stack([Sheet("1.png", 1, {"1": value("4")})] * 3).to_bytes(".xlsx")


def test_a_long_stacks_crops_reach_the_workbook_without_filling_the_memory(monkeypatch):
    def read(self, page):
        return [Sheet(page.file, page.number, {"1": replace(value("4"), crop=noise(page.number, (88, 640)))})]

    monkeypatch.setattr(PageReader, "__call__", read)
    monkeypatch.setattr("inkdigit.spreadsheets.stack.in_order", map)
    page = Image.new("L", (8, 8))
    stack = encoded(page, "TIFF", save_all=True, append_images=[page] * 399)
    reader = inkdigit.Reader()
    tracemalloc.start()
    inkdigit.read_stack(stack, out="long.xlsx", reader=reader)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < Path("long.xlsx").stat().st_size / 3
    crops = [image._data() for image in openpyxl.load_workbook("long.xlsx").active._images]
    assert crops == [noise(number, (88, 640)) for number in range(1, 401)]


def test_a_sure_sheet_settles_a_doubtful_id_when_the_table_is_written_and_when_it_is_resumed(exam, monkeypatch):
    ids = {"1.png": value("20000017"), "2.png": value("20000017", 0.55, {"20000011": 0.449})}
    monkeypatch.setattr(PageReader, "__call__", lambda _, page: [Sheet(page.file, 1, {"id": ids[page.file]})])
    for name in ids:
        Image.new("L", (8, 8)).save(name)
    options = {"form": exam.save(Path("form")), "out": "marks.csv"}
    with pytest.raises(inkdigit.InkdigitError, match="already exists"):
        inkdigit.read_stack(*ids, **options, on_page=lambda *_: Path("marks.csv").touch())
    stack = inkdigit.read_stack(*ids, **options, resume=True, overwrite=True)
    assert (stack.resumed, [x.values["id"].text for x in stack.sheets]) == (2, ["20000017", "20000011"])
