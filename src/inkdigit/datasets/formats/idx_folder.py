"""A set kept as IDX files, under any of the names that downloading and unzipping leave."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from inkdigit.datasets.formats.arrays import labelled
from inkdigit.datasets.formats.emnist import as_named
from inkdigit.datasets.formats.idx import File, read_idx
from inkdigit.datasets.labelled import PART_WORDS, PartName, Parts, parts_named
from inkdigit.errors import InkdigitError

NAME = re.compile(r"(?!\.)(?P<stem>.*?)[-_.]?(?P<kind>images|labels)[-_.]idx\d.*", re.IGNORECASE)
PART_SUFFIX = re.compile(f"[-_.]?({'|'.join(PART_WORDS)})$")


def set_of(file: File) -> str | None:
    """What an IDX file's name has before train or test, such as emnist-letters. None for other files."""
    found = NAME.fullmatch(file.name)
    return found and PART_SUFFIX.sub("", found["stem"].lower())


def read_idx_files(files: Iterable[File], name: str) -> Parts:
    """The images and labels of one set. Where a file is there both zipped and not, the shorter name is read."""
    found: dict[tuple[PartName, str], File] = {}
    files = sorted(files, key=lambda file: (len(file.name), file.name))
    if len(sets := sorted({set_of(file) or "mnist" for file in files})) > 1:
        raise InkdigitError(f"{name} holds several sets ({', '.join(sets)}). Name the images file of one.")
    matches = [(file, match) for file in files if (match := NAME.fullmatch(file.name))]
    named = parts_named(match["stem"] for _, match in matches)
    for file, match in matches:
        first = found.setdefault((named.get(match["stem"], "train"), match["kind"].lower()), file)
        if Path(str(first)).parts[:-1] != Path(str(file)).parts[:-1] and first.name == file.name:
            raise InkdigitError(f"{name} holds both {first} and {file}. Name the folder of one.")
    parts: Parts = {}
    for part, _ in found:
        images, labels = found.get((part, "images")), found.get((part, "labels"))
        if not images:
            raise InkdigitError(f"{labels} has no images file beside it.")
        if part not in parts:
            given = read_idx(labels) if labels else None
            given = given[:, 0] if given is not None and given.ndim == 2 else given  # QMNIST has further columns
            parts[part] = as_named(labelled(str(images), read_idx(images), given), images.name)
    return parts


def read_idx_archive(path: Path, wanted: str | None = None) -> Parts:
    """The IDX files in a .zip: all of them, or those of the `wanted` set."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = (zipfile.Path(archive, member) for member in archive.namelist())
            if files := [x for x in members if x.is_file() and set_of(x) is not None and wanted in (None, set_of(x))]:
                return read_idx_files(files, wanted or str(path))
    except zipfile.BadZipFile:
        raise InkdigitError(f"{path} is cut short or damaged.") from None
    raise InkdigitError(f"{path} holds no IDX files. Unzip it, and name what was inside.")
