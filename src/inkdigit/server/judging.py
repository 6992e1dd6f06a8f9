"""The one judge: from a job to the stack that is downloaded, and to the statuses, order and counts on the page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.forms.checking import checked, with_correction
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.fields import READABLE, Field
from inkdigit.pictures.decoding import Picture
from inkdigit.reading.layout import rows_of
from inkdigit.reading.regions import apply, boxes_around, corners_of, rotation
from inkdigit.reading.results import Box, Table, Value
from inkdigit.reading.sheets import Sheet, cell_name
from inkdigit.server.forms import HeldForm
from inkdigit.server.jobs import Job, Layout, Page, Typed, check_count
from inkdigit.spreadsheets.columns import NO_TABLE
from inkdigit.spreadsheets.stack import Stack

NOT_A_NUMBER, UNREAD = "not a number", "The page has not been read yet."
TO_TYPE = Value("", "unsure", 0, "type it in", Box(0, 0, 3, 1))  # the box gives a cell in a workbook its shape
MISTYPED = re.compile(r"(?=.*[0-9])[-+.,0-9OoIl]+")  # with a letter that looks like a digit
NO_RULES = Field("value", TO_TYPE.box)


@dataclass(frozen=True)
class Keyed(Value):
    """A value keeps its key while pages are joined and rules are applied, so that a correction finds its way back."""

    key: str = ""
    takes_words: bool = False


@dataclass(frozen=True)
class Judgement:
    """`notes` say, by a page's key, why it gives no values."""

    job: Job
    stack: Stack
    notes: dict[str, str]

    def to_bytes(self, suffix: str) -> bytes:
        """Pages that are still to be read get rows too, so that none is missing without a word."""
        unread = [Sheet(page.file, page.page, message=UNREAD) for page in self.job.pages if page.sheets is None]
        if not (sheets := [*self.stack.sheets, *unread]):
            raise InkdigitError("There is nothing to download yet. Add some pictures first.")
        return replace(self.stack, sheets=sheets).to_bytes(suffix)

    def to_dict(self) -> dict[str, Any]:
        """Values are in the order of the pages, and `order` lists them from the least sure."""
        values = [(sheet, name, x) for sheet in self.stack.sheets for name, x in sheet.values.items()]
        return {
            "summary": self.stack.summary,
            "toCheck": self.stack.to_check,
            "values": [self._described(place, *each) for place, each in enumerate(values)],
            "order": sorted(range(len(values)), key=lambda place: _sureness(values[place][2])),
            "tables": [
                [[_key(cell) for cell in row] for row in table.cells] for x in self.stack.sheets for table in x.tables
            ],
            "notes": self.notes,
        }

    def _described(self, place: int, sheet: Sheet, name: str, value: Value) -> dict[str, Any]:
        state = "checked" if value.reviewed is not None and value.status != "unsure" else value.status
        sure = f"{min(int(100 * value.confidence), 99)}% sure"
        described = {
            "key": _key(value) or f"missing/{place}",
            "name": "" if self.job.kind == "numbers" else name,
            "text": value.shown,
            "state": state,
            "note": value.reason or {"ok": sure, "empty": "no number"}.get(state, state),
        }
        if not isinstance(value, Keyed):  # its page of the form is missing
            return described | {"missingFrom": sheet.name}
        return described | {"typed": self.job.corrections.get(value.key), "takesWords": value.takes_words}


def judge(job: Job, held: HeldForm | None) -> Judgement:
    form = held.form if held else _form_without_rules(job.layout) if job.layout else None
    if (form is None) == (job.kind == "form"):
        raise InkdigitError("A job has a form if it is read as one, and not otherwise.")
    sheets, notes, count = list[Sheet](), dict[str, str](), 0
    for page in (page for page in job.pages if page.sheets is not None):
        own = [_corrected(job, page, copy, x, form) for copy, x in enumerate(_sheets(job, page, form))]
        check_count(count := count + sum(len(sheet.values) for sheet in own))
        if held and own and not page.typed and all(map(held.is_blank_reference, own)):
            notes[page.key] = "This is the form's blank copy, so it gets no row."
            continue
        if not any(sheet.values for sheet in own):
            nothing = {"numbers": "no number was found", "tables": NO_TABLE, "form": "the page is blank"}[job.kind]
            notes[page.key] = (own and own[0].message) or f"{nothing.capitalize()}."
        sheets += own
    rows = checked(sheets, form) if form else [_each_corrected(sheet) for sheet in sheets]
    rows = [row.with_values({name: _finished(value) for name, value in row.values.items()}) for row in rows]
    return Judgement(job, Stack(rows, form, has_tables=job.kind == "tables"), notes)


