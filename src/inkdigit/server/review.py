"""What the page's review list is made from, and the table that its corrections become."""

import base64
import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import InkdigitError
from inkdigit.pictures.decoding import MAX_PIXELS
from inkdigit.pictures.ink import shrunk
from inkdigit.pictures.pages import PageSource, pages_of
from inkdigit.reading.results import Box
from inkdigit.server.uploads import Upload
from inkdigit.sheets import fields
from inkdigit.sheets.columns import form_table, number_table
from inkdigit.sheets.crops import CROP_HEIGHT, CROP_WIDTH, jpeg_bytes
from inkdigit.sheets.form import MAX_FIELDS, Form, check_fields
from inkdigit.sheets.output import table_bytes
from inkdigit.sheets.results import Sheet, Value, flag_duplicates
from inkdigit.sheets.stack import PageReader

FORM_FILE = Path("form.toml")  # as the page downloads it
PREVIEW_SIDE = 1200
MAX_VALUES = 100_000
Text = Annotated[str, Field(max_length=2_000)]


class ReviewedValue(BaseModel):
    """`reviewed` is the text that a person has typed or confirmed."""

    name: Text
    text: Text
    status: Literal["ok", "unsure", "empty"]
    confidence: Annotated[float, Field(ge=0, le=1)]
    reason: Text | None
    box: Box
    crop: Base64Bytes
    reviewed: Text | None = None


class ReviewedSheet(BaseModel):
    file: Text | None
    page: Annotated[int, Field(ge=1, le=10**6)]
    values: list[ReviewedValue]
    message: Text | None
    checksum: Text | None = None


class Review(BaseModel):
    """With `fields` as in a form.toml, the sheets are copies of a form."""

    sheets: Annotated[list[ReviewedSheet], Field(max_length=MAX_VALUES)]
    fields: Annotated[list[dict[str, Any]], Field(max_length=MAX_FIELDS)] = []


def marked_form(reference: Upload, description: str) -> Form:
    """From JSON with the `page` and `fields` of a form.toml."""
    try:
        table = json.loads(description)
        page = pages_of(reference.content)[table.get("page", 1) - 1]
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError):
        raise InkdigitError("The form must be JSON, with fields and a page that the reference has.") from None
    picture = page.load()
    return Form(picture, check_fields(table.get("fields"), (picture.width, picture.height), None))


def review_line(read: PageReader, page: PageSource) -> bytes:
    """A line of JSON: the page's values with their crops, and a small copy of it to draw them on."""
    sheet, picture = read.with_picture(page)
    values = [
        {"name": name, **x.to_dict(), "crop": base64.b64encode(x.crop).decode()} for name, x in sheet.values.items()
    ]
    entry: dict[str, Any] = {
        "file": sheet.file,
        "page": sheet.page,
        "pages": page.pages,
        "values": values,
        "message": sheet.message,
        "checksum": sheet.checksum,
    }
    if picture:
        preview = jpeg_bytes(shrunk(picture.pixels, PREVIEW_SIDE / max(picture.pixels.shape)))
        entry |= {"width": picture.width, "height": picture.height, "preview": base64.b64encode(preview).decode()}
    return json.dumps(entry).encode() + b"\n"


def reviewed_table(review: Review, suffix: str) -> bytes:
    if sum(len(sheet.values) for sheet in review.sheets) + len(review.sheets) * len(review.fields) > 2 * MAX_VALUES:
        raise InkdigitError(f"The table is over the limit of {MAX_VALUES:,} values.")
    columns = check_fields(review.fields, (MAX_PIXELS, MAX_PIXELS), None) if review.fields else ()
    rules = {column.name: column for column in columns}
    sheets = [
        Sheet(x.file, x.page, {v.name: _judged(_value(v), rules.get(v.name)) for v in x.values}, x.message, x.checksum)
        for x in review.sheets
    ]
    return table_bytes(
        form_table(flag_duplicates(sheets, columns), columns, FORM_FILE) if columns else number_table(sheets), suffix
    )


def _judged(value: Value, field: fields.Field | None) -> Value:
    """A correction must meet the field's rules too."""
    if not (field and value.reviewed):
        return value
    if objection := field.objection(value.reviewed):
        return replace(value, status="unsure", reason=objection)
    return replace(value, reviewed=field.spelled(value.reviewed))


def _value(given: ReviewedValue) -> Value:
    try:
        with Image.open(io.BytesIO(given.crop), formats=("JPEG",)) as crop:
            is_crop = crop.width <= CROP_WIDTH and crop.height <= CROP_HEIGHT
    except (OSError, Image.DecompressionBombError):
        is_crop = False
    value = Value(**given.model_dump(exclude={"name", "crop", "box"}), box=given.box)
    return replace(value, crop=given.crop) if is_crop else value
