"""Pictures that a command saves about its inputs, in the same subfolders as those."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import inkdigit
from inkdigit.cli.shared import STANDARD_INPUT
from inkdigit.files import png_bytes, write_whole

if TYPE_CHECKING:
    from inkdigit.pictures.ink import Floats
    from inkdigit.pictures.pages import PageSource

Crops = list[tuple["Floats", str]]
Reread = Callable[["PageSource"], Crops]


class OverlaySaver:
    """With a way to `reread` a page, it also saves what the recogniser saw. Calling it says whether that went well."""

    def __init__(self, folder: Path, sources: list[Path | bytes], reread: Reread | None) -> None:
        from inkdigit.pictures.pages import pages_of

        folder.mkdir(parents=True, exist_ok=True)
        self._sources = {STANDARD_INPUT if isinstance(source, bytes) else str(source): source for source in sources}
        self._places = _mirrored(self._sources.keys() - {STANDARD_INPUT}, folder) | {STANDARD_INPUT: folder / "stdin"}
        self._reread, self._pages = reread, lru_cache(1)(lambda name: pages_of(self._sources[name]))

    def __call__(self, reading: "inkdigit.Reading | inkdigit.Sheet") -> bool:
        from inkdigit.pictures.discovery import OVERLAY_SUFFIX, SEEN_SUFFIX
        from inkdigit.pictures.pages import confined_to_page
        from inkdigit.reading.overlay import draw_crops, draw_on

        name, page = reading.file or STANDARD_INPUT, f".page{reading.page}" if reading.page > 1 else ""
        try:
            with confined_to_page():
                source = self._pages(name)[reading.page - 1]
                images = {OVERLAY_SUFFIX: draw_on(source.load(), reading)}
                if self._reread:
                    images[SEEN_SUFFIX] = draw_crops(self._reread(source))
                for suffix, image in images.items():
                    write_whole(Path(f"{self._places[name]}{page}{suffix}"), png_bytes(image), make_folder=True)
        except inkdigit.InkdigitError as error:
            print(f"Error: {error}", file=sys.stderr)
            return False
        return True


def rereading(reader: "inkdigit.Reader", form: Path | None, pattern: str | None, tables: bool) -> Reread:
    from inkdigit.forms.description import load_form
    from inkdigit.spreadsheets.page_reader import PageReader

    seen: Crops = []
    read = PageReader(reader.pipeline.watched(seen), load_form(form) if form else None, pattern, tables)

    def reread(page: "PageSource") -> Crops:
        seen.clear()
        read(page)
        return seen

    return reread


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
