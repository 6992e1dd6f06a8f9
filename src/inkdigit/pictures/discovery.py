"""The pictures that a user's paths stand for, each once and in a stable order."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from inkdigit.errors import BundleError, InkdigitError, LimitError
from inkdigit.pictures.sources import SUFFIXES, count_pages

# What inkdigit itself writes about a picture, and so never takes for one.
OWN_SUFFIXES = OVERLAY_SUFFIX, SEEN_SUFFIX = ".overlay.png", ".seen.png"


def find_pictures(*paths: str | os.PathLike[str]) -> list[Path]:
    """Files as given, folders searched at any depth, and wildcards that the shell left alone.

    A path that cannot be opened is kept, so that reading it reports why.
    """
    if "" in paths:
        raise InkdigitError("A path is empty.")
    seen: set[str] = set()
    found: list[Path] = []
    for path in map(Path, paths):
        matches = [] if os.path.lexists(path) else _expanded(path)
        # Among several paths, an overlay was most likely swept in by the shell's *.png.
        is_named = not matches and (len(paths) == 1 or not path.name.endswith(OWN_SUFFIXES))
        for start in matches or [path]:
            found += _visit(start, seen, is_named)
    return found


def _expanded(pattern: Path) -> list[Path]:
    """The part of the path that exists is taken as it is, brackets and all."""
    root = next((parent for parent in pattern.parents if os.path.lexists(parent)), Path())
    wildcard = os.path.join(glob.escape(str(root)), pattern.relative_to(root) if root.parts else pattern)  # noqa: PTH118
    return sorted(map(Path, glob.glob(wildcard, recursive=True)), key=_order)  # noqa: PTH207


def _visit(path: Path, seen: set[str], is_named: bool) -> Iterator[Path]:
    is_ours_or_hidden = path.name.startswith((".", "__MACOSX")) or path.name.endswith(OWN_SUFFIXES)
    if (is_ours_or_hidden and not is_named) or (real := os.path.realpath(path)) in seen:
        return
    try:
        children = sorted(path.iterdir(), key=_order) if path.is_dir() else None
        is_wanted = children is not None or is_named or _is_picture(path)
    except OSError:
        children, is_wanted = None, True
    if not is_wanted:
        return
    seen.add(real)
    if children is None:
        yield path
    for child in children or ():
        yield from _visit(child, seen, is_named=False)


def _is_picture(path: Path) -> bool:
    if not path.is_file():
        return not path.exists() and path.suffix.lower() in SUFFIXES  # a broken link is reported; a pipe is not opened
    try:
        return path.suffix.lower() in SUFFIXES or count_pages(path) > 0
    except InkdigitError as error:
        return isinstance(error, BundleError | LimitError)  # it holds pages, so reading it must say why it cannot


def _order(path: Path) -> tuple[list[str | int], str]:
    """scan2 before scan10, on every system alike."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)
