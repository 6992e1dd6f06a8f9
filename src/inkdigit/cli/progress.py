"""The progress bars of the long commands. They go to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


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
