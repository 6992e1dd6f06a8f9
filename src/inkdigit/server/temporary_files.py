"""Uploads as files, for the command line's own code that opens forms, lists and results tables by their paths."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from inkdigit.errors import InkdigitError


@contextmanager
def on_disk(files: Mapping[str, bytes]) -> Iterator[Callable[[str], Path]]:
    """Yield a function from an upload's name to its path. No name leads outside the temporary folder."""
    with tempfile.TemporaryDirectory(prefix="inkdigit-", ignore_cleanup_errors=True) as folder:
        paths: dict[str, Path] = {}

        def locate(name: str) -> Path:
            if name not in files:
                raise InkdigitError(f"{name} is missing. Choose it together with the form's other files.")
            if name not in paths:
                paths[name] = Path(folder, f"{len(paths)}.{'xlsx' if name.lower().endswith('.xlsx') else 'file'}")
                paths[name].write_bytes(files[name])
            return paths[name]

        try:
            yield locate
        except InkdigitError as error:
            message = str(error)
            for name, path in paths.items():
                message = message.replace(str(path), name)
            raise type(error)(message) from None
