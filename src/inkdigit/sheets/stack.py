"""`read_stack`: from many pages to one table."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError
from inkdigit.files import write_whole
from inkdigit.pictures.decoding import Picture
from inkdigit.pictures.discovery import find_pictures
from inkdigit.pictures.pages import PageSource, confined_to_page, in_order, pages_of
from inkdigit.pictures.sources import Source
from inkdigit.reading.reader import Reader, compile_pattern
from inkdigit.sheets.blanks import is_blank
from inkdigit.sheets.columns import form_table, number_table
from inkdigit.sheets.crops import around, crop_bytes
from inkdigit.sheets.form import Form, load_form
from inkdigit.sheets.form_reader import FormReader
from inkdigit.sheets.journal import open_journal
from inkdigit.sheets.output import check_output, check_replaceable, holds_work, table_bytes
from inkdigit.sheets.results import Sheet, Value, flag_duplicates


@dataclass(frozen=True)
class Stack:
    """Every page in order. `resumed` of them had been read by an earlier command."""

    sheets: list[Sheet]
    form: Form | None = None
    resumed: int = 0

    @property
    def failed(self) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.message]

    @property
    def to_check(self) -> int:
        return sum(value.status == "unsure" for sheet in self.sheets for value in sheet.values.values())

    @property
    def summary(self) -> str:
        page, value = ("sheet", "field") if self.form else ("page", "number")
        blank = sum(not (sheet.values or sheet.message) for sheet in self.sheets)
        asides = [f"{count:,} {kind}" for count, kind in ((self.resumed, "earlier"), (blank, "blank")) if count]
        earlier = f" ({', '.join(asides)})" if asides else ""
        values = sum(len(sheet.values) for sheet in self.sheets)
        return (
            f"{_count(len(self.sheets) - len(self.failed), page)} read{earlier}, "
            f"{self.to_check:,} of {_count(values, value)} to check, {_count(len(self.failed), 'page')} failed."
        )

    def to_bytes(self, suffix: str) -> bytes:
        """The table as a file that ends in .xlsx, .csv or .jsonl."""
        if suffix.lower() == ".jsonl":
            objects = map(Sheet.to_dict, self.sheets) if self.form else _number_objects(self.sheets)
            return "".join(json.dumps(each) + "\n" for each in objects).encode()
        table = form_table(self.sheets, self.form.fields, self.form.path) if self.form else number_table(self.sheets)
        return table_bytes(table, suffix)


class PageReader:
    """Reads one page as a row or rows of the table. A page that fails is a result too."""

    def __init__(self, reader: Reader, form: Form | None, pattern: str | None, stack: Sequence[PageSource]) -> None:
        if form and pattern:
            raise InkdigitError("With a form, a pattern belongs to each field, in the form's file.")
        compile_pattern(pattern)
        self._reader, self._pattern = reader, pattern
        self._form_reader = FormReader(form, reader, stack) if form else None

    def __call__(self, page: PageSource) -> Sheet:
        return self.with_picture(page)[0]

    def with_picture(self, page: PageSource) -> tuple[Sheet, Picture | None]:
        picture = None
        try:
            with confined_to_page():
                picture = page.load()
                values = self._form_reader.read(picture) if self._form_reader else self._numbers(page, picture)
        except InkdigitError as error:
            return Sheet(page.file, page.number, message=str(error)), picture
        return Sheet(page.file, page.number, values, checksum=page.checksum), picture

    def _numbers(self, page: PageSource, picture: Picture) -> dict[str, Value]:
        reading = self._reader.read_picture(picture, page.file, page.number, self._pattern)
        if not reading.numbers and is_blank(picture.pixels):
            return {}
        zoom = picture.pixels.shape[1] / picture.width
        return {
            str(place): Value(
                x.text, x.status, x.confidence, x.reason, x.box, crop_bytes(around(picture.pixels, x.box, zoom))
            )
            for place, x in enumerate(reading.numbers, 1)
        }


def read_stack(
    *sources: Source,
    form: str | os.PathLike[str] | Form | None = None,
    pattern: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    reader: Reader | None = None,
    on_page: Callable[[Sheet, int], None] = lambda sheet, total: None,
) -> Stack:
    """Read files and folders, as copies of a `form` or else number by number, and write the table to `out`.

    `out` ends in .xlsx, .csv or .jsonl. With `resume`, pages that a stopped call has read are not read again.
    """
    if out is None and (resume or overwrite):
        raise InkdigitError("--resume and --overwrite go with --out.")
    form = form if form is None or isinstance(form, Form) else load_form(form)
    files = _files(sources)
    if out is not None:
        inputs = [path for path in files if isinstance(path, Path)] + (form.files if form else [])
        check_output(out := Path(out), inputs, resume, overwrite)
    has_earlier_work = out is not None and holds_work(out)
    reader = reader or Reader()
    pages = [page for file in files for page in pages_of(file)]
    read_page = PageReader(reader, form, pattern, pages)
    with ExitStack() as closing:
        settings = repr((form and form.digest, pattern, reader.digest))
        journal = closing.enter_context(open_journal(out, settings, afresh=not resume)) if out else None
        known = [journal.recall(page) if journal else None for page in pages]
        fresh = in_order(read_page, (page for page, read in zip(pages, known, strict=True) if not read))
        sheets = []
        for page, recalled in zip(pages, known, strict=True):
            sheets.append(recalled or next(fresh))
            if journal:
                journal.record(page, sheets[-1])
            on_page(sheets[-1], len(pages))
        stack = Stack(flag_duplicates(sheets, form.fields if form else ()), form, sum(map(bool, known)))
        if has_earlier_work and len(stack.failed) == len(sheets):
            raise InkdigitError(
                f"No page could be read, so {out} is left as it was. {sheets[0].name}: {sheets[0].message}"
            )
        if out:
            content = stack.to_bytes(out.suffix)
            check_replaceable(out, overwrite)  # again: reading takes a while
            write_whole(out.resolve() if out.is_symlink() else out, content)
    return stack


def _files(sources: Sequence[Source]) -> Sequence[Source]:
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    files = (
        find_pictures(*paths) if len(paths) == len(sources) else [x for source in sources for x in _expanded(source)]
    )
    if not files:
        raise InkdigitError(f"There are no pictures in {', '.join(map(str, paths))}.")
    return files


def _expanded(source: Source) -> Sequence[Source]:
    return find_pictures(source) if isinstance(source, str | os.PathLike) else [source]


def _number_objects(sheets: list[Sheet]) -> Iterator[dict[str, Any]]:
    for sheet in sheets:
        for value in sheet.values.values():
            yield {"file": sheet.file, "page": sheet.page, **value.to_dict()}
        if not sheet.values:
            yield {"file": sheet.file, "page": sheet.page, "text": "", "status": sheet.status, "reason": sheet.message}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
