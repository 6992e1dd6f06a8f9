"""`read_stack`: from many pages to one table."""

import io
import json
import os
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from inkdigit.errors import InkdigitError
from inkdigit.files import whole_file
from inkdigit.formatting import csv_text
from inkdigit.forms.checking import checked
from inkdigit.forms.description import Form, load_form
from inkdigit.forms.identities import missing
from inkdigit.machine import return_freed_memory
from inkdigit.pictures.discovery import find_pictures
from inkdigit.pictures.pages import PageSource, in_order, pages_of
from inkdigit.pictures.sources import Source, is_path
from inkdigit.reader import Reader
from inkdigit.reading.sheets import Sheet
from inkdigit.spreadsheets.crop_store import CropStore
from inkdigit.spreadsheets.journal import Journal, open_journal
from inkdigit.spreadsheets.output import check_output, check_replaceable, holds_work
from inkdigit.spreadsheets.page_reader import PageReader
from inkdigit.spreadsheets.result_columns import Columns, cell_rows, form_columns, listed_cells, number_columns

MOST_NAMED = 10  # missing people, in the summary


@dataclass(frozen=True)
class Stack:
    """Every page in order, or every copy of the `form`. `resumed` pages had been read by an earlier command."""

    sheets: list[Sheet]
    form: Form | None = None
    resumed: int = 0
    has_tables: bool = False

    @property
    def failed(self) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.message]

    @property
    def to_check(self) -> int:
        return sum(value.status == "unsure" for sheet in self.sheets for value in sheet.values.values())

    @property
    def missing(self) -> dict[str, list[tuple[str, ...]]]:
        """For each unique field with a list: the listed values that no sheet has, with what the list says of them."""
        fields = [field for field in self.form.fields if field.unique] if self.form else []
        return {field.name: absent for field in fields if (absent := missing(self.sheets, field))}

    @property
    def summary(self) -> str:
        page, value = ("sheet", "field") if self.form else ("page", "cell" if self.has_tables else "number")
        blank = sum(not (sheet.values or sheet.message) for sheet in self.sheets)
        kinds = (self.resumed, "earlier"), (blank, "with no table" if self.has_tables else "blank")
        asides = [f"{count:,} {kind}" for count, kind in kinds if count]
        earlier = f" ({', '.join(asides)})" if asides else ""
        tables = f"{_count(sum(len(sheet.grids) for sheet in self.sheets), 'table')}, " * self.has_tables
        values = sum(len(sheet.values) for sheet in self.sheets)
        absent = (
            f" No sheet has the {name} {', '.join(' '.join(cells).strip() for cells in listed[:MOST_NAMED])}"
            + f" and {len(listed) - MOST_NAMED:,} more" * (len(listed) > MOST_NAMED)
            + "."
            for name, listed in self.missing.items()
        )
        return (
            f"{_count(len(self.sheets) - len(self.failed), page)} read{earlier}, {tables}"
            f"{self.to_check:,} of {_count(values, value)} to check, {_count(len(self.failed), 'page')} failed."
            + "".join(absent)
        )

    def to_bytes(self, suffix: str) -> bytes:
        """The table as a file that ends in .xlsx, .csv or .jsonl."""
        self._write(content := io.BytesIO(), suffix, None)
        return content.getvalue()

    def _write(self, file: IO[bytes], suffix: str, store: CropStore | None) -> None:
        if suffix.lower() == ".jsonl":
            file.writelines(json.dumps(each).encode() + b"\n" for each in self._objects())
        elif suffix.lower() == ".csv":
            rows = cell_rows(self.sheets) if self.has_tables else self._columns().text_rows()
            file.write(csv_text(rows).encode("utf-8-sig"))  # Excel garbles UTF-8 without a BOM
        else:
            self._write_workbook(file, store)

    def _write_workbook(self, file: IO[bytes], store: CropStore | None) -> None:
        from inkdigit.spreadsheets import workbook  # only now, since a CSV does not need XlsxWriter

        if self.has_tables:
            workbook.write_tables(file, self.sheets, store)
            return
        headings = {x.name: (x.name, *x.list_columns) for x in self.form.fields} if self.form else {}
        absent = [[headings[name], *listed] for name, listed in self.missing.items()]
        workbook.write_results(file, self._columns(), absent, store)

    def _columns(self) -> Columns:
        return form_columns(self.sheets, self.form) if self.form else number_columns(self.sheets)

    def _objects(self) -> Iterator[dict[str, Any]]:
        for sheet in self.sheets:
            place = {"file": sheet.file, "page": sheet.page}
            if self.form:
                brought = (zip(x.list_columns, listed_cells(x, sheet), strict=True) for x in self.form.fields)
                yield sheet.to_dict() | ({"listed": listed} if (listed := dict(chain(*brought))) else {})
            elif self.has_tables:
                tables = [table.to_dict() for table in sheet.tables]
                yield place | {"status": sheet.status, "tables": tables, "message": sheet.message}
            else:
                yield from (place | value.to_dict() for value in sheet.values.values())
                yield from [place | {"text": "", "status": sheet.status, "reason": sheet.message}] * (not sheet.values)


