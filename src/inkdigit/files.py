"""Files that appear whole or not at all."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from PIL import Image


def write_whole(path: Path, content: bytes, make_folder: bool = False) -> None:
    """Write beside `path` and rename, so that a crash or a full disk leaves the earlier file as it was."""
    partial = path.with_name(f".{path.name[:40]}.{os.getpid()}.partial")
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InkdigitError(f"Cannot write {path}: {error.strerror}.") from error


def png_bytes(image: "Image.Image") -> bytes:
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=3)
    return content.getvalue()


def refuse_existing(path: Path) -> None:
    """Stop before any work is done if an output would replace something."""
    if path.exists():
        raise InkdigitError(f"{path} already exists. Choose another name, or delete it first.")
