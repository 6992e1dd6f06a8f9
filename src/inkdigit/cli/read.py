"""`inkdigit read`."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import find_some_pictures, mirrored_paths
from inkdigit.files import png_bytes, write_whole

STANDARD_INPUT = "-"
MAX_INPUT_BYTES = 500_000_000


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"


def read(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Pictures, PDFs, folders, or - for standard input.")
    ],
    output_format: Annotated[Format, typer.Option("--format", help="jsonl adds boxes and confidence.")] = Format.text,
    pattern: Annotated[str | None, typer.Option(help=r"What each number looks like, such as '\d{8}'.")] = None,
    overlay: Annotated[Path | None, typer.Option(metavar="DIR", help="Save copies with the readings drawn on.")] = None,
    model: Annotated[
        list[Path] | None, typer.Option(metavar="RUN", help="A reader or finder that you trained.")
    ] = None,
) -> None:
    """Read the numbers in photos, scans and drawings."""
    warnings.filterwarnings("ignore", module="PIL")  # a fault that matters becomes an error result
    _tune_process()
    sources = _sources(paths)
    readings = inkdigit.Reader(*model or ()).read_pages(*sources, pattern=pattern)
    save_overlay = _overlay_saver(overlay, sources) if overlay else None
    # Like grep, name the file only where there could be several.
    is_alone = len(paths) == 1 and (paths[0] == STANDARD_INPUT or Path(paths[0]).is_file()) and _pages(sources[0]) == 1
    has_failed = False
    with _progress_bar(sources, is_alone) as advance:
        for reading in readings:
            reading = replace(reading, file=reading.file or STANDARD_INPUT)
            has_failed |= reading.status == "error"
            if output_format is Format.jsonl:
                print(json.dumps(reading.to_dict()), flush=True)
            else:
                _print_text(reading, is_alone)
            if save_overlay and reading.status != "error":
                try:
                    save_overlay(reading)
                except inkdigit.InkdigitError as error:
                    has_failed = True
                    print(f"Error: {error}", file=sys.stderr)
            advance()
    raise typer.Exit(int(has_failed))


def _tune_process() -> None:
    """Pages are already spread over the cores. These settings are process-wide, so the library leaves them alone."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # A thread back from OpenCV or ONNX Runtime would otherwise wait up to 5 ms for the GIL, many times a page.
    sys.setswitchinterval(0.0002)


def _sources(paths: list[str]) -> list[Path | bytes]:
    if STANDARD_INPUT not in paths:
        return [*find_some_pictures(paths)]
    if paths.count(STANDARD_INPUT) > 1 or not sys.stdin:
        raise inkdigit.InkdigitError("Standard input must be open, and can be read only once.")
    if len(content := sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)) > MAX_INPUT_BYTES:
        raise inkdigit.InkdigitError(f"Standard input is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
    place = paths.index(STANDARD_INPUT)
    return [*inkdigit.find_pictures(*paths[:place]), content, *inkdigit.find_pictures(*paths[place + 1 :])]


def _pages(source: Path | bytes) -> int:
    from inkdigit.pictures.sources import count_pages

    try:
        return count_pages(source)
    except inkdigit.InkdigitError:
        return 1


def _print_text(reading: "inkdigit.Reading", is_alone: bool) -> None:
    name = f"{reading.file}{f' page {reading.page}' if reading.page > 1 else ''}"
    doubts = ", ".join(f"{number.text} {number.reason}".strip() for number in reading.numbers if number.reason)
    note = {"unsure": f"[unsure: {doubts}]", "empty": "[no digits]"}.get(reading.status, "")
    if reading.status == "error":
        print(f"Error: {name}: {reading.message}", file=sys.stderr)
    elif is_alone:
        print(reading.text, end="\n" if reading.text else "", flush=True)
        print(note, end="\n" if note else "", file=sys.stderr)
    else:
        rows = f"\n{reading.text}".replace("\n", "\n  ") if "\n" in reading.text else f" {reading.text}".rstrip()
        print(f"{name}:{rows} {note}".rstrip(), flush=True)


def _overlay_saver(folder: Path, sources: list[Path | bytes]) -> Callable[["inkdigit.Reading"], None]:
    from inkdigit.pictures.discovery import OVERLAY_SUFFIX

    folder.mkdir(parents=True, exist_ok=True)
    by_name = {STANDARD_INPUT if isinstance(source, bytes) else str(source): source for source in sources}
    places = mirrored_paths(by_name.keys() - {STANDARD_INPUT}, folder) | {STANDARD_INPUT: folder / "stdin"}

    def save(reading: "inkdigit.Reading") -> None:
        name, page = reading.file or STANDARD_INPUT, f".page{reading.page}" if reading.page > 1 else ""
        path = places[name].with_name(f"{places[name].name}{page}{OVERLAY_SUFFIX}")
        write_whole(path, png_bytes(inkdigit.draw_overlay(by_name[name], reading)), make_folder=True)

    return save


@contextmanager
def _progress_bar(sources: list[Path | bytes], is_alone: bool) -> Iterator[Callable[[], None]]:
    if is_alone or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=sum(map(_pages, sources)))
        yield lambda: bar.advance(task)
