"""Options and output that several commands have in common."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import inkdigit

STANDARD_INPUT = "-"

RunsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="RUN...", help="A folder that `inkdigit train` wrote, or several as an ensemble."),
]
DataOption = Annotated[
    str | None, typer.Option(metavar="D", help="A name such as fashion-mnist, a folder, IDX, .npz, .csv or .parquet.")
]
DeviceOption = Annotated[str, typer.Option(help="auto (an NVIDIA GPU if there is one), cpu, cuda, cuda:N or mps.")]
SettingsOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in activation=tanh.")
]
NetworkOption = Annotated[
    str | None, typer.Option(metavar="FILE.py:Name", help="Your own PyTorch module, in place of the recipe's layers.")
]
ModelOption = Annotated[list[Path] | None, typer.Option(metavar="RUN", help="A reader or finder that you trained.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


def find_some_pictures(paths: list[str]) -> list[Path]:
    if not (found := inkdigit.find_pictures(*paths)):
        raise inkdigit.InkdigitError(f"There are no pictures in {', '.join(paths)}.")
    return found


def tune_for_reading() -> None:
    """Pages are already spread over the cores. These settings are process-wide, so the library leaves them alone."""
    warnings.filterwarnings("ignore", module="PIL")  # a fault that matters becomes an error result
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # A thread back from OpenCV or ONNX Runtime would otherwise wait up to 5 ms for the GIL, many times a page.
    sys.setswitchinterval(0.0002)


def print_note(note: str) -> None:
    print(f"Note: {note}", file=sys.stderr)


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Right-aligned columns that are never wrapped or cut, so they survive a narrow terminal or a pipe."""
    from rich.cells import cell_len  # a Chinese character takes two columns

    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(" " * (width - cell_len(cell)) + cell for cell, width in zip(row, widths, strict=True)).rstrip()
        )


class Bar:
    def __init__(self, progress: "Progress") -> None:
        self._progress, self._task = progress, progress.add_task("")

    def show(self, done: int, total: int, **fields: Any) -> None:
        self._progress.update(self._task, completed=done, total=total, **fields)
        self._progress.start()  # only now, so that a refusal prints its one line alone


@contextmanager
def progress_bar(*more: "ProgressColumn", transient: bool = False) -> Iterator[Bar]:
    """A bar and a count, then `more` columns. What is printed to the terminal meanwhile appears above it."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    progress = Progress(
        BarColumn(24), MofNCompleteColumn(), *more, console=Console(stderr=True, soft_wrap=True),
        refresh_per_second=4, transient=transient, redirect_stdout=sys.stdout.isatty(),
    )  # fmt: skip
    try:
        yield Bar(progress)
    finally:
        if progress.live.is_started:
            progress.stop()
