"""form.toml: a reference picture of a form, and its fields."""

import hashlib
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError, suggest
from inkdigit.files import read_toml
from inkdigit.pictures.decoding import Picture
from inkdigit.pictures.sources import load_page
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.results import Box
from inkdigit.sheets.allowed import MAX_ALLOWED, listed_values
from inkdigit.sheets.columns import FORM_COLUMNS
from inkdigit.sheets.fields import READABLE, Field, same_value

MAX_FORM_BYTES = 2_000_000
MAX_FIELDS = 500
SMALLEST_BOX = 8  # pixels
SAME_SHAPE = 0.02  # how far two ratios of width to height may differ
FORM_KEYS = ("reference", "page", "size", "fields")
FIELD_KEYS = ("name", "box", "pattern", "range", "allowed", "column", "unique", "decimals")


@dataclass(frozen=True)
class Form:
    reference: Picture
    fields: tuple[Field, ...]
    path: Path | None = None
    reference_path: Path | None = None
    list_paths: tuple[Path, ...] = ()

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, self.reference_path, *self.list_paths) if path]

    @property
    def digest(self) -> str:
        """Changes with anything that could change a reading."""
        rules = [
            (f.name, f.box, f.pattern and f.pattern.source, f.range, f.decimals, f.allowed_in_order)
            for f in self.fields
        ]
        return hashlib.sha256(repr(rules).encode() + self.reference.pixels.tobytes()).hexdigest()


def load_form(source: str | os.PathLike[str]) -> Form:
    """Files that it names count from its own folder."""
    path = Path(source)
    table = read_toml(path, MAX_FORM_BYTES)
    try:
        _check_keys(table, FORM_KEYS)
        reference_path, reference = _reference(table, path.parent)
        size = reference.width, reference.height
        measured = _measured_size(table.get("size", [*size]), size)
        fields = tuple(_scaled(x, measured, size) for x in check_fields(table.get("fields"), measured, path.parent))
        lists = (path.parent / x["allowed"] for x in table["fields"] if isinstance(x.get("allowed"), str))
        return Form(reference, fields, path, reference_path, tuple(lists))
    except InkdigitError as error:
        raise InkdigitError(f"{path}: {error}") from None


def check_fields(tables: object, size: tuple[int, int], folder: Path | None) -> tuple[Field, ...]:
    """`size` is the reference's width and height. Without a `folder`, no field may name a file."""
    if not (isinstance(tables, list) and 0 < len(tables) <= MAX_FIELDS and all(isinstance(x, dict) for x in tables)):
        raise InkdigitError(f"it needs 1 to {MAX_FIELDS} [[fields]], each with a name and a box.")
    fields, taken = [], set(FORM_COLUMNS)
    for number, table in enumerate(tables, 1):
        try:
            fields.append(_field(table, size, folder))
            if (name := fields[-1].name.lower()) in taken:
                raise InkdigitError("the table already has a column of that name.")
            taken.add(name)
        except InkdigitError as error:
            raise InkdigitError(f"field {table.get('name') or number!r}: {error}") from None
    return tuple(fields)


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    if unknown := [key for key in table if key not in known]:
        raise InkdigitError(f"unknown key {unknown[0]!r}. {suggest(unknown[0], known)}")


def _reference(table: dict[str, Any], folder: Path) -> tuple[Path, Picture]:
    name, page = table.get("reference"), table.get("page", 1)
    if not isinstance(name, str):
        raise InkdigitError('it needs a picture of the form, as in reference = "blank.png".')
    try:
        if type(page) is not int:
            raise InkdigitError(f"There is no page {page!r}.")
        return folder / name, load_page(folder / name, page - 1)
    except InkdigitError as error:
        raise InkdigitError(f"the reference {name!r}: {error}") from None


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
        raise InkdigitError(f"field {field.name!r}: its box is under {SMALLEST_BOX} pixels of the reference.") from None


def _field(table: dict[str, Any], size: tuple[int, int], folder: Path | None) -> Field:
    _check_keys(table, FIELD_KEYS)
    name, pattern, limits, unique = (table.get(key) for key in ("name", "pattern", "range", "unique"))
    if not (isinstance(name, str) and re.fullmatch(r"\w[^\[\]=\x00-\x1f]{0,99}", name) and name == name.strip()):
        raise InkdigitError("it needs a name in quotes that starts with a letter or digit, without [, ] or =.")
    if not isinstance(pattern, str | None):
        raise InkdigitError(r"pattern must be a text in single quotes, such as '\d{8}'.")
    if limits is not None and not (_are_numbers(limits, 2) and limits[0] <= limits[1]):
        raise InkdigitError("range must be [lowest, highest], such as [0, 10].")
    if not isinstance(unique, bool | None):
        raise InkdigitError("unique must be true or false.")
    if (decimals := table.get("decimals")) is not None and not (type(decimals) is int and 0 <= decimals <= 9):
        raise InkdigitError("decimals must be a whole number from 0 to 9.")
    field = Field(
        name,
        _box(table.get("box"), *size),
        pattern=None if pattern is None else Pattern(pattern),
        range=None if limits is None else (limits[0], limits[1]),
        unique=bool(unique),
        decimals=decimals,
    )
    return replace(field, allowed=_allowed(table, field, folder)) if table.keys() & {"allowed", "column"} else field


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


def _allowed(table: dict[str, Any], field: Field, folder: Path | None) -> frozenset[str]:
    allowed, column = table.get("allowed"), table.get("column")
    if isinstance(allowed, str) and folder is not None and isinstance(column, str | None):
        values = listed_values(folder / allowed, column, field)
    elif isinstance(allowed, list) and 0 < len(allowed) <= MAX_ALLOWED and column is None:
        values = [("allowed", str(value).strip()) for value in allowed]
    else:
        raise InkdigitError('allowed must be a list such as ["007", "012"], or a file such as "class.csv".')
    for place, text in values:
        if not READABLE.fullmatch(text):
            raise InkdigitError(f"{place}: {text[:30]!r} is not a number that can be read.")
        if all(objections := [field.objection(form) for form in (text, text.replace(".", ","), same_value(text))]):
            padded = ("0" * count + text for count in range(1, 20))
            hint = " Has a spreadsheet dropped its leading zeros?" if not all(map(field.objection, padded)) else ""
            raise InkdigitError(f"{place}: {text} can never be read: {objections[0]}.{hint}")
    return frozenset(same_value(text) for _, text in values)


def _are_numbers(values: object, count: int) -> bool:
    if not (isinstance(values, list) and len(values) == count):
        return False
    return all(type(x) in (int, float) and abs(x) < 1e18 for x in values)  # which NaN is not
