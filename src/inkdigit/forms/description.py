"""form.toml: a reference picture of each page of a form, its fields, and the sums among them."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError, suggest
from inkdigit.files import read_toml
from inkdigit.forms.fields import READABLE, RESERVED_NAMES, Field
from inkdigit.forms.lists import MAX_ALLOWED, Listed, listed_values
from inkdigit.forms.sums import Sum, parse_sums
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import load_page
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.results import Box
from inkdigit.reading.rules import same_value

MAX_FORM_BYTES = 2_000_000
MAX_FIELDS, MAX_PAGES = 500, 20
SMALLEST_BOX = 8  # pixels
SAME_SHAPE = 0.02  # how far two ratios of width to height may differ
PAGE_KEYS = ("reference", "page", "size", "fields")
FORM_KEYS = (*PAGE_KEYS, "sums", "pages")
FLAGS = ("unique", "required", "crop_only")
RULE_KEYS = ("pattern", "range", "allowed", "column", "bring", "decimals")
FIELD_KEYS = ("name", "box", *RULE_KEYS, *FLAGS, "rows", "columns")

Locate = Callable[[str], Path]  # finds a file that the form names


@dataclass(frozen=True)
class FormPage:
    reference: Picture
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Form:
    """`files` are all that it was loaded from."""

    pages: tuple[FormPage, ...]
    sums: tuple[Sum, ...] = ()
    path: Path | None = None
    files: tuple[Path, ...] = ()

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(field for page in self.pages for field in page.fields)

    @cached_property
    def weighed(self) -> frozenset[str]:
        """The fields whose candidates a sum or the other sheets choose among."""
        return frozenset([*(x.name for x in self.fields if x.unique), *(name for x in self.sums for name in x.signs)])

    @property
    def digest(self) -> str:
        """Changes with anything that could change how a page is read."""
        rules = [
            (
                f.name,
                f.box,
                f.pattern and f.pattern.source,
                f.range,
                f.decimals,
                f.allowed_in_order,
                *[True] * f.crop_only,
            )
            for f in self.fields
        ]
        return hashlib.sha256(
            b"".join([repr(rules).encode(), *(x.reference.pixels.tobytes() for x in self.pages)])
        ).hexdigest()


def load_form(source: str | os.PathLike[str]) -> Form:
    """Files that it names count from its own folder."""
    path = Path(source)
    table, files = read_toml(path, MAX_FORM_BYTES), [path]

    def locate(name: str) -> Path:
        files.append(path.parent / name)
        return files[-1]

    with _within(str(path)):
        form = form_from(table, locate)
    return replace(form, path=path, files=tuple(files))


def form_from(table: dict[str, Any], locate: Locate) -> Form:
    """From the contents of a form.toml."""
    _check_keys(table, FORM_KEYS)
    further = table.get("pages", [])
    if not (_are_tables(further) and len(further) < MAX_PAGES):
        raise InkdigitError(f"it may have up to {MAX_PAGES} [[pages]], each with a reference.")
    pages = [_page(table, locate)] if table.keys() & set(PAGE_KEYS) or not further else []
    for each in further:
        with _within(f"page {len(pages) + 1}"):
            _check_keys(each, PAGE_KEYS)
            pages.append(_page(each, locate))
    form = Form(tuple(pages))
    if not 0 < len(form.fields) <= MAX_FIELDS:
        raise InkdigitError(f"it needs 1 to {MAX_FIELDS} [[fields]], each with a name and a box.")
    taken = set(RESERVED_NAMES)
    for field in form.fields:
        for name in (field.name, *field.list_columns):
            if name.lower() in taken:
                raise InkdigitError(f"field {field.name!r}: the table already has a column {name!r}.")
            taken.add(name.lower())
    return replace(form, sums=_sums(table, [x.name for x in form.fields if not x.crop_only]))


def _sums(table: dict[str, Any], names: list[str]) -> tuple[Sum, ...]:
    """A sum over a grid must not take in another field whose name happens to fit the grid's."""
    sums = parse_sums(table.get("sums", []), names)
    entries = [entry for page in (table, *table.get("pages", [])) for entry in page.get("fields", [])]
    entry_of = {name: entry["name"] for entry in entries for row in _cell_names(entry) for name in row}
    for text in table.get("sums", []):
        parts = [name for each in parse_sums([text], names) for name in [*each.signs][1:]] if "{" in text else []
        for term in (term.strip() for term in re.split("[-+=]", text) if "{" in term):
            pattern = re.sub(r"\\{(row|column)\\}", ".+", re.escape(term))
            found = [*dict.fromkeys(entry_of[name] for name in parts if re.fullmatch(pattern, name))]
            if len(found) > 1 and "{" in "".join(found):
                raise InkdigitError(
                    f"the sum {text[:60]!r}: {term} fits both {found[0]!r} and {found[1]!r}. Rename one of them."
                )
    return sums


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InkdigitError as error:
        raise InkdigitError(f"{place}: {error}") from None


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    if unknown := [key for key in table if key not in known]:
        hint = "Put sums above the first [[fields]]." if unknown[0] == "sums" else suggest(unknown[0], known)
        raise InkdigitError(f"unknown key {unknown[0]!r}. {hint}")


