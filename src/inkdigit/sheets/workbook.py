"""The results table as an Excel workbook, with each crop beside its value."""

import io
import re

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.drawing.image import Image
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.units import pixels_to_EMU, pixels_to_points
from openpyxl.worksheet.worksheet import Worksheet

from inkdigit.sheets.columns import PADDED, Cell, Table
from inkdigit.sheets.results import Value
from inkdigit.tables import printable

MOST_DIGITS = 11
# That short and with no zero at either end: a spreadsheet shows these as they were written.
SAFE_NUMBER = re.compile(rf"(?=.{{1,{MOST_DIGITS}}}$)(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])")
FILLS = {
    status: PatternFill("solid", fgColor=x, bgColor=x)
    for status, x in {"unsure": "FFE699", "error": "F8CBAD", "checked": "E2EFDA"}.items()
}
SHOWN_HEIGHT, SHOWN_WIDTH, PADDING = 44, 320, 2  # of a crop, in pixels
CHARACTER_WIDTH = 7
LEFT = Alignment(vertical="center", horizontal="left")


def workbook_bytes(table: Table) -> bytes:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Results"
    column = 1
    for index, heading in enumerate(table.headings):
        cells = [row[index] for row in table.rows]
        if heading in table.value_columns:
            _add_crops(sheet, column, heading, cells)
            column += 1
        _add_column(sheet, column, heading, cells, table)
        if heading == "checked":
            checked = get_column_letter(column)
        column += 1
    for row in range(2, len(table.rows) + 2):
        sheet.row_dimensions[row].height = pixels_to_points(SHOWN_HEIGHT + 2 * PADDING)
    last = f"{get_column_letter(column - 1)}{max(len(table.rows), 1) + 1}"
    sheet.conditional_formatting.add(f"A2:{last}", FormulaRule([f'${checked}2<>""'], fill=FILLS["checked"]))
    sheet.auto_filter.ref, sheet.freeze_panes = f"A1:{last}", "A2"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight, sheet.print_title_rows = "landscape", 0, "1:1"
    sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _add_column(sheet: Worksheet, column: int, heading: str, cells: list[Cell], table: Table) -> None:
    is_text, is_quantity = heading in table.text_columns, heading in table.quantity_columns
    _put(sheet, 1, column, heading).font = Font("Calibri", 11, bold=True)
    for row, content in enumerate(cells, 2):
        if isinstance(content, Value):
            is_padded = is_quantity and len(content.shown) <= MOST_DIGITS and PADDED.fullmatch(content.shown)
            is_number = not is_text and (is_padded or SAFE_NUMBER.fullmatch(content.shown))
            cell = _put(sheet, row, column, float(content.shown) if is_number else content.shown)
            if is_text or (content.shown and not is_number):
                cell.number_format = "@"  # so that a correction keeps its zeros too
            elif is_padded:
                cell.number_format = "0" * len(content.shown)
        else:
            cell = _put(sheet, row, column, content)
        status = content.status if isinstance(content, Value) else content if heading == "status" else None
        if status in FILLS:
            cell.fill = FILLS[status]
    texts = [x.shown if isinstance(x, Value) else str(x or "") for x in cells]
    sheet.column_dimensions[get_column_letter(column)].width = min(max([len(heading) + 3, *map(len, texts)]) + 2, 60)


def _put(sheet: Worksheet, row: int, column: int, content: str | float | None) -> SheetCell:
    text = printable(content) or None if isinstance(content, str) else None
    cell = sheet.cell(row, column, text if isinstance(content, str) else content)
    assert isinstance(cell, SheetCell)
    cell.alignment = LEFT
    if text:
        cell.data_type = "s"  # openpyxl would take =1+1 for a formula
    return cell


def _add_crops(sheet: Worksheet, column: int, heading: str, cells: list[Cell]) -> None:
    _put(sheet, 1, column, f"{heading} [crop]").font = Font("Calibri", 11, color="808080")
    widest = 0
    for row, value in enumerate(cells, 1):
        if isinstance(value, Value) and value.crop:
            image = Image(io.BytesIO(value.crop))
            zoom = min(SHOWN_HEIGHT / image.height, SHOWN_WIDTH / image.width)
            width, height = round(zoom * image.width), round(zoom * image.height)
            # Anchored by both corners inside one cell, a picture follows its row when rows are sorted or filtered.
            start, end = (
                AnchorMarker(column - 1, pixels_to_EMU(PADDING + x), row, pixels_to_EMU(PADDING + y))
                for x, y in ((0, 0), (width, height))
            )
            image.anchor = TwoCellAnchor("twoCell", start, end)
            sheet.add_image(image)
            widest = max(widest, width)
    sheet.column_dimensions[get_column_letter(column)].width = max(widest / CHARACTER_WIDTH + 2, len(heading) + 8)
