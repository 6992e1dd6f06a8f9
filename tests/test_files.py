import os
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

import inkdigit
from inkdigit.files import write_whole
from inkdigit.rows import read_rows

from writing import written


@pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions")
def test_a_replaced_file_stays_private_and_a_link_stays_a_link():
    Path("marks.csv").touch(0o600)
    Path("link.csv").symlink_to("marks.csv")
    inkdigit.read_stack(written("472"), out="link.csv", overwrite=True)
    assert b"472" in Path("marks.csv").read_bytes()
    assert stat.S_IMODE(Path("marks.csv").stat().st_mode) == 0o600

    write_whole(Path("link.csv"), b"a report")  # a link in someone else's run folder leads nowhere
    assert b"472" in Path("marks.csv").read_bytes()


@pytest.mark.parametrize(("old", "new"), [(b'ref="A1:B3"', b'ref="A1"'), (b"<v>123</v>", b"<v>1.23E2</v>")])
def test_a_workbook_reads_alike_whichever_program_saved_it(old, new):
    book = openpyxl.Workbook()
    book.active.append(["settings"])
    book.active.sheet_state, sheet = "hidden", book.create_sheet()
    for row in (["id", "name"], [123, "a"], [456, "b"]):
        sheet.append(row)
    sheet["A2"].number_format, book.active = "00000", sheet
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("other.xlsx", "w") as other:
        assert old in plain.read("xl/worksheets/sheet2.xml")
        for name in plain.namelist():
            other.writestr(name, plain.read(name).replace(old, new))
    assert [row.texts for row in read_rows(Path("other.xlsx"))] == [["id", "name"], ["00123", "a"], ["456", "b"]]


def test_reading_leaves_no_trace_in_the_users_home():
    """ONNX Runtime would keep an ID and a queue of telemetry there."""
    written("4").save("four.png")
    (home := Path("home").absolute()).mkdir()
    inherited = {key: value for key, value in os.environ.items() if key in ("PATH", "PYTHONPATH", "SYSTEMROOT")}
    command = [sys.executable, "-m", "inkdigit", "read", "four.png"]
    assert subprocess.check_output(command, env=inherited | {"HOME": str(home)}, text=True) == "4\n"
    assert list(home.iterdir()) == []
