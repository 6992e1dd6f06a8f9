"""`inkdigit report`."""

from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import print_note


def report(run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `inkdigit train` wrote.")]) -> None:
    """Write report.html into a run's folder, with its figures and tables."""
    print(f"Wrote {inkdigit.report(run, on_note=print_note)}")
