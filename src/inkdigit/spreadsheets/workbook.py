"""Results and tables as Excel workbooks, with the crops beside their values."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import xlsxwriter
from PIL import Image
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_col_to_name

from inkdigit.errors import LimitError
from inkdigit.formatting import printable
from inkdigit.reading.results import Table, Value
from inkdigit.reading.rules import quantity
from inkdigit.reading.sheets import Sheet
from inkdigit.spreadsheets.crop_store import CropStore
from inkdigit.spreadsheets.result_columns import NO_TABLE, PADDED, Cell, Columns

MOST_DIGITS, MOST_ROWS = 11, 2**20
# Short numbers with no zero at either end. A spreadsheet shows these as they were written.
SAFE_NUMBER = re.compile(rf"(?=.{{1,{MOST_DIGITS}}}$)(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])")
# In a table, any quantity is a number, and its cell's format shows its sign and zeros as they were written.
TABLE_NUMBER = re.compile(rf"(?=.{{1,{MOST_DIGITS}}}$)([-+]?)([0-9]*)(?:[.,]([0-9]+)|([½¼¾]))?")
AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}|-[0.,]+")  # thousands or decimals; and a zero with a sign
FILLS = {"unsure": "#FFE699", "error": "#F8CBAD", "checked": "#E2EFDA"}
SHOWN_HEIGHT, SHOWN_WIDTH, PADDING = 44, 320, 2  # of a crop, in pixels
NARROWEST_CELL = 48  # of a table, in pixels
CHARACTER_WIDTH = 7
WITH_ITS_CELL = 1  # so that a picture follows its row when rows are sorted or filtered


class _Page:
    """A worksheet. No text on it runs as a formula."""

    def __init__(self, book: "_Book", title: str) -> None:
        self.sheet, self._style, self._open_crop = book.workbook.add_worksheet(title), book.style, book.open_crop
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def put(self, row: int, column: int, content: str | float | None, status: object = None, **style: Any) -> None:
        style = self._style(**style, **{"bg_color": FILLS[status]} if status in FILLS else {})
        if isinstance(content, str) and content:
            self.sheet.write_string(row, column, printable(content), style)
        else:
            self.sheet.write(row, column, None if content == "" else content, style)

    def show(self, row: int, column: int, crop: bytes, most_width: float, most_height: float) -> int:
        """Insert a crop, and return the width at which it is shown."""
        width, height = Image.open(io.BytesIO((stream := self._open_crop(crop)).getvalue())).size
        zoom = min(most_height / height, most_width / width)
        options: dict[str, Any] = {"x_scale": zoom, "y_scale": zoom, "x_offset": PADDING, "y_offset": PADDING}
        options |= {"image_data": stream, "object_position": WITH_ITS_CELL}
        self.sheet.insert_image(row, column, "crop.jpg", options)
        return round(zoom * width)


class _Book:
    def __init__(self, workbook: Any, open_crop: Callable[[bytes], io.BytesIO]) -> None:
        self.workbook, self.open_crop = workbook, open_crop
        self.style = cache(lambda **style: workbook.add_format({"valign": "vcenter", "align": "left", **style}))


@contextmanager
def _written_to(file: IO[bytes], store: CropStore | None) -> Iterator[_Book]:
    """With a `store`, the workbook's parts wait on disk too. Without one, all of it stays in memory."""
    with TemporaryDirectory() if store else nullcontext() as folder:
        workbook = xlsxwriter.Workbook(file, {"in_memory": not store, "tmpdir": folder, "use_zip64": True})
        yield _Book(workbook, store.open if store else io.BytesIO)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as that the disk is full


def write_results(
    file: IO[bytes], columns: Columns, missing: Sequence[Sequence[Sequence[str]]], store: CropStore | None
) -> None:
    """`missing` holds a small table, with its headings, for each list that has people without a sheet."""
    if len(columns.rows) >= MOST_ROWS:  # XlsxWriter would silently drop the rest
        raise LimitError(f"A workbook holds {MOST_ROWS:,} rows. Read fewer pages at a time, or write a .csv.")
    with _written_to(file, store) as book:
        page, place = _Page(book, "Results"), 0
        for index, heading in enumerate(columns.headings):
            cells = [row[index] for row in columns.rows]
            if heading in columns.value_columns:
                _add_crops(page, place, heading, cells)
                place += 1
            _add_column(page, place, heading, cells, columns)
            if heading == "checked":
                rule = {"type": "formula", "criteria": f'=${xl_col_to_name(place)}2<>""'}
            place += 1
        last = max(len(columns.rows), 1), place - 1
        for row in range(len(columns.rows)):
            page.sheet.set_row_pixels(row + 1, SHOWN_HEIGHT + 2 * PADDING)
        page.sheet.conditional_format(
            1, 0, *last, rule | {"format": book.workbook.add_format({"bg_color": FILLS["checked"]})}
        )
        page.sheet.autofilter(0, 0, *last)
        page.sheet.freeze_panes(1, 0)
        page.sheet.repeat_rows(0)
        if missing:
            _add_list(_Page(book, "No sheet"), [row for rows in missing for row in (*rows, ())])


