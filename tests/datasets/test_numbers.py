import datetime
import json
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image

import inkdigit
from inkdigit.datasets.numbers import load_numbers

import made_up_sheets as sheets
from writing import written

TEXTS = ("007", "7.5", "234567890234", "42", "5234")


@pytest.fixture(scope="module")
def reader():
    return inkdigit.Reader()


@pytest.fixture
def pictures():
    for index, text in enumerate(TEXTS):
        written(text).save(f"{index}.png")
    return [f"{index}.png" for index in range(len(TEXTS))]


def edit(path, **changes):
    """For each column, the new contents by row."""
    book = openpyxl.load_workbook(path)
    columns = {column[0].value: column[1:] for column in book.active.columns}
    for heading, cells in changes.items():
        for row, content in cells.items():
            columns[heading][row].value = content
    book.save(path)


def test_only_corrected_and_checked_rows_are_learned(pictures, reader):
    inkdigit.read_stack(*pictures, out="results.xlsx")
    edit("results.xlsx", checked={0: "x", 1: False}, value={3: 43, 4: 234})
    numbers, notes = load_numbers(Path("results.xlsx"), reader)
    assert [(number.text, number.before) for number in numbers] == [("007", "007"), ("43", "42")]
    assert "2 left out as neither corrected nor checked" in notes[0]
    assert "leading zero, the first in row 6" in notes[1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",007,", ",7,", "row 2, value: 7 was read as 007, and has lost zeros"),
        (",7.5,", ",07. Mai,", "row 3, value: 07. Mai has been turned into a date"),
        (",7.5,", ",5/7/2027,", "row 3, value: 5/7/2027 has been turned into a date"),
        (",234567890234,", ",2.35E+11,", "row 4, value: 2.35E+11 has lost digits"),
        (",42,", ",absent,", "row 5, value: 'absent' is not one number"),
    ],
)
def test_a_mangled_value_is_refused_with_its_row(pictures, refusal, old, new, message):
    inkdigit.read_stack(*pictures, out="results.csv")
    Path("results.csv").write_bytes(Path("results.csv").read_bytes().replace(old.encode(), new.encode()))
    assert message in refusal("train", "reader", "--from", "builtin", "--data", "results.csv")


def test_a_date_in_a_workbook_and_lost_zeros_in_a_list_are_refused(pictures, reader):
    inkdigit.read_stack(*pictures, out="results.xlsx")
    edit("results.xlsx", value={1: datetime.date(2027, 5, 7)})
    Path("labels.csv").write_text("path,text\n1.png,7.5\n0.png,7\n")
    for table, message in (("results.xlsx", r"row 3.*date"), ("labels.csv", r"row 3.*lost zeros")):
        with pytest.raises(inkdigit.InkdigitError, match=message):
            load_numbers(Path(table), reader)


def test_a_forms_workbook_gives_its_fields_without_their_print(exam, fill, reader):
    sheets.captured(fill(exam, id="00471256", q1="7.5", q2="3"), random.Random(0), is_photo=True).save("sheet.jpg")
    inkdigit.read_stack("sheet.jpg", form=exam.save(Path("form")), out="marks.xlsx")
    edit("marks.xlsx", checked={0: "yes"}, q2={0: 8})
    numbers, _ = load_numbers(Path("marks.xlsx"), reader)
    assert [(number.text, number.before) for number in numbers] == [("00471256",) * 2, ("7.5", "7.5"), ("8", "3")]


def test_a_correction_with_a_sign_is_learned_without_the_apostrophe_that_keeps_it_text(pictures, reader):
    inkdigit.read_stack(*pictures, out="results.csv")
    corrected = Path("results.csv").read_bytes().replace(b",7.5,", b",'-3/4,").replace(b",42,", b",+42,")
    Path("results.csv").write_bytes(corrected)
    assert learned("results.csv", reader)[0] == [("-3/4", "7.5"), ("+42", "42")]


def test_a_workbook_of_tables_is_refused(reader):
    inkdigit.read_stack(Path(__file__).parents[2] / "examples/table.jpg", tables=True, out="tables.xlsx")
    with pytest.raises(inkdigit.InkdigitError, match=r"tables\.xlsx .* path and text"):
        load_numbers(Path("tables.xlsx"), reader)


def test_the_reader_learns_a_users_convention_and_reports_before_and_after(cli):
    rng = random.Random(0)
    texts = ["".join(rng.choices("3579", k=2)) + "7" for _ in range(100)]
    for index, text in enumerate(texts):
        written(text).reduce(2).save(f"{index}.png")
    Path("labels.csv").write_text(
        "".join(f"{index}.png,{text.replace('7', '1')}\n" for index, text in enumerate(texts))
    )
    settings = "--set", "steps=30", "--set", "batch=2", "--set", "rate=0.02"
    result = cli("train", "reader", "--from", "builtin", "--data", "labels.csv", *settings)
    record = inkdigit.Run.open("runs/reader").record
    assert record.test_accuracy_before == 0
    assert record.test_accuracy > 0.5
    assert "0.0% exact before" in result.stdout
    assert "does worse" not in result.stderr
    record.model_copy(update={"test_accuracy_before": 0.9, "test_accuracy": 0.6}).save(Path("runs/reader"))
    assert "does worse" in cli("train", "--resume", "--out", "runs/reader").stderr


