"""The pages read so far, kept beside the output so that a stopped command can go on."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from inkdigit.errors import InkdigitError
from inkdigit.pictures.pages import PageSource
from inkdigit.reading.sheets import Sheet

FORMAT = 2
PRIVATE = 0o600


def journal_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


class Journal:
    """One JSON object a line: the settings, then each page. A line that a kill cut short is dropped."""

    def __init__(self, file: BinaryIO, settings: str, afresh: bool) -> None:
        self._file, self._places = file, dict[str, int]()
        self._head, self._kept = {"format": FORMAT, "settings": settings}, 0  # bytes
        file.seek(0)
        with suppress(ValueError):
            for line in () if afresh else file:
                if not line.endswith(b"\n"):
                    break
                entry = json.loads(line)
                if not self._kept and not _is_same_work(entry, settings):
                    raise InkdigitError(
                        "Cannot resume: the form, pattern or model has changed. "
                        "Start again with --overwrite, and without --resume."
                    )
                self._places[entry.get("key")] = self._kept
                self._kept += len(line)

    def find(self, page: PageSource) -> int | None:
        """Where the page's entry starts, unless its file has changed since."""
        return self._places.get(key) if (key := _key(page)) else None

    def recall(self, page: PageSource, start: int) -> list[Sheet]:
        self._file.seek(start)
        entry = json.loads(self._file.readline())
        place = {"file": page.file, "page": page.number, "checksum": page.checksum}
        # In format 1, the entry is its one sheet's values.
        return [Sheet.from_record(each | place) for each in entry.get("sheets") or [{"values": entry["values"]}]]

    def record(self, page: PageSource, sheets: list[Sheet]) -> int | None:
        """Returns where its entry starts. A page that failed is left out, so that it is tried again."""
        if not (key := _key(page)) or sheets[0].message:
            return None
        self._file.truncate(self._kept)  # only now, so that a command that reads no page loses no earlier work
        if not self._kept:
            self._append(self._head)
        return self._append({"key": key, "sheets": [sheet.to_record() for sheet in sheets]})

    def _append(self, entry: dict[str, Any]) -> int:
        start = self._kept
        self._kept += self._file.write(json.dumps(entry).encode() + b"\n")
        self._file.flush()
        return start


@contextmanager
def open_journal(out: Path, settings: str, afresh: bool) -> Iterator[Journal]:
    """Held by one command at a time. It is deleted when the work inside has ended well, or if it holds nothing."""
    path, lock = journal_path(out), out.with_name(f".{out.name}.lock")
    try:
        with FileLock(lock, timeout=0):
            if out.exists():  # the table may be private, and the journal holds the same values
                path.touch(PRIVATE)
                with suppress(OSError):  # some drives have no modes
                    path.chmod(PRIVATE)
            is_finished = False
            try:
                with path.open("a+b") as file:
                    yield Journal(file, settings, afresh)
                is_finished = True
            finally:
                if is_finished or not path.stat().st_size:
                    path.unlink()
        with suppress(OSError):
            lock.unlink()
    except Timeout:
        raise InkdigitError(f"Another command is writing {out}.") from None
    except OSError as error:
        raise InkdigitError(f"Cannot write {out}: {error.strerror}.") from error


def _is_same_work(head: dict[str, Any], settings: str) -> bool:
    """The last setting names the models. It is ignored in format 1, whose models are no longer shipped."""
    if head.get("format") == 1:
        return str(head.get("settings")).rpartition(", ")[0] == settings.rpartition(", ")[0]
    return head == {"format": FORMAT, "settings": settings}


def _key(page: PageSource) -> str | None:
    if page.file is None or page.fault:
        return None
    try:
        facts = Path(page.file).stat()
    except OSError:
        return None
    return f"{os.path.realpath(page.file)} {facts.st_size} {facts.st_mtime_ns} {page.number}"
