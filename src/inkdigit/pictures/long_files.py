"""Keep a PDF or TIFF of many pages open between them, since finding a page in it anew takes ever longer."""

import os
import threading
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import Encoded, LoadFrame, Source, frame_loader

OPENINGS = 50  # of one file, so that the time grows only as its pages do
KEPT_BYTES = 16_000_000  # of pages, which PDFium holds until the file is closed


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
        if pages < 2 * OPENINGS or not isinstance(source, str | os.PathLike | bytes):
            return None
        size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
        return cls(source, pages, count) if (count := min(pages // OPENINGS, KEPT_BYTES * pages // size)) > 1 else None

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
