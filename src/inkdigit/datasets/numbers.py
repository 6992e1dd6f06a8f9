"""A user's labelled numbers, for the reader to learn from: a list of pictures, or a results table that was checked."""

from collections.abc import Iterator
from pathlib import Path

from inkdigit.datasets.checked_results import CheckedResults, LeftOut
from inkdigit.datasets.formats.picture_list import Entry, read_entries, unlisted_note
from inkdigit.datasets.mangling import refuse_mangled
from inkdigit.datasets.number_crops import NumberCrop, load_picture
from inkdigit.errors import InkdigitError
from inkdigit.pictures.pages import pages_of
from inkdigit.reader import Reader
from inkdigit.reading.page import Page, read_page, whole_picture
from inkdigit.reading.regions import Region
from inkdigit.reading.reporting import report
from inkdigit.reading.rules import Rule, digits_of
from inkdigit.reading.spotting import spanning
from inkdigit.rows import read_rows
from inkdigit.spreadsheets.result_columns import FORM_COLUMNS, NUMBER_COLUMNS

ONE_NUMBER = "Each picture must hold one number."


def load_numbers(source: Path, reader: Reader) -> tuple[list[NumberCrop], list[str]]:
    """The numbers, and notes on the rows that were left out."""
    table = source / "labels.csv" if source.is_dir() else source
    rows, left_out = list(read_rows(table)), LeftOut(list)
    start = next((index for index, row in enumerate(rows) if _are_results_headings(row.texts)), None)
    if start is None:
        entries = read_entries(table)
        numbers, notes = (
            list(_listed(table, entries, reader, left_out)),
            [*filter(None, [unlisted_note(table, entries)])],
        )
    elif "as read" not in rows[start].texts:
        raise InkdigitError(
            f"{table} looks like a table that `inkdigit read` wrote, but has no column 'as read'. "
            "Put it back; or for a list of pictures, use the headings path and text."
        )
    else:
        results = CheckedResults(table, rows[start].texts, rows[start + 1 :], reader, left_out)
        numbers, notes = [number for row in rows[start + 1 :] for number in results.numbers(row)], []
    return numbers, notes + [
        f"{table}: {len(places):,} left out {why}, the first in row {places[0]:,}." for why, places in left_out.items()
    ]


def _are_results_headings(texts: list[str]) -> bool:
    """Even with some deleted or retitled. A list of pictures may have a `file` and a `value` too."""
    return "as read" in texts or len({text.lower() for text in texts} & {*NUMBER_COLUMNS, *FORM_COLUMNS}) > 2


def _listed(table: Path, entries: list[Entry], reader: Reader, left_out: LeftOut) -> Iterator[NumberCrop]:
    firsts: dict[Path, Entry] = {}
    for entry in entries:
        if (first := firsts.setdefault(entry.path.resolve(), entry)).text != entry.text:
            raise InkdigitError(f"{entry.place}: {entry.path} has another label in row {first.row:,}. {ONE_NUMBER}")
        if (pages := len(pages_of(entry.path))) > 1:
            raise InkdigitError(f"{entry.place}: {entry.path} has {pages:,} pages. {ONE_NUMBER}")
        picture = load_picture(entry.path, 1, entry.place)
        page = read_page(picture.pixels, reader.pipeline, Rule())
        reading = report(page, picture, None, 1)
        is_typed_text = table.suffix.lower() == ".xlsx" and isinstance(entry.cell, str)
        refuse_mangled(
            entry.place, entry.cell, entry.text, reading.text if reading.status == "ok" else None, is_typed_text
        )
        if len(reading.numbers) > 1 and len(digits_of(reading.text)) >= 2 * len(digits_of(entry.text)):
            left_out["as pictures of several numbers"].append(entry.row)
        else:
            yield NumberCrop.cut(page.pixels, _main_row(page), reader.pipeline).labelled(entry.text)


def _main_row(page: Page) -> Region:
    """Or the whole picture, if nothing was found in it."""
    if not page.rows:
        return whole_picture(page.pixels)
    row = max(page.rows, key=lambda row: sum(len(found.verdict.text) for found in row))
    return spanning(row)
