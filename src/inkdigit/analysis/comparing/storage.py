"""A comparison's folder: one subfolder for each variant, and in it one run for each seed."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from inkdigit.files import retry_while_held, write_whole
from inkdigit.training import folders

RUNS = "runs"
MARKER, UNFINISHED = ".comparison", ".unfinished"

Files = dict[str, bytes]


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """A new or empty folder, or one that an earlier comparison made."""
    if not (out / MARKER).exists():
        folders.check_is_free(out)
    with folders.claimed(out):
        (out / MARKER).touch()
        yield
        shutil.rmtree(out / UNFINISHED, ignore_errors=True)


def variant_folders(out: Path, names: Iterable[str]) -> dict[str, Path]:
    """Names that are safe on every system, and differ even where case is ignored."""
    places, taken = {}, set[str]()
    for name in names:
        stem = re.sub(r"[^\w.=+-]+", "_", name).strip(".")[:60] or "_"
        while stem.casefold() in taken or re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem):
            stem = f"_{stem}"
        taken.add(stem.casefold())
        places[name] = out / RUNS / stem
    return places


def store(folder: Path, files: Files) -> None:
    """The run appears whole or not at all."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    for name, content in files.items():
        write_whole(partial / Path(name).name, content, make_folder=True)
    retry_while_held(lambda: partial.rename(folder))


def files_of(folder: Path) -> Files:
    """Without a report, whose figures would stay behind."""
    paths = [path for path in folder.iterdir() if path.is_file() and path.name[0] != "." and path.suffix != ".html"]
    return {path.name: path.read_bytes() for path in paths}
