"""The numbers that a person has corrected or checked in a results table, cut from their pages again."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from inkdigit.datasets.formats.picture_list import locate
from inkdigit.datasets.mangling import is_shortened, may_have_lost_a_zero, refuse_mangled
from inkdigit.datasets.number_crops import NumberCrop, load_picture
from inkdigit.errors import InkdigitError
from inkdigit.forms.description import load_form
from inkdigit.forms.form_reader import FormReader
from inkdigit.pictures.sources import checksum_of
from inkdigit.reader import Reader
from inkdigit.reading.page import read_page
from inkdigit.reading.regions import Region, apply, bounds, corners_of, inverse
from inkdigit.reading.results import Box
from inkdigit.reading.rules import QUANTITY, Rule, digits_of, shortest
from inkdigit.rows import Row
from inkdigit.spreadsheets.result_columns import AS_READ, CHECKSUM, layout_checksum
from inkdigit.spreadsheets.results_table import NOT_CHECKED

CHECKED = "x ✓ ✔ √ 1 y yes ok true done checked ja wahr oui vrai sí si".split()  # noqa: SIM905
NO_LONGER_SHOWN = "as values that their picture no longer shows"
LeftOut = defaultdict[str, list[int]]  # for each reason, the rows


@dataclass(frozen=True)
class _Cell:
    """A value of a results table, and where it stands: in a `box`, or in the field of that `index` of a `form`."""

    name: str
    text: str
    original: str
    box: Box | None = None
    form: FormReader | None = None
    index: int = 0

    def matches(self, seen: str) -> bool:
        """Whether a new reading shows that this is the same writing."""
        return any(
            digits_of(seen) == digits_of(text) or is_shortened(text, seen)
            for text in (self.text, self.original)
            if text
        )


class CheckedResults:
    """The values that a person has corrected, and those in rows marked as checked."""

    def __init__(self, table: Path, headings: list[str], rows: list[Row], reader: Reader, left_out: LeftOut) -> None:
        self._table, self._headings, self._reader, self._left_out = table, headings, reader, left_out
        self._form_reader = cache(lambda path: FormReader(load_form(path), reader.pipeline))
        self._page = lru_cache(1)(lambda path, page: load_picture(path, page, str(table)))
        self._copies = lru_cache(1)(lambda form, path, page: form.copies(self._page(path, page)))
        self._upright = lru_cache(1)(
            lambda path, page: read_page(self._page(path, page).pixels, reader.pipeline, Rule())
        )
        self._checksum, self._reads_alike = cache(checksum_of), cache(self._mostly_matches)
        # Its paths count from where `read` was run.
        self._folders = (table.parent, Path(), *table.absolute().parents)
        self._rows_of_page = defaultdict[tuple[str, str], list[Row]](list)
        for row in rows:
            texts = self._texts(row)
            self._rows_of_page[texts["file"], texts["page"]].append(row)

    def numbers(self, row: Row) -> Iterator[NumberCrop]:
        place, texts = self._place(row), self._texts(row)
        if not (cells := self._cells(row)):
            return  # an empty or failed page
        if (mark := texts["checked"].lower()) not in (*CHECKED, *NOT_CHECKED):
            raise InkdigitError(
                f"{place}: it is unclear whether {mark[:20]!r} means checked. Put x, or leave it empty."
            )
        for cell in (
            cell for cell in cells if cell.text and not (cell.form and cell.form.form.fields[cell.index].crop_only)
        ):
            content = row.cells[self._headings.index(cell.name)]
            is_typed_text = self._table.suffix.lower() == ".xlsx" and isinstance(content, str)
            if mark not in CHECKED and cell.text.replace(",", ".") == cell.original.replace(",", "."):
                outcome: NumberCrop | str = "as neither corrected nor checked"
            else:
                refuse_mangled(f"{place}, {cell.name}", content, cell.text, cell.original, is_typed_text)
                is_doubtful = not is_typed_text and may_have_lost_a_zero(cell.text, cell.original)
                outcome = "as corrections that may have lost a leading zero" if is_doubtful else self._number(row, cell)
            if isinstance(outcome, str):
                self._left_out[outcome].append(row.number)
            else:
                yield outcome

    def _number(self, row: Row, cell: _Cell) -> NumberCrop | str:
        """Or why it is left out."""
        texts = self._texts(row)
        name, page, checksums = texts["file"], texts["page"], texts[CHECKSUM].split()
        paths = self._files(name) or [locate(name, self._folders, self._place(row))]
        if checksums and not (paths := [path for path in paths if self._checksum(path) == checksums[0]]):
            raise InkdigitError(f"{self._place(row)}: {name} is not the file that was read. Put that one back.")
        # Without checksums, or once fields have moved, only the writing itself can show that it is the same.
        is_proven = bool(checksums) and (not cell.form or checksums[1:] == [layout_checksum(cell.form.form.fields)])
        if not (path := next((x for x in paths if is_proven or self._reads_alike(x, name, page)), None)):
            return NO_LONGER_SHOWN
        if (number := self._crop(path, int(page), cell)) is None:
            return "as values whose place is not certain, on a page of several sheets or in a document of several pages"
        if cell.form and not number.before and not number.read(self._reader.pipeline).reason:
            return "as values in a blank field"
        before = number.before
        columns = [self._headings.index(field.name) for field in cell.form.form.fields] if cell.form else []
        # `as read` is in the form's order at the time, so it says nothing once fields have changed places.
        if not (is_proven or (cell if columns == sorted(columns) else replace(cell, original="")).matches(before)):
            return NO_LONGER_SHOWN
        text = _as_written(cell, before)
        return number.labelled(text) if text else "as quantities whose spelling on paper is not known"

    def _cells(self, row: Row) -> list[_Cell]:
        place, texts = self._place(row), self._texts(row)
        if not (originals := AS_READ.findall(texts["as read"])):
            return []
        form = self._form_reader(locate(texts["form"], self._folders, place)) if texts["form"] else None
        names = [field.name for field in form.form.fields] if form else ["value"]
        needed = {"file", "page", "checked", *names, *([] if form else ["box"])}
        if needed - set(self._headings) or len(names) != len(originals) or not texts["page"].isdecimal():
            raise InkdigitError(f"{place} lacks some of what `inkdigit read` wrote: {', '.join(sorted(needed))}.")
        if form:
            return [_Cell(name, texts[name], originals[index], None, form, index) for index, name in enumerate(names)]
        try:
            return [_Cell("value", texts["value"], originals[0], Box(*map(int, texts["box"].split())))]
        except (ValueError, TypeError):
            raise InkdigitError(f"{place}: the box must be four whole numbers.") from None

    def _mostly_matches(self, path: Path, name: str, page: str) -> bool:
        cells = [cell for row in self._rows_of_page[name, page] for cell in self._cells(row)]
        cells = [cell for cell in cells if cell.original or cell.text]
        try:
            numbers = [self._crop(path, int(page), cell) for cell in cells]
        except InkdigitError:  # it has no such page, or is not this form
            return False
        seen = [number.before if number else "" for number in numbers]
        return 2 * sum(map(_Cell.matches, cells, seen)) > len(cells)

    def _crop(self, path: Path, page: int, cell: _Cell) -> NumberCrop | None:
        picture, pipeline = self._page(path, page), self._reader.pipeline
        if cell.form:
            copies, field = self._copies(cell.form, path, page), cell.form.form.fields[cell.index]
            if len(copies) != 1 or field not in (layout := copies[0].layout).fields:
                return None
            return NumberCrop.cut(picture.pixels, copies[0].region(layout.boxes[layout.fields.index(field)]), pipeline)
        assert cell.box
        upright = self._upright(path, page)
        box = bounds(apply(inverse(upright.back), corners_of(cell.box) * picture.pixels.shape[1] / picture.width))
        is_light = 2 * sum(x.region.is_light for x in upright.detections) > len(upright.detections)
        return (
            NumberCrop.cut(upright.pixels, Region.along(box, is_light=is_light), pipeline) if box[3] > box[1] else None
        )

    def _files(self, name: str) -> list[Path]:
        """All that the name could stand for."""
        paths = []
        for folder in self._folders:
            with suppress(InkdigitError):
                paths.append(locate(name, [folder], ""))
        return paths

    def _texts(self, row: Row) -> defaultdict[str, str]:
        """Without the apostrophe that keeps -3/4 in a CSV from being worked out."""
        return defaultdict(str, zip(self._headings, (re.sub("^'(?=[-+])", "", x) for x in row.texts), strict=False))

    def _place(self, row: Row) -> str:
        return f"{self._table}, row {row.number:,}"


def _as_written(cell: _Cell, seen: str) -> str | None:
    """A form respells a quantity, and may add its point. The reader must learn what stands on the paper."""
    field = cell.form.form.fields[cell.index] if cell.form else None
    if not field or not (field.range or field.decimals):
        return cell.text
    if field.spelled(field.completed(seen)) == field.spelled(cell.text):
        return seen
    is_plain = QUANTITY.fullmatch(seen) is None or not field.range or shortest(seen) == seen.replace(",", ".")
    if field.decimals or not (is_plain or len(digits_of(seen)) == len(digits_of(cell.text))):
        return None
    return cell.text.replace(".", ",") if "," in seen else cell.text