def _add_list(page: _Page, rows: Sequence[Sequence[str | int]]) -> None:
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            page.put(y, x, text, bold=y == 0 or not rows[y - 1])
    page.sheet.autofit()


def _add_column(page: _Page, column: int, heading: str, cells: list[Cell], columns: Columns) -> None:
    is_text, is_quantity = heading in columns.text_columns, heading in columns.quantity_columns
    page.put(0, column, heading, bold=True)
    for row, content in enumerate(cells, 1):
        if not isinstance(content, Value):
            page.put(row, column, content, content if heading == "status" else None)
        elif is_quantity and not is_text and len(content.shown) <= MOST_DIGITS and PADDED.fullmatch(content.shown):
            page.put(row, column, float(content.shown), content.status, num_format="0" * len(content.shown))
        elif not is_text and SAFE_NUMBER.fullmatch(content.shown):
            page.put(row, column, float(content.shown), content.status)
        else:  # a text cell, so that a correction keeps its zeros too
            page.put(
                row, column, content.shown, content.status, num_format="@" if is_text or content.shown else "General"
            )
    texts = [x.shown if isinstance(x, Value) else str(x or "") for x in cells]
    page.sheet.set_column(column, column, min(max([len(heading) + 3, *map(len, texts)]) + 2, 60))


def _add_crops(page: _Page, column: int, heading: str, cells: list[Cell]) -> None:
    page.put(0, column, f"{heading} [crop]", font_color="#808080")
    crops = [(row, x.crop) for row, x in enumerate(cells, 1) if isinstance(x, Value) and x.crop]
    widest = max((page.show(row, column, crop, SHOWN_WIDTH, SHOWN_HEIGHT) for row, crop in crops), default=0)
    page.sheet.set_column(column, column, max(widest / CHARACTER_WIDTH + 2, len(heading) + 8))


def write_tables(file: IO[bytes], sheets: Sequence[Sheet], store: CropStore | None) -> None:
    """A worksheet for each table, and a last one that says where each came from."""
    sources: list[Sequence[str | int]] = [("table", "file", "page", "to check")]
    with _written_to(file, store) as book:
        for sheet in sheets:
            for table in sheet.tables:
                title = f"Table {len(book.workbook.worksheets()) + 1}"
                _add_table(_Page(book, title), table)
                sources.append(
                    (title, sheet.file or "", sheet.page, sum(x.status == "unsure" for row in table.cells for x in row))
                )
            sources += [(sheet.message or NO_TABLE, sheet.file or "", sheet.page)] * (not sheet.grids)
        _add_list(_Page(book, "Pages"), sources)


def _add_table(page: _Page, table: Table) -> None:
    """Words stand in their cells as crops. The crops of numbers stand to the right, in the same places."""
    sizes = np.array([[(x.box.right - x.box.left, x.box.bottom - x.box.top) for x in row] for row in table.cells])
    shapes = np.median(sizes[..., 0], axis=0) / np.median(sizes[..., 1])
    widths = np.clip(shapes * SHOWN_HEIGHT, NARROWEST_CELL, SHOWN_WIDTH).astype(int).tolist()
    beside = len(widths) + 1
    widths += [0] * beside
    for y, row in enumerate(table.cells):
        page.sheet.set_row_pixels(y, SHOWN_HEIGHT + 2 * PADDING)
        for x, cell in enumerate(row):
            content, style = _typed(cell.shown)
            page.put(y, x, content, cell.status, num_format=style, align="right", border=1, border_color="#D0D0D0")
            page.put(y, beside + x, None, cell.status)
            widths[x] = max(widths[x], CHARACTER_WIDTH * (len(cell.shown) + 2))
            if cell.crop:
                place = x + beside * bool(cell.status != "empty" or cell.shown)
                widths[place] = max(widths[place], page.show(y, place, cell.crop, SHOWN_WIDTH, SHOWN_HEIGHT))
    for column, width in enumerate(widths):
        page.sheet.set_column_pixels(column, column, width + 4 * PADDING)


def _typed(text: str) -> tuple[str | float, str]:
    """A cell's content and its number format."""
    match = TABLE_NUMBER.fullmatch(text)
    if not match or not any(match.groups()[1:]) or AMBIGUOUS.fullmatch(text):
        return text, "@" if text else "General"
    sign, whole, decimals, fraction = match.groups()
    style = "# ?/?" if fraction else ("0" * len(whole) if whole.startswith("0") else "0" if whole else "#")
    style += f".{'0' * len(decimals)}" if decimals else ""
    return float(quantity(text)), "General" if SAFE_NUMBER.fullmatch(text) else "+" * (sign == "+") + style
