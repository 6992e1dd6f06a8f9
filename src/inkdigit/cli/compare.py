"""`inkdigit compare`."""

import json
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import inkdigit
from inkdigit.cli.shared import (
    DataOption,
    DeviceOption,
    JsonOption,
    NetworkOption,
    SettingsOption,
    print_note,
    print_table,
    progress_bar,
)
from inkdigit.machine import quoted

if TYPE_CHECKING:
    from inkdigit.analysis.comparing.workers import ComparisonProgress


def compare(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="RECIPE...", help="Recipes, a study, finished runs, or networks as FILE.py:Name."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or this comparison's own to go on.")],
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=A,B,C", help="A variant for each value.")] = None,
    settings: SettingsOption = None,
    network: NetworkOption = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Runs of each variant. [default: 3]")] = None,
    data: DataOption = None,
    device: DeviceOption = "auto",
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train on a Dask cluster.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Train variants on the same seeds, say which differences exceed the noise, and write a report."""
    from inkdigit.recipes.settings import parse_settings, parse_variations

    changes, variations = parse_settings(settings or []), parse_variations(vary or [])
    try:
        with _progress_bar() as show:
            result = inkdigit.compare(
                *sources, out=out, vary=variations, settings=changes, network=network, seeds=seeds, data=data,
                device=device, cluster=cluster, on_progress=show, on_note=print_note,
            )  # fmt: skip
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from the runs that are finished.", file=sys.stderr)
        raise typer.Exit(130) from None
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    print(result.title)
    _print_part(result.table(), result.method)
    if result.grid:
        _print_part(result.grid.table(), result.grid.method)
    print("", textwrap.fill(result.finding, 100, break_on_hyphens=False), sep="\n")
    print(f"\nReport: {out / 'report.html'}\nCurves: {quoted('tensorboard', '--logdir', out)}")


def _print_part(table: list[tuple[str, ...]], method: str) -> None:
    print()
    print_table(table[0], table[1:])
    print("", textwrap.fill(method, 100), sep="\n")


@contextmanager
def _progress_bar() -> Iterator[Callable[["ComparisonProgress"], None]]:
    from rich.progress import Task, TextColumn
    from rich.text import Text

    class TimeLeft(TextColumn):
        def render(self, task: Task) -> Text:
            return Text("" if task.finished else _time_left(task.fields["end"] - time.monotonic()))

    def show(progress: "ComparisonProgress") -> None:
        if sys.stderr.isatty():
            bar.show(progress.done, progress.runs, end=time.monotonic() + progress.seconds_left)
        elif progress.done < progress.runs:
            print(f"{progress.done} of {progress.runs} runs; {_time_left(progress.seconds_left)}", file=sys.stderr)

    with progress_bar(TextColumn("runs"), TimeLeft("")) as bar:
        yield show


def _time_left(seconds: float) -> str:
    return f"about {seconds / 60:.0f} min left" if seconds > 100 else f"about {max(round(seconds / 5), 1) * 5} s left"