def _form_without_rules(layout: Layout) -> Form:
    fields = tuple(replace(NO_RULES, name=name, crop_only=name in layout.words) for name in layout.columns)
    no_reference = Picture(np.zeros((1, 1), np.uint8), 1, 1)
    return Form((FormPage(no_reference, fields),), path=Path(layout.form) if layout.form else None)


def _sheets(job: Job, page: Page, form: Form | None) -> Iterator[Sheet]:
    """With the values that a person has added or removed."""
    for sheet in page.sheets or ():
        sheet = replace(sheet, file=page.file, page=page.page)
        if page.typed and not sheet.values:
            sheet = _to_type(replace(sheet, message=None), page.typed, form)
        if job.kind == "numbers":
            values = _in_reading_order(sheet.values | page.added, page.turn) if page.added else sheet.values
            values = {name: x for name, x in values.items() if job.key(page, 0, name) not in job.removed}
            sheet = replace(sheet, values=values, message=None if values else sheet.message)
        yield _with_fields_of(form, sheet) if form and sheet.values else sheet


def _to_type(sheet: Sheet, typed: Typed, form: Form | None) -> Sheet:
    if not form:
        return sheet.with_tables([Table(TO_TYPE.box, ((TO_TYPE,) * typed.columns,) * typed.rows)])
    number = min(typed.form_page, len(form.pages))
    return replace(sheet, values={field.name: TO_TYPE for field in form.pages[number - 1].fields}, form_page=number)


def _with_fields_of(form: Form, sheet: Sheet) -> Sheet:
    """A row of an opened table may have other columns than the form that is chosen for it."""
    number = sheet.form_page if 0 < sheet.form_page <= len(form.pages) else 0
    fields = form.pages[number - 1].fields if number else form.fields
    return replace(sheet, values={x.name: sheet.values.get(x.name, TO_TYPE) for x in fields}, form_page=number)


def _in_reading_order(values: dict[str, Value], turn: int) -> dict[str, Value]:
    """Those that were typed in have no place, and come last."""
    placed = [name for name, x in values.items() if x.box.right > x.box.left and x.box.bottom > x.box.top]
    boxes = boxes_around([apply(rotation(turn * np.pi / 2), corners_of(values[name].box)) for name in placed])
    names = [placed[index] for row in rows_of(boxes) for index in row]
    return {name: values[name] for name in (*names, *sorted(values.keys() - names))}


def _corrected(job: Job, page: Page, copy: int, sheet: Sheet, form: Form | None) -> Sheet:
    words = {field.name for field in form.fields if field.crop_only} if form else _headings(sheet)
    values: dict[str, Value] = {}
    for name, value in sheet.values.items():
        key = job.key(page, copy, name)
        fields: dict[str, Any] = vars(value) | {"reviewed": job.corrections.get(key)}
        values[name] = Keyed(**fields, key=key, takes_words=name in words)
    return replace(sheet, values=values)


def _headings(sheet: Sheet) -> set[str]:
    """The cells that may hold words: those with no number, and doubtful ones in a table's first row or column."""
    return {
        name
        for n, (_, rows, columns) in enumerate(sheet.grids)
        for y, x in product(range(rows), range(columns))
        if not (cell := sheet.values[name := cell_name(n, y, x)]).text or (not x * y and cell.status == "unsure")
    }


def _each_corrected(sheet: Sheet) -> Sheet:
    return sheet.with_values({name: with_correction(value, NO_RULES) for name, value in sheet.values.items()})


def _finished(value: Value) -> Value:
    """A person can type what no reader would give. An opened table has reasons that its form gives once more."""
    typed = value.reviewed
    if typed and not value.reason and not READABLE.fullmatch(typed):
        is_word = isinstance(value, Keyed) and value.takes_words and not MISTYPED.fullmatch(typed)
        return value if is_word else value.doubted(NOT_A_NUMBER)
    return replace(value, reason="; ".join(dict.fromkeys(value.reason.split("; ")))) if value.reason else value


def _sureness(value: Value) -> tuple[bool, bool, float]:
    return value.status != "unsure", value.reviewed is not None, value.confidence


def _key(value: Value) -> str | None:
    return value.key if isinstance(value, Keyed) else None