def _page(table: dict[str, Any], locate: Locate) -> FormPage:
    name, page, tables = table.get("reference"), table.get("page", 1), table.get("fields", [])
    if not isinstance(name, str):
        raise InkdigitError('it needs a picture of the form, as in reference = "blank.png".')
    with _within(f"the reference {name!r}"):
        if type(page) is not int:
            raise InkdigitError(f"There is no page {page!r}.")
        reference = load_page(locate(name), page - 1)
    size = reference.width, reference.height
    return FormPage(reference, fields_from(tables, _measured_size(table.get("size", [*size]), size), size, locate))


def fields_from(tables: Any, measured: tuple[int, int], size: tuple[int, int], locate: Locate) -> tuple[Field, ...]:
    """With boxes that were `measured` on a picture of one size, for a reference of another."""
    if not (_are_tables(tables) and len(tables) <= MAX_FIELDS):
        raise InkdigitError(f"it needs 1 to {MAX_FIELDS} [[fields]], each with a name and a box.")
    fields: list[Field] = []
    for number, each in enumerate(tables, 1):
        with _within(f"field {each.get('name') or number!r}"):
            fields += (_scaled(field, measured, size) for field in _grid(_field(each, measured, locate), each))
        if len(fields) > MAX_FIELDS:
            raise InkdigitError(f"it has more than the limit of {MAX_FIELDS} fields.")
    return tuple(fields)


def _measured_size(stated: Any, size: tuple[int, int]) -> tuple[int, int]:
    """Of the picture that the boxes were measured on: the reference at any resolution."""
    if not (_are_numbers(stated, 2) and min(stated) >= 1):
        raise InkdigitError("size must be [width, height] of the picture that the boxes were measured on, in pixels.")
    width, height = map(round, stated)
    if abs(width * size[1] / (height * size[0]) - 1) > SAME_SHAPE:
        raise InkdigitError(f"size is {width} x {height}, but the reference has another shape: {size[0]} x {size[1]}.")
    return width, height


def _scaled(field: Field, measured: tuple[int, int], size: tuple[int, int]) -> Field:
    sides = [side * size[index % 2] / measured[index % 2] for index, side in enumerate(field.box)]
    try:
        return replace(field, box=_box(sides, *size))
    except InkdigitError:
        raise InkdigitError(f"its box is under {SMALLEST_BOX} pixels of the reference.") from None


def _field(table: dict[str, Any], size: tuple[int, int], locate: Locate) -> Field:
    _check_keys(table, FIELD_KEYS)
    name, pattern, limits = (table.get(key) for key in ("name", "pattern", "range"))
    if not (isinstance(name, str) and re.fullmatch(r"[\w{][^\[\]=\x00-\x1f]{0,99}", name) and name == name.strip()):
        raise InkdigitError("it needs a name in quotes that starts with a letter or digit, without [, ] or =.")
    if not isinstance(pattern, str | None):
        raise InkdigitError(r"pattern must be a text in single quotes, such as '\d{8}'.")
    if limits is not None and not (_are_numbers(limits, 2) and limits[0] <= limits[1]):
        raise InkdigitError("range must be [lowest, highest], such as [0, 10].")
    if wrong := [key for key in FLAGS if not isinstance(table.get(key), bool | None)]:
        raise InkdigitError(f"{wrong[0]} must be true or false.")
    if (decimals := table.get("decimals")) is not None and not (type(decimals) is int and 0 <= decimals <= 9):
        raise InkdigitError("decimals must be a whole number from 0 to 9.")
    if table.get("crop_only") and (idle := [key for key in (*RULE_KEYS, "unique", "required") if table.get(key)]):
        raise InkdigitError(f"{idle[0]} would have no effect, since a field that is crop_only is not read.")
    field = Field(
        name,
        _box(table.get("box"), *size),
        pattern=None if pattern is None else Pattern(pattern),
        range=None if limits is None else (limits[0], limits[1]),
        decimals=decimals,
        unique=bool(table.get("unique")),
        required=bool(table.get("required")),
        crop_only=bool(table.get("crop_only")),
    )
    return _with_list(field, table, locate) if table.keys() & {"allowed", "column", "bring"} else field


