"""Tell which form a user's data has, and read it."""

import os
from collections.abc import Iterable
from pathlib import Path

from inkdigit.datasets import mnist
from inkdigit.datasets.formats.arrays import Arrays, read_arrays, read_npz
from inkdigit.datasets.formats.idx_folder import read_idx_archive, read_idx_files, set_of
from inkdigit.datasets.formats.picture_folders import read_split_folders
from inkdigit.datasets.formats.picture_list import list_in, read_picture_list
from inkdigit.datasets.formats.pixel_csv import holds_pixels, read_pixel_csv
from inkdigit.datasets.labelled import Parts
from inkdigit.datasets.loading import DOWNLOADED
from inkdigit.errors import InkdigitError, explaining_os_errors, suggest

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def open_parts(data: str | os.PathLike[str] | Arrays) -> Parts:
    """A name always means the public set, even beside a folder of that name."""
    if not isinstance(data, str | os.PathLike):
        return read_arrays(data)
    with explaining_os_errors():
        if data == mnist.NAME:
            return {key: part.named(mnist.CLASSES) for key, part in _read_folder(mnist.FOLDER).items()}
        if data in DOWNLOADED:
            from inkdigit.datasets.downloads import read_download

            return read_download(str(data))
        if not (data and Path(data).exists()):
            names = [mnist.NAME, *DOWNLOADED]
            hint = "" if Path(data).suffix or len(Path(data).parts) > 1 else f" {suggest(str(data), names)}"
            raise InkdigitError(f"There is no data at {os.fspath(data)!r}.{hint}")
        return _read_folder(Path(data)) if Path(data).is_dir() else _read_file(Path(data))


def _read_file(path: Path) -> Parts:
    suffix = path.suffix.lower()
    if (name := set_of(path)) is not None:
        return read_idx_files([file for file in path.parent.iterdir() if set_of(file) == name], str(path))
    if suffix == ".npz":
        return read_npz(path)
    if suffix == ".zip":
        return read_idx_archive(path)
    if suffix == ".parquet":
        return _read_parquet([path])
    if suffix in TABLE_SUFFIXES and holds_pixels(path):
        return read_pixel_csv(path)
    if suffix in (*TABLE_SUFFIXES, ".xlsx"):
        return read_picture_list(path)
    raise InkdigitError(f"{path} is not data: expected a folder, IDX files, .npz, .csv, .parquet or .xlsx.")


def _read_folder(folder: Path) -> Parts:
    if (listing := folder / "labels.csv").is_file():
        return _read_file(listing)
    if files := [file for file in _near_top(folder, "*[iI][dD][xX]*") if set_of(file) is not None]:
        return read_idx_files(files, str(folder))
    if files := _near_top(folder, "*.parquet"):
        return _read_parquet(files)
    if table := list_in(folder):
        return read_picture_list(table)
    if (tables := sorted(folder.glob("*.csv")) + sorted(folder.glob("*.npz"))) and not any(folder.glob("*/*")):
        raise InkdigitError(f"{folder} holds {', '.join(path.name for path in tables[:4])}. Name one of them.")
    return read_split_folders(folder)


def _near_top(folder: Path, pattern: str) -> list[Path]:
    """Down to torchvision's MNIST/raw."""
    found = (file for depth in range(3) for file in folder.glob("*/" * depth + pattern))
    return [file for file in found if file.is_file() and not file.name.startswith(".")]


def _read_parquet(files: Iterable[Path]) -> Parts:
    from inkdigit.datasets.formats.parquet import read_parquet  # polars takes a fifth of a second

    return read_parquet(files)
