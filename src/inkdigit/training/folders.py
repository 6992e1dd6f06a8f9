"""Choose and claim the folder of a run, so that no run is overwritten and no two commands share one."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from inkdigit.errors import InkdigitError
from inkdigit.training.runs import RECORD, Run

RUNS = Path("runs")
LOCK = ".lock"


def new_folder(name: str) -> Path:
    """Create runs/NAME, or runs/NAME-2 and so on if that is taken."""
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = RUNS / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def latest_folder(name: str | None) -> Path:
    """The latest unfinished run under runs/, of that recipe if one is named."""
    pattern = re.compile(rf"{re.escape(name)}(-\d+)?" if name else ".*")
    records = [path for path in RUNS.glob(f"*/{RECORD}") if pattern.fullmatch(path.parent.name)]
    records = [path for path in records if Run.open(path.parent).record.status == "training"]
    if not records:
        raise InkdigitError(
            f"There is no unfinished {name + ' ' if name else ''}run to resume in {RUNS}. Name one with --out."
        )
    return max(records, key=lambda path: path.stat().st_mtime_ns).parent


def check_is_free(folder: Path) -> None:
    """Refuse a folder that holds a run or anyone's files."""
    if (folder / RECORD).exists():
        raise InkdigitError(f"{folder} already holds a run. Choose another --out, or continue it with --resume.")
    if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
        raise InkdigitError(f"{folder} already exists and is not an empty folder. Choose another --out.")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, which the system releases even if the process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InkdigitError(f"Another command is training in {folder}.") from None
    with lock:
        for partial in folder.glob(".*.partial"):
            partial.unlink()
        yield
