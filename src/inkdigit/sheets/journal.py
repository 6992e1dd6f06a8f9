"""The pages read so far, kept beside the output so that a stopped command can go on."""

import base64
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from inkdigit.errors import InkdigitError
from inkdigit.pictures.pages import PageSource
from inkdigit.reading.results import Box
from inkdigit.sheets.results import Sheet, Value

FORMAT = 1
PRIVATE = 0o600


def journal_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


class Journal:
    """One JSON object a line: the settings, then each page. A line that a kill cut short is dropped."""

    def __init__(self, file: BinaryIO, settings: str, afresh: bool) -> None:
        self._file, self._done = file, dict[str, dict[str, Any]]()
        self._head, self._kept = {"format": FORMAT, "settings": settings}, 0  # bytes
        file.seek(0)
        with suppress(ValueError):
            for line in () if afresh else file:
                if not line.endswith(b"\n"):
                    break
                entry = json.loads(line)
                if not self._kept and entry != self._head:
                    raise InkdigitError(
                        "Cannot resume: the form, pattern or model has changed. "
                        "Start again with --overwrite, and without --resume."
                    )
                self._done[entry.get("key")] = entry
                self._kept += len(line)

    def recall(self, page: PageSource) -> Sheet | None:
        """The sheet, unless its file has changed since."""
        if not (key := _key(page)) or not (entry := self._done.get(key)):
            return None
        values = {
            name: Value(**value | {"box": Box(*value["box"]), "crop": base64.b64decode(value["crop"])})
            for name, value in entry["values"].items()
        }
        return Sheet(page.file, page.number, values, checksum=page.checksum)

    def record(self, page: PageSource, sheet: Sheet) -> None:
        """A page that failed is left out, so that it is tried again."""
        if (key := _key(page)) and key not in self._done and not sheet.message:
            values = {name: vars(x) | {"crop": base64.b64encode(x.crop).decode()} for name, x in sheet.values.items()}
            self._append({"key": key, "values": values})

    def _append(self, entry: dict[str, Any]) -> None:
        """Earlier work is cut off only now, so that a command which reads no page costs none."""
        self._file.truncate(self._kept)
        for each in (entry,) if self._kept else (self._head, entry):
            self._kept += self._file.write(json.dumps(each).encode() + b"\n")
        self._file.flush()


@contextmanager
def open_journal(out: Path, settings: str, afresh: bool) -> Iterator[Journal]:
    """Held by one command at a time. It is deleted when the work inside has ended well, or if it holds nothing."""
    path, lock = journal_path(out), out.with_name(f".{out.name}.lock")
    try:
        with FileLock(lock, timeout=0):
            if out.exists():  # which may be private, and the journal holds the same marks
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


def _key(page: PageSource) -> str | None:
    if page.file is None or page.fault:
        return None
    try:
        facts = Path(page.file).stat()
    except OSError:
        return None
    return f"{os.path.realpath(page.file)} {facts.st_size} {facts.st_mtime_ns} {page.number}"
