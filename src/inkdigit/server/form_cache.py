"""The page's forms, loaded by the command line's code and cached under a ticket, which is a hash of the form."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from inkdigit.forms.checking import ApplySums
from inkdigit.forms.description import Form, form_from
from inkdigit.forms.sums import with_sums
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.results import Value
from inkdigit.reading.sheets import Sheet
from inkdigit.server.jobs import Payload
from inkdigit.server.references import origin, origin_of
from inkdigit.server.temporary_files import on_disk
from inkdigit.spreadsheets.page_reader import PageReader

FORM_FILE = "form.toml"
MOST_CACHED, MOST_CACHED_ROWS = 8, 10_000


class Description(Payload):
    """What a form.toml says, with even a single page under `pages`."""

    sums: Sequence[str] = ()
    pages: list[dict[str, Any]]

    def to_table(self) -> dict[str, Any]:
        sums = {"sums": self.sums} if self.sums else {}
        return sums | (self.pages[0] if len(self.pages) == 1 else {"pages": self.pages})


def cached_sums(form: Form) -> ApplySums:
    """The page has its job judged after every key, and applying all sums anew could take minutes."""
    fields, summed = {x.name: x for x in form.fields}, {name for each in form.sums for name in each.signs}

    @lru_cache(MOST_CACHED_ROWS)
    def applied(terms: tuple[tuple[str, Value, object], ...]) -> dict[str, Value]:
        return with_sums({name: value for name, value, _ in terms}, form.sums, fields)

    def apply_sums(values: dict[str, Value]) -> dict[str, Value]:
        # A value's alternatives are no part of its hash, and its crop would fill the cache.
        terms = (
            (name, replace(x, crop=b""), (*x.alternatives.items(),)) for name, x in values.items() if name in summed
        )
        return values | {name: replace(x, crop=values[name].crop) for name, x in applied(tuple(terms)).items()}

    return apply_sums


class CachedForm:
    def __init__(self, description: Description, files: Mapping[str, bytes], pipeline: Pipeline) -> None:
        with on_disk(files) as locate:
            self.form = replace(form_from(description.to_table(), locate), path=Path(FORM_FILE))
        self._origins = {origin_of(page, files) for page in description.pages}
        self._pipeline, self.apply_sums = pipeline, cached_sums(self.form)

    @cached_property
    def page_reader(self) -> PageReader:
        return PageReader(self._pipeline, self.form)

    def is_blank_reference(self, sheet: Sheet) -> bool:
        """Whether the form was marked on this very page, and no number is on it."""
        is_blank = not any(value.shown for value in sheet.values.values())
        return bool(sheet.values) and is_blank and origin(sheet.checksum, sheet.page) in self._origins

    def to_dict(self) -> dict[str, Any]:
        """Each cell of a grid is a field here. `settings` change with anything that changes how a page is read."""
        fields = [
            {
                "name": field.name,
                "page": index,
                "box": field.box,
                "listed": len(field.listed),
                "brings": field.list_columns,
            }
            for index, page in enumerate(self.form.pages)
            for field in page.fields
        ]
        return {"settings": self.form.digest[:16], "fields": fields, "sums": len(self.form.sums)}


class FormCache:
    """It spares the page from sending a reference with each request. The page sends a form again if it has gone."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._lock = pipeline, threading.Lock()
        self._forms = OrderedDict[str, CachedForm]()

    def add(self, description: Description, files: Mapping[str, bytes]) -> tuple[str, CachedForm]:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        ticket = hashlib.sha256(json.dumps([description.to_table(), digests]).encode()).hexdigest()
        cached = self._forms.get(ticket) or CachedForm(description, files, self._pipeline)
        with self._lock:
            self._forms[ticket] = cached
            self._forms.move_to_end(ticket)
            if len(self._forms) > MOST_CACHED:
                self._forms.popitem(last=False)
        return ticket, cached

    def __getitem__(self, ticket: str) -> CachedForm:
        with self._lock:
            if ticket not in self._forms:
                raise HTTPException(409, "The server no longer holds this form. Send it again.")
            self._forms.move_to_end(ticket)
            return self._forms[ticket]
