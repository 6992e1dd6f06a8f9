"""What the page keeps of a picture: its sheets, a small copy to look at, and numbers that a person points out."""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inkdigit.pictures.ink import shrunk
from inkdigit.pictures.pages import PageSource
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.thumbnails import jpeg_bytes
from inkdigit.reading.page import whole_picture
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.poses import righted
from inkdigit.reading.regions import Region, Sides, apply, bounds, corners_of, inverse
from inkdigit.reading.reporting import value_of
from inkdigit.reading.results import Value
from inkdigit.reading.rules import Rule
from inkdigit.reading.sheets import Sheet
from inkdigit.server.orientation import detected_turn, turn_of
from inkdigit.spreadsheets.page_reader import PageReader

PREVIEW_SIDE = 1600


def reading_line(read: PageReader, pipeline: Pipeline, page: PageSource) -> bytes:
    sheets, picture = read.with_picture(page)
    line: dict[str, Any] = {"page": page.number, "pages": page.pages, "sheets": [x.to_record() for x in sheets]}
    if picture:
        values = [value for sheet in sheets for value in sheet.values.values()]
        corners = next((value.corners for value in values if len(value.corners)), None)
        turn = turn_of(corners) if corners else detected_turn(picture.pixels, pipeline) if values else None
        line["picture"] = preview(picture) | {"turn": turn}
    return json.dumps(line).encode() + b"\n"


def preview(picture: Picture) -> dict[str, Any]:
    small = jpeg_bytes(shrunk(picture.pixels, PREVIEW_SIDE / max(picture.pixels.shape)))
    return {"width": picture.width, "height": picture.height, "preview": base64.b64encode(small).decode()}


def values_in(picture: Picture, boxes: Sequence[Sides], turn: int, pipeline: Pipeline) -> list[dict[str, Any]]:
    """The number in each box, as a sheet's record has it."""
    values = {str(index): _value_in(picture, box, turn, pipeline) for index, box in enumerate(boxes)}
    return list(Sheet(None, 1, values).to_record()["values"].values())


def _value_in(picture: Picture, box: Sides, turn: int, pipeline: Pipeline) -> Value:
    upright, back = righted(picture.pixels, turn)
    height, width = upright.shape[:2]
    corners = apply(inverse(back), corners_of(box) * picture.pixels.shape[1] / picture.width)
    left, top, right, bottom = map(round, bounds(corners.clip(0, (width - 1, height - 1))))
    right, bottom = max(right, left + 1), max(bottom, top + 1)
    is_light = whole_picture(upright[top:bottom, left:right]).is_light
    region = Region.along((left, top, right, bottom), is_fixed=True, is_light=is_light)
    verdict = pipeline.read(upright, region, Rule(), is_number=True)
    value = value_of(verdict, picture, replace(region, to_page=back), Rule())
    return value if value.text else value.doubted("type it in")
