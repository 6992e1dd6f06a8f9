"""`Reader` and `read`: the one way in, for Python and the command line alike."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.pictures.pages import PageSource, confined_to_page, in_order, pages_of
from inkdigit.pictures.pen_strokes import Strokes
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import Source, source_name
from inkdigit.reading.drawings import read_drawing
from inkdigit.reading.page import read_page
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.reporting import report
from inkdigit.reading.results import Reading
from inkdigit.reading.rules import Rule
from inkdigit.tables.cells import read_tables


class Reader:
    """Reads handwritten and printed numbers. One reader can serve many threads.

    `runs` are folders from `inkdigit train reader` or `finder`, whose networks replace the shipped ones.
    """

    def __init__(self, *runs: str | os.PathLike[str]) -> None:
        self.pipeline = Pipeline.load(runs)

    def read(self, source: Source | Strokes, *, pattern: str | None = None, tables: bool = False) -> Reading:
        """Read a path, bytes, an open binary file, a data URL, a PIL image or an array.

        A source that cannot be read gives the status "error".
        A list is a drawing of one number: pen strokes, each a list of (x, y) with y pointing down.
        With `tables`, the reading also has each table of the page, cell for cell.
        """
        rule_of(pattern, tables)
        if isinstance(source, list | tuple):
            return self._read_strokes(source, pattern, tables)
        first, *more = [PageSource(source, None)] if isinstance(source, Image.Image) else pages_of(source)
        if more:
            message = f"The file has {len(more) + 1} pages: use read_pages."
            return Reading.failed(source_name(source), 1, message, tables)
        return self._read(first, pattern, tables)

    def read_pages(self, *sources: Source, pattern: str | None = None, tables: bool = False) -> Iterator[Reading]:
        """Read every page of every source, in order, on all cores."""
        rule_of(pattern, tables)
        pages = (page for source in sources for page in pages_of(source))
        return in_order(partial(self._read, pattern=pattern, tables=tables), pages)

    def read_picture(
        self, picture: Picture, file: str | None, page: int, pattern: str | None = None, tables: bool = False
    ) -> Reading:
        """Read a page that is already decoded."""
        found = read_page(picture.pixels, self.pipeline, rule_of(pattern, tables))
        reading = report(found, picture, file, page)
        return replace(reading, tables=read_tables(found, picture, self.pipeline)) if tables else reading

    def _read_strokes(self, strokes: Strokes, pattern: str | None, tables: bool) -> Reading:
        try:
            return replace(read_drawing(strokes, self.pipeline, rule_of(pattern)), tables=() if tables else None)
        except InkdigitError as error:
            return Reading.failed(None, 1, str(error), tables)

    def _read(self, page: PageSource, pattern: str | None, tables: bool) -> Reading:
        try:
            with confined_to_page():
                return self.read_picture(page.load(), page.file, page.number, pattern, tables)
        except InkdigitError as error:
            return Reading.failed(page.file, page.number, str(error), tables)


@cache
def _shared_reader() -> Reader:
    return Reader()


def read(source: Source | Strokes, *, pattern: str | None = None, tables: bool = False) -> Reading:
    """Read one picture or drawing with the shipped networks. It takes what `Reader.read` takes."""
    return _shared_reader().read(source, pattern=pattern, tables=tables)


def read_pages(*sources: Source, pattern: str | None = None, tables: bool = False) -> Iterator[Reading]:
    """Read every page of PDFs, TIFFs or any other pictures with the shipped networks, in order."""
    return _shared_reader().read_pages(*sources, pattern=pattern, tables=tables)


@lru_cache(maxsize=64)
def rule_of(pattern: str | None, tables: bool = False) -> Rule:
    """Raises InkdigitError for a pattern that cannot be used."""
    if tables and pattern is not None:
        raise InkdigitError("A pattern does not go with tables. For rules on cells, describe the table as a form.")
    return Rule(pattern=None if pattern is None else Pattern(pattern))
