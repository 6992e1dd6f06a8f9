"""What the page's review list is made from, and the table that its corrections become."""

import base64
import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import InkdigitError
from inkdigit.forms.checking import checked
from inkdigit.forms.description import MAX_FIELDS, Form, FormPage, fields_from
from inkdigit.pictures.decoding import MAX_PIXELS, Picture
from inkdigit.pictures.ink import shrunk
from inkdigit.pictures.pages import PageSource
from inkdigit.pictures.sources import load_page
from inkdigit.pictures.thumbnails import THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH, jpeg_bytes
from inkdigit.reading.results import Box, Value
from inkdigit.reading.sheets import Sheet
from inkdigit.server.uploads import Upload
from inkdigit.spreadsheets.page_reader import PageReader
from inkdigit.spreadsheets.stack import Stack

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
        picture = load_page(reference.content, table.get("page", 1) - 1)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InkdigitError("The form must be JSON, with fields and a page that the reference has.") from None
    return _form(picture, table.get("fields"))


def _form(reference: Picture, fields: object) -> Form:
    size = reference.width, reference.height
    return Form((FormPage(reference, fields_from(fields, size, size, _no_file)),), path=FORM_FILE)


def _no_file(name: str) -> Path:
    raise InkdigitError('allowed must be a list such as ["007", "012"].')


def review_line(read: PageReader, page: PageSource) -> bytes:
    """A line of JSON for each sheet on the page: its values with their crops, and a small copy to draw them on."""
    sheets, picture = read.with_picture(page)
    shared: dict[str, Any] = {"pages": page.pages}
    if picture:
        preview = jpeg_bytes(shrunk(picture.pixels, PREVIEW_SIDE / max(picture.pixels.shape)))
        shared |= {"width": picture.width, "height": picture.height, "preview": base64.b64encode(preview).decode()}
    records = (sheet.to_record() | shared for sheet in sheets)
    listed = (each | {"values": [{"name": name, **x} for name, x in each["values"].items()]} for each in records)
    return b"".join(json.dumps(each).encode() + b"\n" for each in listed)


def reviewed_table(review: Review, suffix: str) -> bytes:
    if sum(len(sheet.values) for sheet in review.sheets) + len(review.sheets) * len(review.fields) > 2 * MAX_VALUES:
        raise InkdigitError(f"The table is over the limit of {MAX_VALUES:,} values.")
    sheets = [
        Sheet(x.file, x.page, {v.name: _value(v) for v in x.values}, x.message, x.checksum) for x in review.sheets
    ]
    if not review.fields:
        return Stack(sheets).to_bytes(suffix)
    form = _form(Picture(np.zeros((1, 1), np.uint8), MAX_PIXELS, MAX_PIXELS), review.fields)
    names = {field.name for field in form.fields}
    sheets = [replace(x, values={name: value for name, value in x.values.items() if name in names}) for x in sheets]
    return Stack(checked(sheets, form), form).to_bytes(suffix)


def _value(given: ReviewedValue) -> Value:
    try:
        with Image.open(io.BytesIO(given.crop), formats=("JPEG",)) as crop:
            is_crop = crop.width <= THUMBNAIL_WIDTH and crop.height <= THUMBNAIL_HEIGHT
    except (OSError, Image.DecompressionBombError):
        is_crop = False
    value = Value(**given.model_dump(exclude={"name", "crop", "box"}), box=given.box)
    return replace(value, crop=given.crop) if is_crop else value
