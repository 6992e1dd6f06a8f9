"""A page as it was read, with all that a person has typed, added and removed."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inkdigit.forms.description import Form
from inkdigit.reading.layout import rows_of
from inkdigit.reading.regions import apply, boxes_around, corners_of, rotation
from inkdigit.reading.results import Box, Table, Value
from inkdigit.reading.sheets import Sheet
from inkdigit.server.jobs import Grid, Job, Page, Typed
from inkdigit.server.table_shapes import grids_of, heading_cells, rearranged, with_added_cells

TO_TYPE = Value("", "unsure", 0, "type it in", Box(0, 0, 3, 1))  # the box gives a cell in a workbook its shape


@dataclass(frozen=True)
class KeyedValue(Value):
    """A value keeps its key while pages are joined and rules are applied, so that a correction finds its way back."""

    key: str = ""
    takes_words: bool = False


def key_of(value: Value) -> str | None:
    """The value's key, or None for a field whose page is missing."""
    return value.key if isinstance(value, KeyedValue) else None


def changed_sheets(job: Job, page: Page, form: Form | None) -> tuple[list[Sheet], dict[int, Grid]]:
    """The page's sheets with all changes applied, and the grids of its tables."""
    sheets = list(_sheets(job, page, form))
    if job.kind == "tables" and sheets:
        sheet = with_added_cells(sheets[0], grids := grids_of(sheets[0], page.grids))
        return [rearranged(_corrected(job, page, 0, sheet, heading_cells(sheet, grids)), grids)], grids
    words = {field.name for field in form.fields if field.crop_only} if form else ()
    return [_corrected(job, page, copy, replace(x, grids=()), words) for copy, x in enumerate(sheets)], {}


def _sheets(job: Job, page: Page, form: Form | None) -> Iterator[Sheet]:
    """The page's sheets, with the values that a person has added and without those removed."""
    for sheet in page.sheets or ():
        sheet = replace(sheet, file=page.file, page=page.page)
        if page.typed and not (form and sheet.values):
            sheet = _to_type(replace(sheet, message=None), page.typed, form)
        if job.kind == "numbers":
            values = _in_reading_order(sheet.values | page.added, page.turn) if page.added else sheet.values
            values = {name: x for name, x in values.items() if job.key(page, 0, name) not in job.removed}
            sheet = replace(sheet, values=values, message=None if values else sheet.message)
        yield _with_fields_of(form, sheet) if form and sheet.values else sheet


def _to_type(sheet: Sheet, typed: Typed, form: Form | None) -> Sheet:
    if not form:
        return sheet.with_tables([*sheet.tables, Table(TO_TYPE.box, ((TO_TYPE,) * typed.columns,) * typed.rows)])
    number = min(typed.form_page, len(form.pages))
    return replace(sheet, values={field.name: TO_TYPE for field in form.pages[number - 1].fields}, form_page=number)


def _with_fields_of(form: Form, sheet: Sheet) -> Sheet:
    """A row of an opened table may have other columns than the form that is chosen for it."""
    number = sheet.form_page if 0 < sheet.form_page <= len(form.pages) else 0
    fields = form.pages[number - 1].fields if number else form.fields
    return replace(sheet, values={x.name: sheet.values.get(x.name, TO_TYPE) for x in fields}, form_page=number)


def _in_reading_order(values: dict[str, Value], turn: int) -> dict[str, Value]:
    """Values that were typed in have no box, and come last."""
    placed = [name for name, x in values.items() if x.box.right > x.box.left and x.box.bottom > x.box.top]
    boxes = boxes_around([apply(rotation(turn * np.pi / 2), corners_of(values[name].box)) for name in placed])
    names = [placed[index] for row in rows_of(boxes) for index in row]
    return {name: values[name] for name in (*names, *sorted(values.keys() - names))}


def _corrected(job: Job, page: Page, copy: int, sheet: Sheet, words: Container[str]) -> Sheet:
    values: dict[str, Value] = {}
    for name, value in sheet.values.items():
        key = job.key(page, copy, name)
        fields: dict[str, Any] = vars(value) | {"reviewed": job.corrections.get(key)}
        values[name] = KeyedValue(**fields, key=key, takes_words=name in words)
    return replace(sheet, values=values)
