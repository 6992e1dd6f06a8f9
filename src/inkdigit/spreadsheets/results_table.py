"""Open a results table again, as `inkdigit read --out` wrote it and as a person has corrected it since."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.formatting import as_text
from inkdigit.forms.description import MAX_FIELDS
from inkdigit.forms.documents import NOWHERE
from inkdigit.reading.results import Box, Value
from inkdigit.reading.rules import same_value
from inkdigit.reading.sheets import Sheet
from inkdigit.rows import Row, read_rows
from inkdigit.spreadsheets.opened_workbook import first_crops, tabled_sheets
from inkdigit.spreadsheets.result_columns import AS_READ, CHECKSUM, FORM_COLUMNS, NUMBER_COLUMNS

NEEDED = ("file", "page", "checked", "status", "reason", "as read")
NOT_CHECKED = ("", "0", "-", "n", "no", "false", "nein", "falsch", "non", "faux")
CROP = " [crop]"  # the end of a heading
SCIENTIFIC = re.compile(r"-?[0-9]+([.,][0-9]+)?[eE][-+]?[0-9]+")
GROUPED = re.compile(r"-?[0-9]{1,3}([.,'\s][0-9]{3})+")
MOST_COLUMNS = 2 * MAX_FIELDS + 100
SAMPLE = 20  # rows


@dataclass(frozen=True)
class Layout:
    """A form's own `columns`. Those in `words` were brought from a list, or put in by a person."""

    columns: list[str]
    words: list[str]
    form: str | None


@dataclass(frozen=True)
class Results:
    """Only a form's table has a `layout`. `left_out` are the headings of columns that it cannot hold."""

    sheets: list[Sheet]
    layout: Layout | None
    left_out: list[str]
    has_tables: bool = False


class _Line:
    """A row, by its headings."""

    def __init__(self, row: Row, headings: Sequence[str], crops: dict[tuple[int, str], bytes], path: Path) -> None:
        self._number, self._crops, self.place = row.number, crops, f"{path}, row {row.number:,}"
        self._texts = dict(zip(headings, row.texts, strict=False))
        is_workbook = path.suffix.lower() == ".xlsx"
        self._as_typed = {x for x, cell in zip(headings, row.cells, strict=False) if is_workbook and type(cell) is str}
        self.originals: list[str] = AS_READ.findall(self["as read"])
        self.is_settled = self["status"].lower() in ("ok", "empty")

    def __getitem__(self, heading: str) -> str:
        text = self._texts.get(heading, "")
        return text[1:] if text.startswith("'") and as_text(text[1:]) == text else text

    def sheet(self, values: dict[str, Value]) -> Sheet:
        if not (self["file"] and re.fullmatch("[1-9][0-9]{0,5}", page := same_value(self["page"]))):
            raise InkdigitError(f"{self.place} needs a file and a page. Put them back, or delete the row.")
        message = None if self.is_settled or self.originals or values else self["reason"] or "The page failed."
        return Sheet(self["file"], int(page), values, message, self[CHECKSUM].partition(" ")[0] or None)

    def value(self, heading: str, original: str, reason: str | None) -> Value:
        """A form's table has no confidences. An unsure value gets 0, so that no sum can make it `ok`."""
        text, crop = self[heading], self._crops.get((self._number, heading), b"")
        if heading not in self._as_typed and same_value(text) == same_value(original):
            text = original  # a spreadsheet has respelled it
        value = Value(original, "ok" if original else "empty", float(not reason), None, NOWHERE, crop).doubted(reason)
        if heading not in self._as_typed and _is_mangled(text, original):
            return value.doubted(f"the table has {text}: has a spreadsheet changed it?")
        is_checked = self["checked"].lower() not in NOT_CHECKED and value.status != "empty"
        return replace(value, reviewed=text) if is_checked or text != original else value


def read_results(path: Path, most_values: int) -> Results:
    rows = list(islice(read_rows(path), most_values + 2))
    is_cut = len(rows) > most_values + 1
    is_workbook = path.suffix.lower() == ".xlsx"
    start = max(range(len(rows[:SAMPLE])), key=lambda index: len({*_headings(rows[index])} & {*NEEDED}), default=0)
    headings = _headings(rows[start]) if rows else []
    if absent := [heading for heading in NEEDED if heading not in headings]:
        if is_workbook and (sheets := tabled_sheets(path, most_values)):
            return Results(sheets, None, [], has_tables=True)
        raise InkdigitError(f"{path} is not a results table from inkdigit: it has no column {absent[0]!r}.")
    crops: dict[tuple[int, str], bytes] = {}
    if not (lines := [_Line(row, headings, crops, path) for row in rows[start + 1 :]]):
        raise InkdigitError(f"{path} has no rows.")
    if is_cut or sum(len(line.originals) or 1 for line in lines) > most_values or len(headings) > MOST_COLUMNS:
        raise LimitError(f"{path} has more than the limit of {most_values:,} values or {MOST_COLUMNS:,} columns.")
    beside = {x: heading.removesuffix(CROP) for x, heading in enumerate(headings) if heading.endswith(CROP)}
    if is_workbook and beside:
        crops |= {(y + 1, beside[x]): crop for (y, x), crop in first_crops(path).items() if x in beside}
    named = [heading for heading in headings if heading and not heading.endswith(CROP)]
    if "form" not in headings and "value" in headings:
        return Results(_number_sheets(lines), None, [x for x in named if x not in NUMBER_COLUMNS])
    columns = [heading for heading in named if heading not in FORM_COLUMNS]
    fields = _fields(columns, headings, lines, path)
    layout = Layout(columns, [x for x in columns if x not in fields], lines[0]["form"] or None)
    return Results([line.sheet(dict(_form_values(line, fields, layout))) for line in lines], layout, [])


