"""Options and output that several commands have in common."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

import inkdigit

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `inkdigit train` wrote.")]
DeviceOption = Annotated[str, typer.Option(help="auto (a GPU if there is one), cpu, cuda, cuda:N or mps.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def find_some_pictures(paths: list[str]) -> list[Path]:
    if not (found := inkdigit.find_pictures(*paths)):
        raise inkdigit.InkdigitError(f"There are no pictures in {', '.join(paths)}.")
    return found


def mirrored_paths(names: Iterable[str], folder: Path) -> dict[str, Path]:
    """A place in `folder` for each file, below the folders that tell it from the others."""
    parts = {name: Path(os.path.abspath(name)).parts for name in names}  # noqa: PTH100
    shared = sum(
        1
        for _ in takewhile(lambda level: len(set(level)) == 1, zip(*(own[:-1] for own in parts.values()), strict=False))
    )
    return {name: folder.joinpath(*(part.strip(":\\/") for part in own[shared:])) for name, own in parts.items()}


def quoted(path: Path) -> str:
    """A path as it must be typed in this system's shell."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Right-aligned columns that are never wrapped or cut, so they survive a narrow terminal or a pipe."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
