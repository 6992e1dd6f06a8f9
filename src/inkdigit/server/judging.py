"""From a job to the stack that is downloaded, and to the statuses, order and counts on the page."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.forms.checking import checked, with_correction
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.documents import NOWHERE
from inkdigit.forms.fields import Field
from inkdigit.pictures.pixels import Picture
from inkdigit.reading.decoding import NUMBER
from inkdigit.reading.results import Value
from inkdigit.reading.sheets import Sheet
from inkdigit.server.corrections import KeyedValue, changed_sheets, key_of
from inkdigit.server.form_cache import CachedForm
from inkdigit.server.jobs import Grid, Job, Layout, check_count
from inkdigit.spreadsheets.result_columns import NO_TABLE
from inkdigit.spreadsheets.stack import Stack

NOT_A_NUMBER, UNREAD = "not a number", "The page has not been read yet."
MISTYPED = re.compile(r"(?=.*[0-9])[-+.,0-9OoIl]+")  # with a letter that looks like a digit
NO_RULES = Field("value", NOWHERE)


@dataclass(frozen=True)
class Judgement:
    """`notes` say, by a page's key, why it gives no values. `grids` are those of the stack's tables, by their keys."""

    job: Job
    stack: Stack
    notes: dict[str, str]
    grids: list[tuple[str, Grid]]

    def to_bytes(self, suffix: str) -> bytes:
        """Pages that are still to be read get rows too, so that none is silently missing."""
        unread = [Sheet(page.file, page.page, message=UNREAD) for page in self.job.pages if page.sheets is None]
        if not (sheets := [*self.stack.sheets, *unread]):
            raise InkdigitError("There is nothing to download yet. Add some pictures first.")
        return replace(self.stack, sheets=sheets).to_bytes(suffix)

    def to_dict(self) -> dict[str, Any]:
        """Values are in the order of the pages, and `order` lists them from the least sure."""
        values = [(sheet, name, x) for sheet in self.stack.sheets for name, x in sheet.values.items()]
        tables = [table for sheet in self.stack.sheets for table in sheet.tables]
        return {
            "summary": self.stack.summary,
            "toCheck": self.stack.to_check,
            "values": [self._described(place, *each) for place, each in enumerate(values)],
            "order": sorted(range(len(values)), key=lambda place: _sureness(values[place][2])),
            "tables": [
                {"key": key, "cells": [[key_of(cell) for cell in row] for row in table.cells], **grid.model_dump()}
                for (key, grid), table in zip(self.grids, tables, strict=True)
            ],
            "notes": self.notes,
        }

    def _described(self, place: int, sheet: Sheet, name: str, value: Value) -> dict[str, Any]:
        state = "checked" if value.reviewed is not None and value.status != "unsure" else value.status
        sure = f"{min(int(100 * value.confidence), 99)}% sure"
        described = {
            "key": key_of(value) or f"missing/{place}",
            "name": "" if self.job.kind == "numbers" else name,
            "text": value.shown,
            "state": state,
            "note": value.reason or {"ok": sure, "empty": "no number"}.get(state, state),
        }
        if not isinstance(value, KeyedValue):  # its page of the form is missing
            return described | {"missingFrom": sheet.name}
        return described | {"typed": self.job.corrections.get(value.key), "takesWords": value.takes_words}


def judge(job: Job, cached: CachedForm | None) -> Judgement:
    form = cached.form if cached else _form_without_rules(job.layout) if job.layout else None
    if (form is None) == (job.kind == "form"):
        raise InkdigitError("A job has a form if it is read as one, and not otherwise.")
    sheets, notes, shapes, count = list[Sheet](), dict[str, str](), list[tuple[str, Grid]](), 0
    for page in (page for page in job.pages if page.sheets is not None):
        own, grids = changed_sheets(job, page, form)
        shapes += ((f"{page.key}/{n}", grid) for n, grid in grids.items())
        check_count(count := count + sum(len(sheet.values) for sheet in own))
        if cached and own and not page.typed and all(map(cached.is_blank_reference, own)):
            notes[page.key] = "This is the form's blank copy, so it gets no row."
            continue
        if not any(sheet.values for sheet in own):
            nothing = {"numbers": "no number was found", "tables": NO_TABLE, "form": "the page is blank"}[job.kind]
            notes[page.key] = (own and own[0].message) or f"{nothing.capitalize()}."
        sheets += own
    rows = checked(sheets, form, cached.apply_sums if cached else None) if form else map(_each_corrected, sheets)
    sheets = [row.with_values({name: _finished(value) for name, value in row.values.items()}) for row in rows]
    return Judgement(job, Stack(sheets, form, has_tables=job.kind == "tables"), notes, shapes)


def _form_without_rules(layout: Layout) -> Form:
    fields = tuple(replace(NO_RULES, name=name, crop_only=name in layout.words) for name in layout.columns)
    no_reference = Picture(np.zeros((1, 1), np.uint8), 1, 1)
    return Form((FormPage(no_reference, fields),), path=Path(layout.form) if layout.form else None)


def _each_corrected(sheet: Sheet) -> Sheet:
    return sheet.with_values({name: with_correction(value, NO_RULES) for name, value in sheet.values.items()})


def _finished(value: Value) -> Value:
    """A person can type what no reader would give. A reason that two checks give is shown once."""
    typed = value.reviewed
    if typed and not value.reason and not NUMBER.fullmatch(typed):
        is_word = isinstance(value, KeyedValue) and value.takes_words and not MISTYPED.fullmatch(typed)
        return value if is_word else value.doubted(NOT_A_NUMBER)
    return replace(value, reason="; ".join(dict.fromkeys(value.reason.split("; ")))) if value.reason else value


def _sureness(value: Value) -> tuple[bool, bool, float]:
    return value.status != "unsure", value.reviewed is not None, value.confidence
