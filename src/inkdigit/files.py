"""Write files that appear whole or not at all, and read those that people type."""

import codecs
import io
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from inkdigit.errors import InkdigitError, explaining_os_errors

if TYPE_CHECKING:
    from PIL import Image

HOLD_SECONDS = 5


def write_whole(path: Path, content: bytes, make_folder: bool = False) -> None:
    with whole_file(path, make_folder) as file:
        file.write(content)


@contextmanager
def whole_file(path: Path, make_folder: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path` and rename, so that a crash or a full disk leaves the earlier file as it was."""
    partial = path.with_name(f".{path.name[:40]}.{os.getpid()}.partial")
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                with suppress(OSError):  # if there is an earlier file and it is private, so is this
                    shutil.copymode(path, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            retry_while_held(lambda: partial.replace(path))
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InkdigitError(f"Cannot write {path}: {error.strerror}.") from error


def retry_while_held(change: Callable[[], object]) -> None:
    """Windows refuses to rename or delete a file that is open, and virus scanners open each new one for a moment."""
    try:
        change()
    except PermissionError:
        import tenacity  # only now, since it takes longer to load than most files take to write

        tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PermissionError),
            wait=tenacity.wait_fixed(0.1),
            stop=tenacity.stop_after_delay(HOLD_SECONDS),
            reraise=True,
        )(change)


def read_text(path: Path, max_bytes: int) -> str:
    with explaining_os_errors():
        if path.stat().st_size > max_bytes:
            raise InkdigitError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        is_utf16 = path.read_bytes().startswith(codecs.BOM_UTF16_LE)  # what `>` writes in Windows PowerShell 5
        try:
            return path.read_text(encoding="utf-16" if is_utf16 else "utf-8-sig")
        except UnicodeDecodeError:
            raise InkdigitError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def read_toml(path: Path, max_bytes: int) -> dict[str, Any]:
    import tomllib  # reading without a form starts sooner without it

    try:
        return tomllib.loads(read_text(path, max_bytes))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put a text with a backslash in single quotes." if "Unescaped" in str(error) else ""
        raise InkdigitError(f"{path} is not valid TOML: {error}.{hint}") from None


def png_bytes(image: "Image.Image") -> bytes:
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=3)
    return content.getvalue()


def refuse_existing(path: Path) -> None:
    """Stop before any work is done if an output would replace something."""
    if path.exists():
        raise InkdigitError(f"{path} already exists. Choose another name, or delete it first.")
