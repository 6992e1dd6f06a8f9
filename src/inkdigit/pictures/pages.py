"""The pages of many sources, worked through on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TypeVar

from inkdigit.errors import InkdigitError
from inkdigit.machine import usable_cores
from inkdigit.pictures.long_files import LongFile
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import Source, checksum_of, frames_of, load_frame, load_page, source_name, unwrapped

Result = TypeVar("Result")


@dataclass(frozen=True)
class PageSource:
    """A page that is yet to be decoded. A file that cannot be opened is one page, with a `fault`."""

    source: Source
    index: int | None
    fault: InkdigitError | None = None
    name: str | None = None  # for a source that has no path
    pages: int = 1  # in its source
    frame: int | None = None  # its place in the file, where that has been looked up
    shared_checksum: Callable[[], str | None] | None = field(default=None, repr=False, compare=False)
    long_file: LongFile | None = field(default=None, repr=False, compare=False)

    @property
    def checksum(self) -> str | None:
        """Of its whole file, worked out once for all pages."""
        return self.shared_checksum() if self.shared_checksum else checksum_of(self.source)

    @property
    def file(self) -> str | None:
        return self.name or source_name(self.source)

    @property
    def number(self) -> int:
        return (self.index or 0) + 1

    def load(self) -> Picture:
        if self.fault:
            raise self.fault
        if self.frame is None:
            return load_page(self.source, self.index, "RGB")
        return self.long_file.load(self.frame, "RGB") if self.long_file else load_frame(self.source, self.frame, "RGB")


def pages_of(source: Source, name: str | None = None) -> list[PageSource]:
    try:
        frames = frames_of(source := unwrapped(source))
    except InkdigitError as error:
        return [PageSource(source, 0, error, name)]
    shared = cache(partial(checksum_of, source)), LongFile.of(source, len(frames))
    return [PageSource(source, index, None, name, len(frames), frame, *shared) for index, frame in enumerate(frames)]


@contextmanager
def confined_to_page() -> Iterator[None]:
    """Whatever goes wrong on one page becomes an InkdigitError, so that the other pages are still read."""
    try:
        yield
    except InkdigitError:
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":")
        raise InkdigitError(f"inkdigit failed on this page ({cause[:200]}).") from error


def in_order(work: Callable[[PageSource], Result], pages: Iterable[PageSource]) -> Iterator[Result]:
    """Work on threads, only a little ahead of the caller. Decoding, OpenCV and ONNX Runtime all release the GIL."""
    cores = usable_cores()
    pool = ThreadPoolExecutor(cores)
    pending: deque[Future[Result]] = deque()
    try:
        for page in pages:
            pending.append(pool.submit(work, page))
            while pending and (pending[0].done() or len(pending) > 32 * cores):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
