"""`Reader` and `read`: the one way in, for Python and the command line alike."""

import os
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.pictures.decoding import Picture
from inkdigit.pictures.pages import PageSource, confined_to_page, in_order, pages_of
from inkdigit.pictures.sources import Source, source_name
from inkdigit.reading.models import Model, choose_models
from inkdigit.reading.page import read_page
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.reporting import report
from inkdigit.reading.results import Reading

_compiled = lru_cache(maxsize=64)(Pattern)


class Reader:
    """Reads handwritten and printed numbers. One reader can serve many threads.

    `runs` are folders from `inkdigit train reader` or `finder`, whose networks replace the shipped ones.
    """

    def __init__(self, *runs: str | os.PathLike[str]) -> None:
        files = choose_models(runs)
        self.finder, self.recognizer = Model(files["find"], "find"), Model(files["read"], "read")
        self.digest = f"{self.finder.checksum:08x}{self.recognizer.checksum:08x}"

    def read(self, source: Source, *, pattern: str | None = None) -> Reading:
        """Read a path, bytes, a PIL image or an array. A source that cannot be read gives the status "error"."""
        compile_pattern(pattern)
        first, *more = [PageSource(source, None)] if isinstance(source, Image.Image) else pages_of(source)
        if more:
            return Reading.failed(source_name(source), 1, f"The file has {len(more) + 1} pages: use read_pages.")
        return self._read(first, pattern)

    def read_pages(self, *sources: Source, pattern: str | None = None) -> Iterator[Reading]:
        """Read every page of every source, in order, on all cores."""
        compile_pattern(pattern)
        return in_order(partial(self._read, pattern=pattern), (page for x in sources for page in pages_of(x)))

    def read_picture(self, picture: Picture, file: str | None, page: int, pattern: str | None = None) -> Reading:
        """Read a page that is already decoded."""
        return report(
            read_page(picture.pixels, self.finder, self.recognizer, compile_pattern(pattern)), picture, file, page
        )

    def _read(self, page: PageSource, pattern: str | None) -> Reading:
        try:
            with confined_to_page():
                return self.read_picture(page.load(), page.file, page.number, pattern)
        except InkdigitError as error:
            return Reading.failed(page.file, page.number, str(error))


@cache
def _shared_reader() -> Reader:
    return Reader()


def read(source: Source, *, pattern: str | None = None) -> Reading:
    """Read one picture with the shipped networks: a path, bytes, a PIL image or an array."""
    return _shared_reader().read(source, pattern=pattern)


def read_pages(*sources: Source, pattern: str | None = None) -> Iterator[Reading]:
    """Read every page of PDFs, TIFFs or any other pictures with the shipped networks, in order."""
    return _shared_reader().read_pages(*sources, pattern=pattern)


def compile_pattern(source: str | None) -> Pattern | None:
    return None if source is None else _compiled(source)
