"""Read the crops and the tables from a workbook that `inkdigit read` wrote."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.reading.results import Box, Table, Value
from inkdigit.reading.rules import shortest
from inkdigit.reading.sheets import Sheet
from inkdigit.spreadsheets.result_columns import NO_TABLE

SOURCES = "Pages"  # the worksheet that says where each table came from
UNPLACED = Box(-2, -1, 0, 0)  # off the picture, with the shape of a cell
FRACTIONS = {0.25: "¼", 0.5: "½", 0.75: "¾"}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            yield openpyxl.load_workbook(file, data_only=True)
    except InkdigitError:
        raise
    except Exception:  # ZIP, XML and Pillow each raise kinds of their own
        raise InkdigitError(f"{path} cannot be opened as inkdigit wrote it. Has its layout been changed?") from None


def _crops(worksheet: Any) -> dict[tuple[int, int], bytes]:
    """By row and column, from 0. openpyxl has no public way to a picture."""
    corners = ((getattr(image.anchor, "_from", None), image) for image in worksheet._images if image.format == "jpeg")
    return {(corner.row, corner.col): image._data() for corner, image in corners if corner}


def first_crops(path: Path) -> dict[tuple[int, int], bytes]:
    """The crops on the workbook's first visible worksheet."""
    with _opened(path) as book:
        return _crops(min(book.worksheets, key=lambda worksheet: worksheet.sheet_state != "visible"))


def tabled_sheets(path: Path, most_values: int) -> list[Sheet]:
    """The sheets of a workbook that `--tables` wrote. Any other workbook gives none."""
    sheets: dict[tuple[str, int], Sheet] = {}
    with _opened(path) as book:
        if sum(worksheet.max_row * worksheet.max_column for worksheet in book.worksheets) > 3 * most_values:
            raise LimitError(f"{path} has more than the limit of {most_values:,} values.")
        sources = book[SOURCES].iter_rows(2, max_col=3, values_only=True) if SOURCES in book.sheetnames else ()
        for title, file, page in (source for source in sources if all(source)):
            sheet = sheets.get((file, page)) or Sheet(str(file), int(page))
            if title in book.sheetnames:
                sheet = sheet.with_tables([*sheet.tables, _table(book[title])])
            elif re.fullmatch(r"Table [0-9]+", title):
                raise InkdigitError(f"{path} has no worksheet {title!r}. Put it back, or delete its row in {SOURCES}.")
            elif title != NO_TABLE:
                sheet = replace(sheet, message=title)
            sheets[file, page] = sheet
    return list(sheets.values())


def _table(worksheet: Any) -> Table:
    """A table reaches to its last cell with a border or a text. The crops of numbers stand to its right."""
    from inkdigit.spreadsheets.workbook import FILLS

    cells = [cell for row in worksheet.iter_rows() for cell in row]
    framed = max(cell.column for cell in cells if cell.border.top and cell.border.top.style)
    used = [x for x in cells if x.value is not None or (x.border.top and x.border.top.style)]
    crops = _crops(worksheet)

    def value(y: int, x: int) -> Value:
        cell = worksheet.cell(y + 1, x + 1)
        crop = (crops.get((y, x + framed + 1)) or crops.get((y, x), b"")) if x < framed else b""
        text = _as_shown(cell.value, cell.number_format)
        is_yellow = str(cell.fill.fgColor.rgb).endswith(FILLS["unsure"].removeprefix("#"))
        return Value(text, "ok" if text else "empty", 1, None, UNPLACED, crop).doubted("unsure" if is_yellow else None)

    height, width = max(cell.row for cell in used), max(cell.column for cell in used)
    return Table(UNPLACED, tuple(tuple(value(y, x) for x in range(width)) for y in range(height)))


def _as_shown(content: Any, style: str) -> str:
    """A cell's text, with the sign and zeros of its number format. No typed digit is rounded away."""
    if type(content) not in (int, float):
        return "" if content is None else str(content).strip()
    sign = "-" if content < 0 else "+" * ("+" in style)
    whole, _, decimals = shortest(abs(content)).partition(".")
    if "?/?" in style and (fraction := FRACTIONS.get(abs(content) % 1)):
        return sign + whole.lstrip("0") + fraction
    if zeros := re.fullmatch(r'[+\\"]*(#|0+)(?:\.(0+))?', style):
        whole = whole.lstrip("0" if zeros[1] == "#" and zeros[2] else "").zfill(zeros[1].count("0"))
        decimals = decimals.ljust(len(zeros[2] or ""), "0")
    return sign + whole + f".{decimals}" * bool(decimals)
