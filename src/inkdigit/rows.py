"""Read the rows of a CSV file or a workbook as people save them."""

import codecs
import csv
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from inkdigit.errors import InkdigitError, explaining_os_errors

SEPARATORS = ",;\t|"
DECIMAL_COMMA = re.compile(r"\s*-?[0-9]*,[0-9]+\s*")
# Those in which spreadsheets save text: Unicode, and the code pages of Windows.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp932", "cp949", "cp874"),
    *(f"cp{page}" for page in range(1250, 1259)),
)
SAMPLE_BYTES = 2_000_000
# In a cell's format: quoted text, a colour or locale, an escaped, spacing or filling character, and plain marks.
FORMAT_DECORATION = re.compile(r'"[^"]*"|\[[^\]<>=]*\]|[\\_*].|[- ()]')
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


def csv_format(path: Path) -> tuple[str, str]:
    """A text file's encoding, and the mark between its columns."""
    with path.open("rb") as raw:
        encoding = _encoding_of(raw.read(SAMPLE_BYTES))
    with _explaining_csv_errors(path):
        if not encoding:
            raise UnicodeError
        with path.open(encoding=encoding, newline="") as file:
            return encoding, _separator(file)


def _encoding_of(sample: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        if b"\0" not in sample:  # which UTF-16 has
            codecs.utf_8_decode(sample, "strict", len(sample) < SAMPLE_BYTES)
            return "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else "utf-8"
    import chardet  # only now, since its models take 25 MB

    found = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS, no_match_encoding="utf-8")
    return found["encoding"]


def _csv_cells(path: Path) -> Iterator[list[object]]:
    encoding, separator = csv_format(path)
    with _explaining_csv_errors(path), path.open(encoding=encoding, newline="") as file:
        for cells in csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True):
            yield [*cells]


@contextmanager
def _explaining_csv_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InkdigitError(f"{path} is not text that can be read. Save it again as .xlsx or 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise InkdigitError(f"{path} is not a CSV file: {error}.") from None


def _separator(file: Iterable[str]) -> str:
    """The mark that parts most of the first lines alike. A comma may also be a decimal one, so it loses a tie."""
    lines = [line for line in islice(file, 30) if line.strip()]
    with_comma = [line for line in lines if "," in line]
    # Under a lone heading, or among whole numbers, 1,5 is one value.
    is_decimal = len(with_comma) < len(lines) and all(map(DECIMAL_COMMA.fullmatch, with_comma))

    def agreement(separator: str) -> int:
        widths = [len(cells) for cells in csv.reader(lines, delimiter=separator) if len(cells) > 1]
        return max(map(widths.count, widths), default=0)

    candidates = SEPARATORS.replace(",", "") if is_decimal else SEPARATORS
    return max(reversed(candidates), key=lambda separator: agreement(separator) or 0.5 * (separator == candidates[0]))


def _workbook_cells(path: Path) -> Iterator[list[object]]:
    with path.open("rb") as file:
        rows = _first_sheet(file, path)
        while True:
            try:
                # openpyxl warns of styles and extensions that it drops. None of them is a value.
                with warnings.catch_warnings(action="ignore"):
                    batch = list(islice(rows, 200))
            except InkdigitError:
                raise
            except Exception:  # ZIP, zlib and XML each raise kinds of their own
                raise InkdigitError(
                    f"{path} is not a workbook that can be read. Save it again as .xlsx or CSV."
                ) from None
            if not batch:
                return
            yield from batch


def _first_sheet(file: BinaryIO, path: Path) -> Iterator[list[object]]:
    import openpyxl  # a tenth of a second that most commands need not spend

    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InkdigitError(f"{path} unpacks to more than the limit of {MAX_WORKBOOK_BYTES // 10**9} GB.")
    sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    sheet = min(sheets, key=lambda each: each.sheet_state != "visible")
    sheet.reset_dimensions()  # some programs state too few rows
    yield from ([_as_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows())


def _as_shown(value: object, number_format: str | None) -> object:
    """A format such as 00000 is how spreadsheets keep an ID's leading zeros."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:  # some programs store 123 as 123.0
        value = int(value)
    if type(value) is int and value >= 0 and number_format:
        digits = FORMAT_DECORATION.sub("", number_format).partition(";")[0]  # the part for positive numbers
        if re.fullmatch("#*00+", digits):
            return str(value).zfill(digits.count("0"))
    return value
