"""Choose, lock, create and reopen a run's folder, so that no run is overwritten and no two commands share one."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from inkdigit.errors import InkdigitError
from inkdigit.files import write_whole
from inkdigit.recipes.library import resolved_text
from inkdigit.training.runs import RECIPE, RECORD, Run
from inkdigit.training.warm_start import start_name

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


def create(run: Run) -> Run:
    check_is_free(run.path)  # again, now that no other command can get in between
    write_whole(run.path / RECIPE, resolved_text(run.recipe).encode())
    run.record.save(run.path)
    return run


def reopen(wanted: Run) -> Run:
    """The stored run, provided that it is the one that this command describes. It may go on on another device."""
    stored = Run.open(wanted.path)
    if stored.record.data == wanted.record.data and stored.record.data_digest != wanted.record.data_digest:
        raise InkdigitError(f"Cannot resume {stored.path}: its data, {stored.record.data}, has changed.")
    was, now = _identity(stored), _identity(wanted)
    if differing := [key for key in was | now if was.get(key) != now.get(key)]:
        differences = (
            "other layers" if key == "layers" else f"{key} {was.get(key, 'unset')}, not {now.get(key, 'unset')}"
            for key in differing
        )
        raise InkdigitError(f"Cannot resume {stored.path}: it was started with {'; '.join(differences)}.")
    if stored.record.status == "training" and stored.record.device != wanted.record.device:
        stored = replace(stored, record=stored.record.model_copy(update={"device": wanted.record.device}))
        stored.record.save(stored.path)
    return stored


def _identity(run: Run) -> dict[str, object]:
    start = start_name(run.record.started_from)  # older runs hold it as it was typed
    layers = {"layers": run.record.network_digest} if run.record.network else {}
    return run.recipe.resolved() | layers | run.record.model_dump(include={"seed", "data"}) | {"started_from": start}