def _headings(row: Row) -> list[str]:
    """The table's own headings are put in lower case. Others are kept: a field may be called Value or Box."""
    own = FORM_COLUMNS if "form" in map(str.lower, row.texts) else NUMBER_COLUMNS
    return [text.lower() if text.lower() in own else text for text in row.texts]


def _number_sheets(lines: Sequence[_Line]) -> list[Sheet]:
    sheets: dict[tuple[str | None, int], Sheet] = {}
    for line in lines:
        sheet = line.sheet({})
        sheet = sheets.setdefault((sheet.file, sheet.page), sheet)
        if line.originals or line["value"]:
            reason = None if line.is_settled else line["reason"] or "unsure"
            value = line.value("value", "".join(line.originals[:1]), reason)
            if re.fullmatch(r"[0-9]{1,6}( [0-9]{1,6}){3}", line["box"]):
                value = replace(value, box=Box(*map(int, line["box"].split())))
            if re.fullmatch(r"0?[.,][0-9]+|[01]([.,]0+)?", line["confidence"]):
                value = replace(value, confidence=float(line["confidence"].replace(",", ".")))
            sheets[sheet.file, sheet.page] = replace(sheet, message=None)
            sheet.values[str(len(sheet.values) + 1)] = value
    return list(sheets.values())


def _fields(columns: Sequence[str], headings: Sequence[str], lines: Sequence[_Line], path: Path) -> list[str]:
    """The fields' columns, in the order of `as read`. A CSV does not mark them, so their cells are compared."""
    read = [line for line in lines if line.originals]
    count = len(read[0].originals) if read else len(columns)
    if uneven := [line for line in read if len(line.originals) != count]:
        raise InkdigitError(f"{uneven[0].place}: 'as read' has been changed. Put it back as it was.")
    candidates = [x for x in columns if x + CROP in headings] or list(columns)
    if len(candidates) < count or len(set(columns)) < len(columns):
        raise InkdigitError(f"{path} has lost a column, or has one twice: 'as read' has {count} values.")
    # Columns may have been moved, and any cell corrected. A tie goes to the order as it was written.
    agreement = np.array(
        [
            [sum(_agreement(x[name], x.originals[place]) for x in read[:SAMPLE]) for name in candidates]
            for place in range(count)
        ]
    ).reshape(count, len(candidates))
    fields = [""] * count
    for _ in range(count):
        place, column = np.unravel_index(agreement.argmax(), agreement.shape)
        fields[place] = candidates[column]
        agreement[place] = agreement[:, column] = -SAMPLE - 1
    return fields


def _agreement(text: str, original: str) -> int:
    return 1 if text == original else -1 if re.search(r"[^\W0-9½¼¾]", text) else 0


def _form_values(line: _Line, fields: Sequence[str], layout: Layout) -> Iterator[tuple[str, Value]]:
    if not line.originals and not any(line[name] for name in layout.columns):
        return
    originals, reasons = dict(zip(fields, line.originals, strict=False)), _reasons(line, fields)
    for name in layout.columns:
        yield name, line.value(name, originals.get(name, ""), "; ".join(reasons[name]) or None)


def _reasons(line: _Line, fields: Sequence[str]) -> defaultdict[str, list[str]]:
    """Each field's reasons. A reason that stands before the first field's name applies to all fields."""
    reasons, owners = defaultdict[str, list[str]](list), fields
    for part in () if line.is_settled else line["reason"].split("; "):
        if name := max((name for name in fields if part.startswith(f"{name}: ")), key=len, default=None):
            owners, part = [name], part.removeprefix(f"{name}: ")
        for owner in owners:
            reasons[owner].append(part or "unsure")
    return reasons


def _is_mangled(text: str, original: str) -> bool:
    """Whether a spreadsheet has dropped leading zeros or the digits after the 15th, or grouped the thousands."""
    if text == original or not (text and original):
        return False
    is_rounded = len(text) == len(original) > 15 and text[:14] == original[:14] and not text[15:].strip("0")
    is_grouped = bool(GROUPED.fullmatch(text)) and re.sub(r"[^-0-9]", "", text) == original
    return (
        is_rounded
        or is_grouped
        or bool(SCIENTIFIC.fullmatch(text))
        or same_value(text) == same_value(original.lstrip("0") or "0")
    )
