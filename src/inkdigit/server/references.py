"""A form's reference as a picture of its own, under a name that no scan has."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from inkdigit.files import png_bytes
from inkdigit.pictures.sources import checksum_of, count_pages, load_page
from inkdigit.reading.pipeline import Pipeline
from inkdigit.server.orientation import detected_turn

ORIGIN = re.compile(r"reference-sha[0-9a-f]{12}-[0-9]+")
QUALITY = 92


def origin(checksum: str | None, page: int) -> str:
    """The start of a reference's name, which says from which page of which file it was made."""
    return f"reference-{checksum}-{page}"


def origin_of(page: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    """The origin of the reference of a form's page. The form must have been checked already."""
    made_here = ORIGIN.match(page["reference"])
    return made_here[0] if made_here else origin(checksum_of(files[page["reference"]]), page.get("page", 1))


def made_reference(name: str, content: bytes, page: int, turn: int | None, pipeline: Pipeline) -> tuple[str, bytes]:
    """The name and bytes of one page, set upright. It is a JPEG or a PNG, whichever is smaller."""
    pixels = load_page(content, page - 1).pixels
    turn = detected_turn(pixels, pipeline) if turn is None else turn
    image = Image.fromarray(np.rot90(pixels, -turn))
    image.save(photo := io.BytesIO(), "JPEG", quality=QUALITY)
    suffix, made = min((".png", png_bytes(image)), (".jpg", photo.getvalue()), key=lambda each: len(each[1]))
    start = origin_of({"reference": name, "page": page}, {name: content})
    return f"{start}-{image.width}x{image.height}-{(checksum_of(made) or '')[-4:]}{suffix}", made


def standing_alone(page: Mapping[str, Any], files: Mapping[str, bytes]) -> tuple[dict[str, Any], bytes]:
    """A form's page and its reference, which is renamed and taken out of any stack that it came in."""
    name, content = page["reference"], files[page["reference"]]
    if count_pages(content) == 1:
        suffix = re.search(r"(\.\w{1,5})?$", name, re.ASCII)
        is_ours = ORIGIN.match(name) and re.fullmatch(r"[\w.-]+", name)
        return {
            **page,
            "reference": name if is_ours else origin_of(page, files) + (suffix[0] if suffix else ""),
        }, content
    picture = load_page(content, page.get("page", 1) - 1)
    alone = {"reference": f"{origin_of(page, files)}.png", "size": page.get("size", [picture.width, picture.height])}
    return alone | {"fields": page.get("fields", [])}, png_bytes(Image.fromarray(picture.pixels))
