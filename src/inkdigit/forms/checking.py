"""From pages as they were read to the rows of the table: the one place where a form's rules are applied."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from inkdigit.forms.description import Form
from inkdigit.forms.documents import documents
from inkdigit.forms.fields import Field
from inkdigit.forms.identities import assigned
from inkdigit.forms.sums import with_sums
from inkdigit.reading.results import Value
from inkdigit.reading.sheets import Sheet

OTHER_PRINT = "the print differs from the reference: is this another form or page?"
REQUIRED, NO_ID = "it is required", "the sheet is filled in, but this is blank"
FEWEST_TO_COMPARE = 3  # sheets


ApplySums = Callable[[dict[str, Value]], dict[str, Value]]  # to the values of one row


def checked(sheets: Sequence[Sheet], form: Form, apply_sums: ApplySums | None = None) -> list[Sheet]:
    """`apply_sums` stands in for `with_sums`, so that a caller can cache it."""
    fields = {field.name: field for field in form.fields}
    rows = list(documents(list(_with_odd_print_flagged(sheets)), form))
    for index, row in enumerate(rows):
        values = {name: with_correction(value, fields[name]) for name, value in row.values.items()}
        rows[index] = row.with_values(apply_sums(values) if apply_sums else with_sums(values, form.sums, fields))
    for field in form.fields:
        rows = assigned(rows, field) if field.unique else rows
    return [
        row.with_values({name: x.doubted(_doubt(x, fields[name], row)) for name, x in row.values.items()})
        for row in rows
    ]


def with_correction(value: Value, field: Field) -> Value:
    """What a person has typed or confirmed settles a value, if it meets the field's rules."""
    if value.reviewed is None:
        return value
    objection = field.objection(value.reviewed) if value.reviewed and not field.crop_only else None
    settled = replace(
        value, status="ok" if value.reviewed else "empty", reason=None, reviewed=field.spelled(value.reviewed)
    )
    return settled.doubted(objection)


def _with_odd_print_flagged(sheets: Sequence[Sheet]) -> Iterator[Sheet]:
    """Where most sheets differ from the reference, each has print of its own, such as a serial number or a place."""
    read = [sheet for sheet in sheets if sheet.values]
    varies = len(read) >= FEWEST_TO_COMPARE and 2 * sum(sheet.has_other_print for sheet in read) > len(read)
    return (replace(sheet, has_other_print=sheet.has_other_print and not varies) for sheet in sheets)


def _doubt(value: Value, field: Field, sheet: Sheet) -> str | None:
    if value.reviewed is not None or field.crop_only:
        return None
    if sheet.doubt or sheet.has_other_print:
        return sheet.doubt or OTHER_PRINT
    if value.text:
        return None
    if field.required:
        return REQUIRED
    return NO_ID if field.unique and any(x.shown for x in sheet.values.values()) else None
