"""Join the pages of a form that has several into one row for each copy."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from inkdigit.forms.description import Form
from inkdigit.reading.results import Box, Value
from inkdigit.reading.sheets import Sheet

NOWHERE = Box(0, 0, 0, 0)


def documents(sheets: Sequence[Sheet], form: Form) -> Iterator[Sheet]:
    """Blank backs and pages that failed keep rows of their own, after the document that they stand in."""
    if len(form.pages) == 1:
        yield from sheets
        return
    pages_in_file = Counter(sheet.file for sheet in sheets if sheet.form_page)
    pages, others = list[Sheet](), list[Sheet]()
    for sheet in sheets:
        if pages and sheet.form_page and _starts_anew(sheet, pages, pages_in_file, len(form.pages)):
            yield from (_joined(pages, form), *others)
            pages, others = [], []
        if sheet.form_page or pages:
            (pages if sheet.form_page else others).append(sheet)
        else:
            yield sheet
    yield from (_joined(pages, form), *others) if pages else ()


def _starts_anew(sheet: Sheet, pages: list[Sheet], pages_in_file: Counter[str | None], count: int) -> bool:
    """A file that holds one copy may have its pages in any order. In a longer run they come first to last."""
    last = pages[-1]
    if sheet.file != last.file and max(pages_in_file[sheet.file], pages_in_file[last.file]) > 1:
        return max(pages_in_file[sheet.file], pages_in_file[last.file]) <= count or sheet.form_page <= last.form_page
    if sheet.file and pages_in_file[sheet.file] == count and sheet.form_page not in (page.form_page for page in pages):
        return False
    return sheet.form_page < last.form_page or (
        sheet.form_page == last.form_page == 1 and not _reads_alike(sheet, last)
    )


def _reads_alike(sheet: Sheet, other: Sheet) -> bool:
    return all(value.text == other.values[name].text for name, value in sheet.values.items())


def _joined(pages: list[Sheet], form: Form) -> Sheet:
    values: dict[str, Value] = {}
    notes = [*dict.fromkeys(filter(None, (sheet.doubt for sheet in pages)))]
    for number, page in enumerate(form.pages, 1):
        copies = [sheet for sheet in pages if sheet.form_page == number]
        own = copies[0].values if copies else {x.name: Value("", "empty", 0, None, NOWHERE) for x in page.fields}
        values |= own
        if len(copies) != 1:
            twice = " and ".join(copy.name for copy in copies)
            notes.append(f"page {number} of the form " + (f"comes more than once: {twice}" if copies else "is missing"))
    return replace(
        pages[0],
        values=values,
        form_page=0,
        doubt="; ".join(notes) or None,
        has_other_print=any(x.has_other_print for x in pages),
    )