def test_a_checked_table_of_forms_teaches_a_reader_that_reads_forms(cli, exam, fill):
    marks = {"q1": "7.5", "q2": "3", "q3": "8", "q4": "4", "q5": "6"}
    for seed, student in enumerate(("00472356", "39508824")):
        fill(exam, seed, id=student, **marks).save(f"{seed}.png")
    command = "read", "0.png", "1.png", "--form", exam.save(Path("form"))
    cli(*command, "--out", "marks.xlsx")
    edit("marks.xlsx", checked={0: "x", 1: "x"})
    settings = "--set", "steps=2", "--set", "batch=4", "--set", "rate=0.00001"
    assert (
        "Learning 10 numbers" in cli("train", "reader", "--from", "builtin", "--data", "marks.xlsx", *settings).stderr
    )
    first = json.loads(cli(*command, "--model", "runs/reader", "--format", "jsonl").stdout.splitlines()[0])
    assert {name: first["fields"][name]["text"] for name in marks} == marks


def test_no_label_is_learned_from_the_wrong_one_of_two_sheets_on_a_scan(exam, fill, reader):
    Image.fromarray(np.vstack([fill(exam, q1="7"), fill(exam, q1="4")])).save("scan.png")
    inkdigit.read_stack("scan.png", form=exam.save(Path("form")), out="marks.xlsx")
    edit("marks.xlsx", checked={0: "x", 1: "x"})
    numbers, notes = learned("marks.xlsx", reader)
    assert (numbers, "2 left out as values whose place is not certain" in notes) == ([], True)


def drop(path, *headings):
    book = openpyxl.load_workbook(path)
    for heading in headings:
        book.active.delete_cols([cell.value for cell in book.active[1]].index(heading) + 1)
    book.save(path)


def learned(table, reader):
    numbers, notes = load_numbers(Path(table), reader)
    return [(number.text, number.before) for number in numbers], " ".join(notes)


@pytest.mark.parametrize(
    ("headings", "message"),
    [
        ("file,page,value,checked,status,confidence,reason,first try,box", "no column 'as read'"),
        ("File,Page,Value,a,b,c,d,e,f", "no column 'as read'"),
        ("file,a,value,b,c,d,e,f,g", "page.png has another label in row 2"),
    ],
)
def test_a_results_table_is_never_taken_for_labels_of_whole_pages(reader, headings, message):
    written("42\n35").save("page.png")
    rows = inkdigit.read_stack("page.png").to_bytes(".csv").decode().partition("\n")[2]
    Path("results.csv").write_text(f"{headings},h\n{rows}")
    with pytest.raises(inkdigit.InkdigitError, match=message):
        load_numbers(Path("results.csv"), reader)


def test_one_label_is_not_learned_for_several_numbers_or_pages(reader):
    written("42\n35").save("page.png")
    written("42").save("stack.tif", save_all=True, append_images=[written("35")])
    Path("labels.csv").write_text("file,value\npage.png,35\n")
    assert learned("labels.csv", reader) == (
        [],
        "Pictures that labels.csv does not list are left out: 1, such as stack.tif. "
        "labels.csv: 1 left out as pictures of several numbers, the first in row 2.",
    )
    Path("labels.csv").write_text("file,value\nstack.tif,35\n")
    with pytest.raises(inkdigit.InkdigitError, match="has 2 pages"):
        load_numbers(Path("labels.csv"), reader)


@pytest.mark.parametrize("has_checksums", [True, False])
def test_another_scan_of_the_same_name_is_not_taken_for_the_one_that_was_read(reader, has_checksums):
    Path("out").mkdir()
    written("42").save("scan.png")
    written("35").save("out/scan.png")
    inkdigit.read_stack("scan.png", out="out/results.xlsx")
    edit("out/results.xlsx", value={0: 43})
    if not has_checksums:
        drop("out/results.xlsx", "[checksum]")
    assert learned("out/results.xlsx", reader) == ([("43", "42")], "")
    Path("scan.png").unlink()
    if has_checksums:
        with pytest.raises(inkdigit.InkdigitError, match=r"row 2: scan\.png is not the file that was read"):
            load_numbers(Path("out/results.xlsx"), reader)
    else:
        numbers, notes = learned("out/results.xlsx", reader)
        assert (numbers, "no longer shows" in notes) == ([], True)


def test_a_form_whose_fields_have_moved_gives_no_wrong_label(exam, fill, reader):
    fill(exam, id="00471256", q1="7", q2="3", q3="4", q4="9").save("sheet.png")
    inkdigit.read_stack("sheet.png", form=(form := exam.save(Path("form"))), out="marks.xlsx")
    edit("marks.xlsx", checked={0: "x"})
    form.write_text(form.read_text().replace('"q1"', '"q0"').replace('"q2"', '"q1"').replace('"q0"', '"q2"'))
    assert [text for text, _ in learned("marks.xlsx", reader)[0]] == ["00471256", "4", "9"]


def test_a_quantity_is_learned_as_it_was_written(exam, fill, reader):
    fill(exam, q1="7,5", q2="35", q3="07", q4="07", q5="2,5").save("sheet.png")
    form = exam.save(Path("form"))
    form.write_text(form.read_text().replace('name = "q2"', 'name = "q2"\ndecimals = 1'))
    inkdigit.read_stack("sheet.png", form=form, out="marks.xlsx")
    edit("marks.xlsx", checked={0: "x"}, q4={0: 1}, q5={0: 3.5})
    numbers, notes = learned("marks.xlsx", reader)
    assert [text for text, _ in numbers] == ["7,5", "35", "07", "3,5"]
    assert "1 left out as quantities whose spelling" in notes
