"""One page of a stack, read as a form, as tables, or number by number."""

from dataclasses import replace

from inkdigit.errors import InkdigitError
from inkdigit.forms.description import Form
from inkdigit.forms.form_reader import FormReader
from inkdigit.pictures.blanks import is_blank
from inkdigit.pictures.ink import gray_of
from inkdigit.pictures.pages import PageSource, confined_to_page
from inkdigit.pictures.pixels import Picture
from inkdigit.reader import rule_of
from inkdigit.reading.page import read_page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.reporting import values_of
from inkdigit.reading.results import WHEN_DOUBTED
from inkdigit.reading.sheets import Sheet
from inkdigit.tables.cells import read_tables


class PageReader:
    """A page that fails is a result too. One that holds several copies of a form gives a sheet for each."""

    def __init__(self, pipeline: Pipeline, form: Form | None, pattern: str | None = None, tables: bool = False) -> None:
        if form and pattern:
            raise InkdigitError("With a form, a pattern belongs to each field, in the form's file.")
        if form and tables:
            raise InkdigitError("Give --form or --tables, not both. A form can describe a grid of fields.")
        self._pipeline, self._rule, self._has_tables = pipeline, rule_of(pattern, tables), tables
        self._form_reader = FormReader(form, pipeline) if form else None
        self.settings = repr(("tables" if tables else form and form.digest, pattern, pipeline.digest))

    def __call__(self, page: PageSource) -> list[Sheet]:
        return self.with_picture(page)[0]

    def with_picture(self, page: PageSource) -> tuple[list[Sheet], Picture | None]:
        picture = None
        try:
            with confined_to_page():
                sheets = self._read(picture := page.load(), Sheet(page.file, page.number))
        except InkdigitError as error:
            return [Sheet(page.file, page.number, message=str(error))], picture
        return [replace(sheet, checksum=page.checksum) for sheet in sheets], picture

    def _read(self, picture: Picture, sheet: Sheet) -> list[Sheet]:
        if self._form_reader:
            return self._form_reader.read(picture, sheet.file, sheet.page)
        page = read_page(picture.pixels, self._pipeline, self._rule)
        # A blurred page can give a wild guess or two, and is an error all the same.
        has_writing = any(x.region.is_light or (x.verdict.text and x.merit > WHEN_DOUBTED) for x in page.numbers)
        if not has_writing and is_blank(gray_of(picture.pixels)) and not page.numbers:
            return [sheet]
        if self._has_tables:
            return [sheet.with_tables(read_tables(page, picture, self._pipeline))]
        return [sheet.with_values(values_of(page, picture))]
