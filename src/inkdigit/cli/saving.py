"""Pictures that a command saves about its inputs, in the same subfolders as those."""

import os
from collections.abc import Callable, Iterable
from itertools import takewhile
from pathlib import Path

import inkdigit
from inkdigit.cli.shared import STANDARD_INPUT
from inkdigit.files import png_bytes, write_whole


def overlay_saver(folder: Path, sources: list[Path | bytes]) -> Callable[["inkdigit.Reading"], None]:
    from inkdigit.pictures.discovery import OVERLAY_SUFFIX

    folder.mkdir(parents=True, exist_ok=True)
    by_name = {STANDARD_INPUT if isinstance(source, bytes) else str(source): source for source in sources}
    places = _mirrored(by_name.keys() - {STANDARD_INPUT}, folder) | {STANDARD_INPUT: folder / "stdin"}

    def save(reading: "inkdigit.Reading") -> None:
        name, page = reading.file or STANDARD_INPUT, f".page{reading.page}" if reading.page > 1 else ""
        content = png_bytes(inkdigit.draw_overlay(by_name[name], reading))
        write_whole(Path(f"{places[name]}{page}{OVERLAY_SUFFIX}"), content, make_folder=True)

    return save


def save_seen_images(predictions: list["inkdigit.Prediction"], folder: Path) -> None:
    from PIL import Image

    from inkdigit.pictures.discovery import SEEN_SUFFIX

    places = _mirrored([prediction.name for prediction in predictions], folder)
    for prediction in predictions:
        if prediction.image is not None:
            content = png_bytes(Image.fromarray(prediction.image))
            write_whole(Path(f"{places[prediction.name]}{SEEN_SUFFIX}"), content, make_folder=True)


def _mirrored(names: Iterable[str], folder: Path) -> dict[str, Path]:
    """A place in `folder` for each file, below the folders that tell it from the others."""
    parts = {name: Path(os.path.abspath(name)).parts for name in names}  # noqa: PTH100
    levels = zip(*(own[:-1] for own in parts.values()), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return {name: folder.joinpath(*(part.strip(":\\/") for part in own[shared:])) for name, own in parts.items()}
