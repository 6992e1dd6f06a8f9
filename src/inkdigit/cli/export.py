"""`inkdigit export`."""

from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import RunsArgument


def export(runs: RunsArgument, out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="A new file.")]) -> None:
    """Write a run, or an ensemble of runs, as one ONNX file."""
    gap = inkdigit.export(runs, out)
    print(f"Wrote {out} ({out.stat().st_size / 1000:,.0f} kB). On ONNX Runtime it is within {gap:.0e} of the run.")
