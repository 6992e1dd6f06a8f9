"""`checked` for a stack that is judged again after every key. Weighing its sums anew could take minutes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from inkdigit.forms.checking import checked, with_correction
from inkdigit.forms.description import Form
from inkdigit.forms.documents import documents
from inkdigit.forms.sums import with_sums
from inkdigit.reading.results import Value
from inkdigit.reading.sheets import Sheet
from inkdigit.server.changes import key_of

MOST_ROWS = 10_000

Terms = tuple[tuple[str, Value, tuple[tuple[str, float], ...]], ...]  # a value's alternatives are no part of its hash


class RememberedSums:
    def __init__(self, form: Form) -> None:
        self._form, self._fields = form, {field.name: field for field in form.fields}
        self._summed = {name for each in form.sums for name in each.signs}
        self._weighed = lru_cache(MOST_ROWS)(self._weigh)

    def checked(self, sheets: Sequence[Sheet]) -> list[Sheet]:
        """Only a row that has changed is weighed again."""
        weighed: dict[str | None, Value] = {}
        for row in documents(sheets, self._form):
            own = ((name, x) for name, x in row.values.items() if name in self._summed)
            terms = tuple((name, replace(x, crop=b""), tuple(x.alternatives.items())) for name, x in own)
            weighed |= {key_of(value): value for value in self._weighed(terms) if key_of(value)}

        def before(value: Value) -> Value:
            return replace(weighed.get(key_of(value), value), crop=value.crop) if value.reviewed is None else value

        def after(value: Value) -> Value:
            """`checked` has settled each correction anew, and so dropped what a sum holds against it."""
            return value if value.reviewed is None else value.doubted(weighed.get(key_of(value), value).reason)

        sheets = [sheet.with_values({name: before(x) for name, x in sheet.values.items()}) for sheet in sheets]
        rows = checked(sheets, replace(self._form, sums=()))
        return [row.with_values({name: after(x) for name, x in row.values.items()}) for row in rows]

    def _weigh(self, terms: Terms) -> list[Value]:
        values = {name: with_correction(value, self._fields[name]) for name, value, _ in terms}
        return list(with_sums(values, self._form.sums, self._fields).values())