def _box(sides: Any, width: int, height: int) -> Box:
    if not _are_numbers(sides, 4):
        raise InkdigitError("box must be [left, top, right, bottom], in the reference's pixels.")
    box = Box(*map(round, sides))
    if min(box.right - box.left, box.bottom - box.top) < SMALLEST_BOX:
        raise InkdigitError(f"box is [left, top, right, bottom] in pixels, at least {SMALLEST_BOX} wide and high.")
    if min(box) < 0 or box.right > width or box.bottom > height:
        raise InkdigitError(
            f"box lies outside the reference, which has {width} x {height} pixels. "
            "If you measured on a larger copy, state its size = [width, height]."
        )
    return box


def _grid(field: Field, table: dict[str, Any]) -> Iterator[Field]:
    """The field itself, or its box cut into equal cells, row by row."""
    rows, (left, top, right, bottom) = _cell_names(table), field.box
    xs = [left + round(index * (right - left) / len(rows[0])) for index in range(len(rows[0]) + 1)]
    ys = [top + round(index * (bottom - top) / len(rows)) for index in range(len(rows) + 1)]
    for y, row in enumerate(rows):
        for x, name in enumerate(row):
            yield replace(field, name=name, box=Box(xs[x], ys[y], xs[x + 1], ys[y + 1]))


def _cell_names(table: dict[str, Any]) -> list[list[str]]:
    rows, columns = (_grid_names(table, key, table["name"]) for key in ("row", "column"))
    if len(rows) * len(columns) > MAX_FIELDS:
        raise InkdigitError(f"it has more than the limit of {MAX_FIELDS} cells.")
    return [[table["name"].replace("{row}", row).replace("{column}", column) for column in columns] for row in rows]


def _grid_names(table: dict[str, Any], key: str, name: str) -> list[str]:
    if (names := table.get(f"{key}s")) is None:
        return [f"{{{key}}}"]
    if type(names) is int and 0 < names <= MAX_FIELDS:
        names = list(range(1, names + 1))
    if not (names and isinstance(names, list) and all(re.fullmatch(r"\w[\w .-]{0,30}", str(x)) for x in names)):
        raise InkdigitError(f'{key}s must be a count up to {MAX_FIELDS}, or names such as ["a", "b"] or [10, 11].')
    if len(names) > 1 and f"{{{key}}}" not in name:
        raise InkdigitError(f'its name must hold {{{key}}}, as in "p{{row}}_h{{column}}".')
    return [str(each) for each in names]


def _with_list(field: Field, table: dict[str, Any], locate: Locate) -> Field:
    allowed, column, bring = table.get("allowed"), table.get("column"), table.get("bring", [])
    if not (isinstance(bring, list) and all(isinstance(heading, str) and heading.strip() for heading in bring)):
        raise InkdigitError('bring must be a list of the file\'s headings, such as ["Name"].')
    if not isinstance(allowed, str) and (column is not None or bring):
        raise InkdigitError(f'{"bring" if bring else "column"} goes with a file, as in allowed = "class.csv".')
    if not isinstance(column, str | None):
        raise InkdigitError('column must be a heading in quotes, such as "ID".')
    if isinstance(allowed, str):
        values = listed_values(locate(allowed), column, field, bring)
    elif isinstance(allowed, list) and 0 < len(allowed) <= MAX_ALLOWED:
        values = [Listed("allowed", str(value).strip()) for value in allowed]
    else:
        raise InkdigitError('allowed must be a list such as ["007", "012"], or a file such as "class.csv".')
    for place, text, _ in values:
        if not READABLE.fullmatch(text):
            raise InkdigitError(f"{place}: {text[:30]!r} is not a number that can be read.")
        if all(objections := [field.objection(form) for form in (text, text.replace(".", ","), same_value(text))]):
            padded = ("0" * count + text for count in range(1, 20))
            hint = " Has a spreadsheet dropped its leading zeros?" if not all(map(field.objection, padded)) else ""
            raise InkdigitError(f"{place}: {text} can never be read: {objections[0]}.{hint}")
    listed = {same_value(text): cells for _, text, cells in values}
    return replace(field, allowed=frozenset(listed), list_columns=tuple(bring), listed=listed)


def _are_tables(values: object) -> bool:
    return isinstance(values, list) and all(isinstance(value, dict) for value in values)


def _are_numbers(values: object, count: int) -> bool:
    if not (isinstance(values, list) and len(values) == count):
        return False
    return all(type(x) in (int, float) and abs(x) < 1e18 for x in values)  # which NaN is not
