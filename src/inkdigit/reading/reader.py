"""`Reader` and `read`: the one way in, for Python and the command line alike."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache, partial

from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.pictures.sources import Source, count_pages, load_page, source_name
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
        self._finder, self._recognizer = Model(files["find"], "find"), Model(files["read"], "read")

    def read(self, source: Source, *, pattern: str | None = None) -> Reading:
        """Read a path, bytes, a PIL image or an array. A source that cannot be read gives the status "error"."""
        if isinstance(source, Image.Image):
            return self._read_page(source, None, _pattern(pattern))
        first, *more = self._jobs(source, _pattern(pattern))
        if more:
            return Reading.failed(source_name(source), 1, f"The file has {len(more) + 1} pages: use read_pages.")
        return first()

    def read_pages(self, *sources: Source, pattern: str | None = None) -> Iterator[Reading]:
        """Read every page of every source, in order, on all cores."""
        compiled = _pattern(pattern)
        return _in_order(job for source in sources for job in self._jobs(source, compiled))

    def _jobs(self, source: Source, pattern: Pattern | None) -> list[Callable[[], Reading]]:
        try:
            return [partial(self._read_page, source, index, pattern) for index in range(count_pages(source))]
        except InkdigitError as error:
            return [partial(Reading.failed, source_name(source), 1, str(error))]

    def _read_page(self, source: Source, index: int | None, pattern: Pattern | None) -> Reading:
        number = (index or 0) + 1
        try:
            picture = load_page(source, index)
        except InkdigitError as error:
            return Reading.failed(source_name(source), number, str(error))
        page = read_page(picture.pixels, self._finder, self._recognizer, pattern)
        return report(page, picture, source_name(source), number)


@cache
def _shared_reader() -> Reader:
    return Reader()


def read(source: Source, *, pattern: str | None = None) -> Reading:
    """Read one picture with the shipped networks: a path, bytes, a PIL image or an array."""
    return _shared_reader().read(source, pattern=pattern)


def read_pages(*sources: Source, pattern: str | None = None) -> Iterator[Reading]:
    """Read every page of PDFs, TIFFs or any other pictures with the shipped networks, in order."""
    return _shared_reader().read_pages(*sources, pattern=pattern)


def _pattern(source: str | None) -> Pattern | None:
    return None if source is None else _compiled(source)


def _in_order(jobs: Iterable[Callable[[], Reading]]) -> Iterator[Reading]:
    """Run jobs on threads, only a few ahead of the caller. Decoding, OpenCV and ONNX Runtime all release the GIL."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    pending: deque[Future[Reading]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(job))
            while pending and (pending[0].done() or len(pending) > 32 * cores):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
