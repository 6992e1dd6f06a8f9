"""Keep a PDF or TIFF of many pages open between them, since finding a page in it anew takes ever longer."""

import io
import os
import threading
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from inkdigit.machine import return_freed_memory
from inkdigit.pictures.formats import is_pdf
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import Encoded, LoadFrame, Source, frame_loader

FEWEST_PAGES = 100
KEPT_PAGES, KEPT_BYTES = 32, 4_000_000  # of a PDF: PDFium holds each page's data until the file is closed


class LongFile:
    """Safe to call from several threads. It closes after its last page, or when nobody has a page of it any more."""

    def __init__(self, source: Encoded, pages: int, pages_per_opening: int) -> None:
        self._source, self._left, self._pages_per_opening = source, pages, pages_per_opening
        self._lock, self._closing = threading.Lock(), ExitStack()
        self._load: LoadFrame | None = None
        weakref.finalize(self, self._closing.close)

    @classmethod
    def of(cls, source: Source, pages: int) -> Self | None:
        """None where opening it for each page is as good."""
        if pages < FEWEST_PAGES or not isinstance(source, str | os.PathLike | bytes):
            return None
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            count = min(KEPT_PAGES, KEPT_BYTES * pages // file.seek(0, os.SEEK_END)) if is_pdf(file) else pages
        return cls(source, pages, count) if count > 1 else None

    def load(self, frame: int, mode: str) -> Picture:
        with self._lock:
            load, self._load, self._left = self._load, None, self._left - 1
            try:
                load = load or self._closing.enter_context(frame_loader(self._source))
                picture = load(frame, mode)
                # A fault may leave the decoder in any state, so the next page then starts afresh too.
                self._load = load if self._left % self._pages_per_opening else None
                return picture
            finally:
                if not self._load:
                    self._closing.close()
                    return_freed_memory()  # another thread may open it next
