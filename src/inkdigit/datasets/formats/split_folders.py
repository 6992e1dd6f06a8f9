"""A folder of pictures, with or without train/ and test/ in it. Each of those has class folders or a list."""

from pathlib import Path

from inkdigit.datasets.formats.class_folders import read_class_folders, subfolders
from inkdigit.datasets.formats.picture_list import list_in, read_picture_list
from inkdigit.datasets.labelled import PartName, Parts, leaving_out, parts_named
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
