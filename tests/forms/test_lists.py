import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.forms.fields import Field
from inkdigit.forms.lists import listed_values
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.results import Box

IDS = ["00471256", "20243318"]
CANVAS = """Student,ID,SIS User ID,Section ID
    Points Possible,,,
"Ames, B",4411,00471256,7
"Cole, D",4419,20243318,7
"Student, Test",4500,,7
"""


def listed(content, column=None, name="class.csv", **rules):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [each.text for each in listed_values(Path(name), column, Field("id", Box(0, 0, 9, 9), **rules))]


def workbook(values, number_format="General"):
    book = openpyxl.Workbook()
    for value in ("id", *values):
        book.active.append([value])
        book.active.cell(book.active.max_row, 1).number_format = number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    ("encoding", "text", "column"),
    [
        ("cp1252", "Prénom;Numéro\r\nZoë;{}\r\nFrançois;{}\r\n", "Numéro"),
        ("gbk", "姓名,学号\r\n王芳,{}\r\n刘洋,{}\r\n", "学号"),
        ("utf-16", "Name\tSchüler\r\nÖz\t{}\r\nGroß\t{}\r\n", "Schüler"),
        ("cp1251", "Имя;Номер\r\nИванов;{}\r\nПетрова;{}\r\n", "Номер"),  # noqa: RUF001
        ("utf-8", "name,№\nÅsa,{}\n李,{}\n", "№"),
    ],
)
def test_a_list_is_read_in_any_encoding_that_excel_saves(encoding, text, column):
    assert listed(text.format(*IDS).encode(encoding), column) == IDS


def test_blocks_side_by_side_are_one_list():
    assert listed("Name,id,,Name,ID\nA,1001,,C,1003\nB,1002,,,\n") == ["1001", "1002", "1003"]


@pytest.mark.parametrize("values", [["0,5", "1", "1,5"], ["0,5", "1,5"], [*map(str, range(2, 40)), "40,5"]])
def test_a_lone_column_keeps_its_decimal_commas(values):
    assert listed("\n".join(["id", *values])) == values


def test_of_several_id_columns_the_user_must_choose():
    for rules in ({}, {"pattern": Pattern(r"\d{8}")}):
        with pytest.raises(InkdigitError, match=r'column = "ID" or column = "SIS User ID"\.$'):
            listed(CANVAS, **rules)
    assert listed(CANVAS, "SIS User ID") == IDS
    assert listed(CANVAS, pattern=Pattern(r"\d{4}")) == listed(CANVAS, "ID") == ["4411", "4419", "4500"]


@pytest.mark.parametrize(
    "number_format",
    ["00000000", "00000000;@", "00000000_ ", "[$-409]00000000", r"0000\-0000", '"No. "00000000;[Red]0', "0000 0000"],
)
def test_a_cells_format_keeps_leading_zeros(number_format):
    assert listed(workbook(map(int, IDS), number_format), name="class.xlsx") == IDS


def test_sixteen_digits_are_whole_or_refused():
    assert listed(workbook([1234567890123456, "9234567890123450"]), name="class.xlsx") == [
        "1234567890123456",
        "9234567890123450",
    ]
    with pytest.raises(InkdigitError, match="row 2: a spreadsheet keeps only 15 digits"):
        listed(workbook([1.23456789012345e15]), name="class.xlsx")


def test_what_openpyxl_drops_is_no_warning(recwarn):
    extension = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    with zipfile.ZipFile(io.BytesIO(workbook(IDS))) as plain, zipfile.ZipFile(content := io.BytesIO(), "w") as other:
        for name in plain.namelist():
            other.writestr(name, plain.read(name).replace(b"</worksheet>", extension))
    assert (listed(content.getvalue(), name="class.xlsx"), list(recwarn)) == (IDS, [])


WORKBOOK = workbook(IDS)


@given(st.integers(0, len(WORKBOOK) - 1), st.integers(0, 255))
def test_a_damaged_workbook_gives_its_values_or_a_message(place, value):
    try:
        assert listed(WORKBOOK[:place] + bytes([value]) + WORKBOOK[place + 1 :], name="class.xlsx") == IDS
    except InkdigitError as error:
        assert "class.xlsx" in str(error)


@given(st.binary(max_size=40) | st.text('id0127,;\t"\n\r é', max_size=40))
def test_any_bytes_give_values_or_a_message(content):
    try:
        assert all(listed(content))
    except InkdigitError as error:
        assert "class.csv" in str(error)


@given(
    st.lists(
        st.tuples(st.text('Anö ß,;"-', min_size=1, max_size=9), st.integers(0, 10**8 - 1)), min_size=1, max_size=9
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_names_never_disturb_the_ids(pupils, separator, encoding):
    rows = [(name, f"{number:08}") for name, number in pupils]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("Name", "id"), *rows])
    assert listed(text.getvalue().encode(encoding)) == [number for _, number in rows]
