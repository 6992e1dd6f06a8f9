"""The one exception that inkdigit raises for something a user can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from traceback import walk_tb

EXTRAS = {
    "train": "jinja2 loky matplotlib onnx onnxscript polars pooch psutil pydantic requests safetensors scipy "
    "tensorboard tomlkit torch",
    "serve": "anyio fastapi psutil pydantic python_multipart segno starlette tomlkit uvicorn",
    "web": "onnx",
    "cluster": "dask distributed",
}


class InkdigitError(Exception):
    """Bad input or a failed operation. The message is one line that names the cause."""


class LimitError(InkdigitError):
    """Input past a stated limit."""


class BundleError(InkdigitError):
    """A file that holds several documents, which must be taken apart before they can be read."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice nearest to a mistyped word, or all of them if none is near."""
    choices = list(choices)
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from {', '.join(choices)}."


def describe_os_error(error: OSError) -> str:
    """The file and the system's reason, without Python's error number."""
    reason = error.strerror or str(error)
    return f"{error.filename}: {reason}" if error.filename else reason


@contextmanager
def explaining_os_errors(lead: str = "Cannot read") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InkdigitError(f"{lead} {describe_os_error(error)}.") from error


@contextmanager
def naming_missing_extra(wanted: str | None = None) -> Iterator[None]:
    """Turn the failed import of an optional library into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if not (extras := [extra for extra, libraries in EXTRAS.items() if library in libraries.split()]):
            raise
        importers = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
        is_for_server = any(name.startswith("inkdigit.server.") for name in importers)
        wanted = "serve" if is_for_server else wanted
        extra = wanted if wanted in extras else extras[0]
        raise InkdigitError(f'This needs {library}. In the inkdigit folder, run: pip install ".[{extra}]"') from None
