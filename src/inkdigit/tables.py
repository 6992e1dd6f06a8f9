"""Read the rows of a CSV file or a workbook as people save them, and write CSV that is safe to open."""

import csv
import html
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from inkdigit.errors import InkdigitError, explaining_os_errors

SEPARATORS = ",;\t|"
MAX_WORKBOOK_BYTES = 2 * 10**9  # unpacked


@dataclass(frozen=True)
class Row:
    """`number` is the one that a spreadsheet shows. Only a workbook has cells that are not text."""

    number: int
    cells: list[object]

    @property
    def texts(self) -> list[str]:
        return ["" if cell is None else str(cell).strip() for cell in self.cells]


def read_rows(path: Path) -> Iterator[Row]:
    """The rows that hold anything; of a workbook, those of its first visible sheet."""
    rows = _workbook_cells(path) if path.suffix.lower() == ".xlsx" else _csv_cells(path)
    with explaining_os_errors():
        for number, cells in enumerate(rows, 1):
            row = Row(number, cells)
            if any(row.texts) and not (number == 1 and row.texts[0].startswith("sep=")):
                yield row


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """No cell of it runs as a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(x) if isinstance(x, str) else x for x in row] for row in rows
    )
    return text.getvalue()


def html_table(rows: Sequence[Sequence[object]], caption: str = "") -> str:
    """The first row holds the headings."""
    lines = (
        f"<tr>{''.join(f'<{tag}>{html.escape(str(cell))}</{tag}>' for cell in row)}</tr>"
        for tag, row in zip(("th", *["td"] * len(rows)), rows, strict=False)
    )
    title = f"<caption>{html.escape(caption)}</caption>" if caption else ""
    return f"<table>{title}{''.join(lines)}</table>"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def printable(text: str) -> str:
    """With control codes, and bytes of a file's name that are no text, escaped: no table can hold them."""
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)


def as_text(text: str) -> str:
    """With an apostrophe before it if a spreadsheet would run it as a formula. A negative number is none."""
    return ("'" if re.match(r"\s*([=+@]|-(?![0-9.,]*(%|e[-+][0-9]+)?$))", text) else "") + printable(text)


def separator_of(path: Path) -> str:
    """The mark that parts most of the first lines alike. A comma may also be a decimal one, so it loses a tie."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [line for line in islice(file, 30) if line.strip()]

    def agreement(separator: str) -> int:
        widths = [len(cells) for cells in csv.reader(lines, delimiter=separator) if len(cells) > 1]
        return max(map(widths.count, widths), default=0)

    return max(reversed(SEPARATORS), key=lambda separator: agreement(separator) or 0.5 * (separator == ","))


def _csv_cells(path: Path) -> Iterator[list[object]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in csv.reader(file, delimiter=separator_of(path), skipinitialspace=True, strict=True):
                yield [*cells]
    except UnicodeDecodeError:
        raise InkdigitError(f"{path} is not UTF-8 text. Save it again as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise InkdigitError(f"{path} is not a CSV file: {error}.") from None


def _workbook_cells(path: Path) -> Iterator[list[object]]:
    import openpyxl  # a tenth of a second that most commands need not spend

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InkdigitError(f"{path} unpacks to more than the limit of {MAX_WORKBOOK_BYTES // 10**9} GB.")
        with path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            sheet = min(sheets, key=lambda each: each.sheet_state != "visible")
            sheet.reset_dimensions()  # some programs state too few rows
            yield from ([_as_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows())
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, IndexError, TypeError):
        raise InkdigitError(f"{path} is not a workbook that can be read. Save it again as .xlsx or CSV.") from None


def _as_shown(value: object, number_format: str | None) -> object:
    """The format 00000 is how spreadsheets keep an ID's leading zeros."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:  # some programs store 123 as 123.0
        value = int(value)
    if type(value) is int and number_format and set(number_format) == {"0"}:
        return str(value).zfill(len(number_format))
    return value
