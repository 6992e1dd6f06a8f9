"""Folders of pictures: one for each class, with or without train/ and test/ above them."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np

from inkdigit.datasets.formats.picture_list import list_in, read_picture_list
from inkdigit.datasets.labelled import Labelled, PartName, Parts, Pictures, leaving_out, parts_named
from inkdigit.errors import InkdigitError
from inkdigit.pictures.discovery import find_pictures


def read_split_folders(root: Path) -> Parts:
    if not (splits := _splits(root)):
        return {"train": read_class_folders(root)}
    strays = [path for path in find_pictures(root) if root / path.relative_to(root).parts[0] not in splits]
    if strays and len(splits) == 1:  # it may be a class after all
        raise InkdigitError(f"{strays[0]} lies outside {next(iter(splits))}.")
    parts = Parts()
    for folder, name in splits.items():
        for key, part in _read_split(_unwrapped(folder), name).items():
            if parts.setdefault(key, part) is not part:
                raise InkdigitError(f"Both {parts[key].name} and {part.name} hold {key} images. Move one away.")
    return leaving_out(parts, strays)


def _splits(root: Path) -> dict[Path, PartName]:
    """Empty where the folders are classes, of which one may be called train."""
    names = sorted(folder.name for folder in subfolders(root))
    splits = {root / name: part for name, part in parts_named(names).items()}
    are_all_parts = len(set(splits.values())) == len(names)
    has_labels = any(subfolders(folder) or list_in(folder) for folder in splits)
    return splits if are_all_parts or has_labels or len(parts_named(names, whole=True)) > 1 else {}


def _read_split(folder: Path, name: PartName) -> Parts:
    return read_picture_list(table, name) if (table := list_in(folder)) else {name: read_class_folders(folder)}


def _unwrapped(folder: Path) -> Path:
    """Unpacking an archive often leaves trainingSet/trainingSet."""
    return inner if subfolders(folder) == [inner := folder / folder.name] else folder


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
