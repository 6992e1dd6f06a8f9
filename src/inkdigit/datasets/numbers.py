"""A user's labelled numbers, for the reader to learn from: a list of pictures, or a results table that was checked."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from inkdigit.datasets.formats.picture_list import locate, read_entries
from inkdigit.datasets.mangling import is_shortened, mangling, may_have_lost_a_zero
from inkdigit.errors import InkdigitError
from inkdigit.pictures.decoding import Picture
from inkdigit.pictures.ink import Gray, shrunk
from inkdigit.pictures.pages import PageSource
from inkdigit.pictures.sources import load_page
from inkdigit.reading.reader import Reader
from inkdigit.reading.results import Box
from inkdigit.sheets.columns import AS_READ
from inkdigit.sheets.crops import around
from inkdigit.sheets.form import load_form
from inkdigit.sheets.form_reader import FormReader
from inkdigit.sheets.values import compact
from inkdigit.tables import Row, read_rows

LONGEST_SIDE = 1200  # pixels kept of each picture
CHECKED = "x ✓ ✔ √ 1 y yes ok true done checked ja wahr oui vrai sí si".split()  # noqa: SIM905
NOT_CHECKED = ("", "0", "-", "n", "no", "false", "nein", "falsch", "non", "faux")


@dataclass(frozen=True)
class LabelledNumber:
    """`before` is what the reader made of it."""

    pixels: Gray
    text: str
    before: str


def load_numbers(source: Path, reader: Reader) -> tuple[list[LabelledNumber], list[str]]:
    """The numbers, and notes on the rows that were left out."""
    table = source / "labels.csv" if source.is_dir() else source
    rows = list(read_rows(table))
    if (start := next((index for index, row in enumerate(rows) if "as read" in row.texts), None)) is None:
        return list(_listed(table, reader)), []
    reviewed = _Reviewed(table, rows[start].texts, rows[start + 1 :], reader)
    numbers = [number for row in rows[start + 1 :] for number in reviewed.numbers(row)]
    return numbers, [
        f"{table}: {len(places):,} left out {why}, the first in row {places[0]:,}."
        for why, places in reviewed.left_out.items()
    ]


def _listed(table: Path, reader: Reader) -> Iterator[LabelledNumber]:
    for entry in read_entries(table):
        pixels = _small(_load(entry.path, 1, entry.place).pixels)
        reading = reader.read(pixels)
        is_typed_text = table.suffix.lower() == ".xlsx" and isinstance(entry.cell, str)
        _refuse_mangled(
            entry.place, entry.cell, entry.text, reading.text if reading.status == "ok" else None, is_typed_text
        )
        yield LabelledNumber(pixels, entry.text, reading.text)


class _Reviewed:
    """The values that a person has corrected, and those in rows marked as checked."""

    def __init__(self, table: Path, headings: list[str], rows: list[Row], reader: Reader) -> None:
        self._table, self._headings, self._reader = table, headings, reader
        self._form_reader = cache(lambda path: FormReader(load_form(path), reader, self._stack(rows)))
        self._page = lru_cache(1)(lambda path, page: _load(path, page, str(table)))
        self._cutouts = lru_cache(1)(lambda form, path, page: form.cutouts(self._page(path, page).pixels))
        # Its paths count from where `read` was run.
        self._folders = (table.parent, Path(), *table.absolute().parents)
        self.left_out: dict[str, list[int]] = {}

    def numbers(self, row: Row) -> Iterator[LabelledNumber]:
        place = f"{self._table}, row {row.number:,}"
        cells = dict(zip(self._headings, row.cells, strict=False))
        texts = dict(zip(self._headings, row.texts, strict=False))
        if not (originals := AS_READ.findall(texts.get("as read", ""))):
            return  # an empty or failed page
        form = self._form_reader(locate(texts["form"], self._folders, place)) if texts.get("form") else None
        names = [field.name for field in form.form.fields] if form else ["value"]
        needed = {"file", "page", "checked", *names, *([] if form else ["box"])}
        if needed - set(self._headings) or len(names) != len(originals) or not texts["page"].isdigit():
            raise InkdigitError(f"{place} lacks some of what `inkdigit read` wrote: {', '.join(sorted(needed))}.")
        if (mark := texts.get("checked", "").lower()) not in (*CHECKED, *NOT_CHECKED):
            raise InkdigitError(
                f"{place}: it is unclear whether {mark[:20]!r} means checked. Put x, or leave it empty."
            )
        for index, (name, original) in enumerate(zip(names, originals, strict=True)):
            text, is_checked = texts.get(name, ""), mark in CHECKED
            is_typed_text = self._table.suffix.lower() == ".xlsx" and isinstance(cells.get(name), str)
            if not text:
                continue
            if not is_checked and (text.replace(",", ".") == original.replace(",", ".")):
                self._leave_out(row, "as neither corrected nor checked")
                continue
            _refuse_mangled(f"{place}, {name}", cells[name], text, original, is_typed_text)
            if not is_typed_text and may_have_lost_a_zero(text, original):
                self._leave_out(row, "as corrections that may have lost a leading zero")
            elif (pixels := self._pixels(texts, place, form, index)) is None:
                self._leave_out(row, "as values in a blank field")
            else:
                before = self._reader.read(pixels).text
                # A form gives a quantity in its shortest spelling, but the reader must learn what was written.
                yield LabelledNumber(
                    pixels, before if text == original and is_shortened(text, before) else text, before
                )

    def _stack(self, rows: list[Row]) -> list[PageSource]:
        pages = []
        for texts in (dict(zip(self._headings, row.texts, strict=False)) for row in rows):
            with suppress(InkdigitError, KeyError, ValueError):  # a row that is learned from reports its own faults
                pages.append(PageSource(locate(texts["file"], self._folders, ""), int(texts["page"]) - 1))
        return pages

    def _pixels(self, texts: dict[str, str], place: str, form: FormReader | None, index: int) -> Gray | None:
        path, page = locate(texts["file"], self._folders, place), int(texts["page"])
        try:
            if form:
                ink = form.writing(index, self._cutouts(form, path, page)[index]).ink
                return None if ink is None else compact(ink)[0]
            picture, box = self._page(path, page), Box(*map(int, texts["box"].split()))
            pixels = around(picture.pixels, box, picture.pixels.shape[1] / picture.width)
            return _small(pixels) if pixels.size else None
        except (ValueError, TypeError):
            raise InkdigitError(f"{place}: the box must be four whole numbers.") from None

    def _leave_out(self, row: Row, why: str) -> None:
        self.left_out.setdefault(why, []).append(row.number)


def _refuse_mangled(place: str, cell: object, text: str, original: str | None, is_typed_text: bool) -> None:
    if fault := mangling(cell, text, original, is_typed_text):
        raise InkdigitError(f"{place}: {fault}. Type it again in a cell formatted as text.")


def _load(path: Path, page: int, place: str) -> Picture:
    try:
        return load_page(path, page - 1)
    except InkdigitError as error:
        raise InkdigitError(f"{place}: {path}: {error}") from None


def _small(pixels: Gray) -> Gray:
    return np.array(shrunk(pixels, LONGEST_SIDE / max(pixels.shape)))  # a copy, so that the page can be freed