def read_stack(
    *sources: Source,
    form: str | os.PathLike[str] | Form | None = None,
    pattern: str | None = None,
    tables: bool = False,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    reader: Reader | None = None,
    on_page: Callable[[Sheet, int], None] = lambda sheet, total: None,
) -> Stack:
    """Read files and folders as copies of a `form`, as `tables`, or else number by number; and write them to `out`.

    `out` ends in .xlsx, .csv or .jsonl. With `resume`, pages that a stopped call has read are not read again.
    With `out`, the values that are returned have no crops.
    """
    if out is None and (resume or overwrite):
        raise InkdigitError("--resume and --overwrite go with --out.")
    form = form if form is None or isinstance(form, Form) else load_form(form)
    files = _files(sources)
    if out is not None:
        inputs = [path for path in files if isinstance(path, Path)] + list(form.files if form else ())
        check_output(out := Path(out), inputs, resume, overwrite)
    has_earlier_work = out is not None and holds_work(out)
    pages = [page for file in files for page in pages_of(file)]
    return_freed_memory()  # counting a PDF's pages loads them all
    read_page = PageReader((reader or Reader()).pipeline, form, pattern, tables)
    with ExitStack() as closing:
        journal = closing.enter_context(open_journal(out, read_page.settings, afresh=not resume)) if out else None
        store = CropStore(closing.enter_context(TemporaryFile())) if out and out.suffix.lower() == ".xlsx" else None
        starts = [journal.find(page) if journal else None for page in pages]
        lighten = partial(_lightened, weighed=form.weighed if form else (), store=store) if out else lambda sheet: sheet
        held = _read_all(pages, starts, read_page, journal, on_page, lighten)
        del read_page  # so that the table is made in the memory that reading took
        return_freed_memory()
        sheets = [*_recalled(pages, held, journal, lighten)]
        sheets = checked(sheets, form) if form else sheets
        stack = Stack(sheets, form, len(starts) - starts.count(None), tables)
        if has_earlier_work and len(stack.failed) == len(sheets):
            raise InkdigitError(
                f"No page could be read, so {out} is left as it was. {sheets[0].name}: {sheets[0].message}"
            )
        if out:
            with whole_file(out.resolve() if out.is_symlink() else out) as file:
                stack._write(file, out.suffix, store)
                check_replaceable(out, overwrite)  # again: reading takes a while
    return replace(stack, sheets=[*map(_lightened, sheets)]) if store else stack


def _read_all(
    pages: Sequence[PageSource],
    starts: Sequence[int | None],
    read_page: PageReader,
    journal: Journal | None,
    on_page: Callable[[Sheet, int], None],
    lighten: Callable[[Sheet], Sheet],
) -> list[list[Sheet] | int]:
    """For each page, where the journal has it. Only a page that is not in the journal is held as its sheets."""
    held: list[list[Sheet] | int] = []
    fresh = in_order(read_page, (page for page, start in zip(pages, starts, strict=True) if start is None))
    for page, start in zip(pages, starts, strict=True):
        read = journal.recall(page, start) if journal and start else next(fresh)
        held.append(start or (journal and journal.record(page, read)) or [*map(lighten, read)])
        on_page(_as_one(read), len(pages))
    next(fresh, None)  # this ends its threads
    return held


def _recalled(
    pages: Sequence[PageSource],
    held: Sequence[list[Sheet] | int],
    journal: Journal | None,
    lighten: Callable[[Sheet], Sheet],
) -> Iterator[Sheet]:
    for page, each in zip(pages, held, strict=True):
        yield from each if isinstance(each, list) else map(lighten, journal.recall(page, each)) if journal else ()


def _as_one(sheets: list[Sheet]) -> Sheet:
    """Join the copies of a form that lie on one page, for `on_page`."""
    further = {f"{name} ({n})": x for n, sheet in enumerate(sheets[1:], 2) for name, x in sheet.values.items()}
    return sheets[0].with_values(further)


def _lightened(sheet: Sheet, weighed: Container[str] = (), store: CropStore | None = None) -> Sheet:
    """Drop what would fill the memory in a long stack. Only the `weighed` fields keep their alternatives."""
    values = {
        sys.intern(name): replace(
            x,
            status=sys.intern(x.status),  # type: ignore[arg-type]
            crop=store.put(x.crop) if store else b"",
            corners=(),
            alternatives={sys.intern(text): p for text, p in x.alternatives.items() if name in weighed},
        )
        for name, x in sheet.values.items()
    }
    return replace(sheet, values=values)


def _files(sources: Sequence[Source]) -> Sequence[Source]:
    paths = [source for source in sources if is_path(source)]
    files = (
        find_pictures(*paths) if len(paths) == len(sources) else [x for source in sources for x in _expanded(source)]
    )
    if not files:
        raise InkdigitError(f"There are no pictures in {', '.join(map(str, paths))}.")
    return files


def _expanded(source: Source) -> Sequence[Source]:
    return find_pictures(source) if is_path(source) else [source]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
