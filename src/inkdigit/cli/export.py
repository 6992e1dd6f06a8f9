"""`inkdigit export`."""

from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import print_note

SMALL_FOLDER = 2_000_000  # bytes


def export(
    runs: Annotated[
        list[Path] | None, typer.Argument(metavar="[RUN]...", help="A classifier's run, or several as an ensemble.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.onnx", help="A new file.")] = None,
    web: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder, for any static web host.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="RUN", help="With --web, a reader that you taught.")] = None,
) -> None:
    """Write runs as one ONNX file, or a web page that reads drawings with no server."""
    if web and not out:
        size = inkdigit.export_web(web, runs, model=model)
        print(f"Wrote {web} ({size / 1000:,.0f} kB). To try it, run this and open http://localhost:8000")
        print(f'python -m http.server --bind 127.0.0.1 --directory "{web}"')
        if size > SMALL_FOLDER:
            print_note("The folder is over 2 MB. A network with fewer weights would load sooner.")
    elif runs and out and not (web or model):
        gap = inkdigit.export(runs, out)
        print(f"Wrote {out} ({out.stat().st_size / 1000:,.0f} kB). On ONNX Runtime it is within {gap:.0e} of the run.")
    else:
        raise typer.BadParameter("give either RUN --out FILE.onnx, or --web DIR.")
