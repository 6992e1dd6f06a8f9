"""The `inkdigit` command. Each file holds one command, and loads heavy libraries only when that command runs."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from inkdigit.cli import compare, data, evaluate, export, predict, read, recipes, report, serve, train
from inkdigit.errors import InkdigitError, describe_os_error, naming_missing_extra
from inkdigit.version import __version__

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    read.read,
    train.train,
    evaluate.evaluate,
    predict.predict,
    compare.compare,
    report.report,
    export.export,
    serve.serve,
    recipes.recipes,
    data.data,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Read handwritten numbers, and train the networks that do it."""
    if version or not context.invoked_subcommand:
        print(f"inkdigit {__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    # PyTorch's import makes many objects that all stay. Searching them for garbage would slow both start and exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Redirected output on Windows would otherwise use a code page that lacks most file names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with naming_missing_extra():
            sys.exit(app(prog_name="inkdigit", standalone_mode=False, windows_expand_args=False))
    except typer.TyperException as error:
        _fail(error.format_message().replace("Value error, ", ""), error.exit_code)
    except InkdigitError as error:
        _fail(str(error))
    except OSError as error:
        _fail(describe_os_error(error))


def _fail(message: str, status: int = 1) -> None:
    print(f"Error: {' '.join(message.splitlines())}", file=sys.stderr)
    sys.exit(status)
