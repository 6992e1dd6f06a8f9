"""A folder for each class of ordinary pictures."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np

from inkdigit.datasets.labelled import Labelled, Pictures
from inkdigit.errors import InkdigitError
from inkdigit.pictures.discovery import find_pictures


def read_class_folders(root: Path) -> Labelled:
    """Pictures in no folder at all have no labels, which is enough for predicting."""
    paths, folders = find_pictures(root), subfolders(root)
    names, known = [*map(str, paths)], set(paths)
    others = [x for x in root.rglob("[!.]*") if x not in known and x.is_file()]
    note = f"{len(others):,} files are no pictures and are left out, such as {others[0]}." if others else None
    part = Labelled(str(root), Pictures([*paths], names), None, names=names, note=note)
    if not folders:
        return part
    if loose := [path for path in paths if path.parent == root]:
        raise InkdigitError(f"{loose[0]} has no class: move it into one of the folders beside it.")
    labels = [path.relative_to(root).parts[0] for path in paths]
    if empty := {folder.name for folder in folders} - set(labels):
        raise InkdigitError(f"{root / min(empty)} is an empty class: it holds no pictures.")
    # macOS spells an accent in a folder's name as two characters.
    return replace(part, labels=np.array([unicodedata.normalize("NFC", label) for label in labels]))


def subfolders(root: Path) -> list[Path]:
    return [path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "__MACOSX"))]
