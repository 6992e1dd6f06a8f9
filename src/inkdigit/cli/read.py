"""`inkdigit read`."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.saving import OverlaySaver, rereading
from inkdigit.cli.shared import (
    STANDARD_INPUT,
    ModelOption,
    find_some_pictures,
    print_table,
    progress_bar,
    tune_for_reading,
)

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
    seen: Annotated[bool, typer.Option("--seen", help="With --overlay, also save what the recogniser saw.")] = False,
    model: ModelOption = None,
    form: Annotated[
        Path | None, typer.Option(metavar="FORM.toml", help="Read each page as a copy of this form.")
    ] = None,
    tables: Annotated[bool, typer.Option("--tables", help="Find each table, and read it cell for cell.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a table: .xlsx, .csv or .jsonl.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Read only what a stopped command left out.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file that --out names.")] = False,
) -> None:
    """Read the numbers in photos, scans and drawings, the fields of a stack of forms, or whole tables."""
    tune_for_reading()
    sources = _sources(paths)
    reader = inkdigit.Reader(*model or ())
    if seen and not overlay:
        raise inkdigit.InkdigitError("--seen goes with --overlay DIR.")
    if out and output_format is not Format.text:
        raise inkdigit.InkdigitError("--format does not go with --out. The file's name decides its format.")
    reread = rereading(reader, form, pattern, tables) if seen else None
    save = OverlaySaver(overlay, sources, reread) if overlay else None
    if not (form or out or resume or overwrite):
        readings = reader.read_pages(*sources, pattern=pattern, tables=tables)
        raise typer.Exit(int(_print_readings(readings, paths, sources, output_format, save)))
    are_saved = []

    def on_page(sheet: "inkdigit.Sheet", _: int) -> None:
        are_saved.append(not save or bool(sheet.message) or save(sheet))
        advance()

    try:
        with _progress_bar(sources, is_alone=False) as advance:
            stack = inkdigit.read_stack(
                *sources, form=form, pattern=pattern, tables=tables, out=out, resume=resume, overwrite=overwrite,
                reader=reader, on_page=on_page,
            )  # fmt: skip
    except KeyboardInterrupt:
        print("Stopped. Go on with the same command and --resume." if out else "Stopped.", file=sys.stderr)
        raise typer.Exit(130) from None
    _print_stack(stack, output_format, out)
    raise typer.Exit(int(bool(stack.failed) or not all(are_saved)))


def _print_stack(stack: "inkdigit.Stack", output_format: Format, out: Path | None) -> None:
    if output_format is Format.jsonl:
        print(stack.to_bytes(".jsonl").decode(), end="")
    for sheet in stack.sheets:
        if sheet.message:
            print(f"Error: {sheet.name}: {sheet.message}", file=sys.stderr)
        elif not out and output_format is Format.text:
            values = (
                f"{name}={x.text}{f' [unsure: {x.reason}]' if x.reason else ''}" for name, x in sheet.values.items()
            )
            print(f"{sheet.name}:", *values)
    print(f"{stack.summary} Wrote {out}" if out else stack.summary, file=sys.stdout if out else sys.stderr)


def _print_readings(
    readings: Iterator["inkdigit.Reading"],
    paths: list[str],
    sources: list[Path | bytes],
    output_format: Format,
    save: OverlaySaver | None,
) -> bool:
    """Whether any failed."""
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
            has_failed |= bool(save and reading.status != "error" and not save(reading))
            advance()
    return has_failed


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
    from inkdigit.pictures.pages import pages_of

    return len(pages_of(source))


def _print_text(reading: "inkdigit.Reading", is_alone: bool) -> None:
    name = f"{reading.file}{f' page {reading.page}' if reading.page > 1 else ''}"
    doubts = ", ".join(f"{number.text} {number.reason}".strip() for number in reading.numbers if number.reason)
    note = {"unsure": f"[unsure: {doubts}]", "empty": "[no digits]"}.get(reading.status, "")
    if reading.status == "error":
        print(f"Error: {name}: {reading.message}", file=sys.stderr)
    elif reading.tables is not None:
        _print_tables(reading.tables, "" if is_alone and len(reading.tables) == 1 else name)
    elif is_alone:
        print(reading.text, end="\n" if reading.text else "", flush=True)
        print(note, end="\n" if note else "", file=sys.stderr)
    else:
        rows = f"\n{reading.text}".replace("\n", "\n  ") if "\n" in reading.text else f" {reading.text}".rstrip()
        print(f"{name}:{rows} {note}".rstrip(), flush=True)


def _print_tables(tables: "Sequence[inkdigit.Table]", name: str) -> None:
    if not tables:
        print(f"{name}: [no table was found]", flush=True)
    for number, table in enumerate(tables, 1):
        if name:
            print(f"{name}, table {number}:")
        first, *rest = ([*map(_cell_text, row)] for row in table.cells)
        print_table(first, rest)


def _cell_text(cell: "inkdigit.Value") -> str:
    return cell.text + "?" * (cell.status == "unsure") or ("[words]" if cell.crop else ".")


@contextmanager
def _progress_bar(sources: list[Path | bytes], is_alone: bool) -> Iterator[Callable[[], None]]:
    if is_alone or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.progress import TimeRemainingColumn

    done, total = count(1), sum(map(_pages, sources))
    with progress_bar(TimeRemainingColumn(), transient=True) as bar:
        bar.show(0, total)
        yield lambda: bar.show(next(done), total)
