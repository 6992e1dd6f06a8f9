"""Draw a reading on a copy of its picture, and show what the recogniser saw."""

from collections.abc import Sequence
from statistics import median

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.pictures.ink import Floats
from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.sources import Source, load_page
from inkdigit.reading import contract
from inkdigit.reading.results import Reading
from inkdigit.reading.sheets import Sheet

COLOURS = {"ok": "#0a7a3d", "unsure": "#c2410c", "empty": "#2563eb"}
SMALLEST_SIDE = 480  # a smaller picture is enlarged to make room for the labels
NUMBER_LABEL, CELL_LABEL = 0.35, 0.25  # in heights of the boxes
SHEET_WIDTH, CAPTION, ZOOM = 1400, 20, 2  # of the sheet of crops
SPELLED_OUT = str.maketrans({"½": " 1/2", "¼": " 1/4", "¾": " 3/4"})  # the built-in font has no fractions


def draw_overlay(source: Source, reading: Reading | Sheet) -> Image.Image:
    """The page that `reading` came from, with each value's box and text. Unsure ones are orange, and blanks blue."""
    return draw_on(load_page(source, reading.page - 1, "RGB"), reading)


def draw_on(picture: Picture, reading: Reading | Sheet) -> Image.Image:
    image = Image.fromarray(picture.pixels).convert("RGB")
    if (zoom := SMALLEST_SIDE / max(image.size)) > 1:
        image = image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.BICUBIC)
    cells = [cell for table in reading.tables or () for row in table.cells for cell in row]
    values = cells or (reading.numbers if isinstance(reading, Reading) else [*reading.values.values()])
    are_loose = isinstance(reading, Reading) and not cells
    draw, scale = ImageDraw.Draw(image), image.width / picture.width
    heights = [min(right - left, bottom - top) for left, top, right, bottom in (value.box for value in values)]
    share = NUMBER_LABEL if are_loose else CELL_LABEL
    size = max(12, min(share * scale * median(heights or [0]), max(image.size) / 24))
    pad, font = size / 5, ImageFont.load_default(round(size))
    for value in values:
        rim = pad * are_loose
        left, top, right, bottom = np.array(value.box) * scale + (-rim, -rim, rim, rim)
        outline = [(x * scale, y * scale) for x, y in value.corners]
        outline = outline or [(left, top), (right, top), (right, bottom), (left, bottom)]
        draw.line([*outline, outline[0]], COLOURS[value.status], max(2, round(size / 10)), "curve")
    for value in (value for value in values if value.status != "empty"):
        label = value.text.translate(SPELLED_OUT) + "?" * (value.status == "unsure")
        label += f" ({int(value.confidence * 100)}%)" * are_loose
        width, height = font.getlength(label) + 2 * pad, size + pad
        if are_loose:
            x, y = np.array(value.box[:2]) * scale - (pad, pad + height)
        else:  # cells have no room between them, so their labels stand on their top lines
            x, y = np.array(min(value.corners or [value.box[:2]], key=sum)) * scale - (0, height / 2)
        x, y = max(min(x, image.width - width), 0), max(y, 0)
        draw.rectangle((x, y, x + width, y + height), fill=COLOURS[value.status])
        draw.text((x + pad, y + height / 2), label, font=font, fill="white", anchor="lm")
    return image


def draw_crops(crops: Sequence[tuple[Floats, str]]) -> Image.Image:
    """Each under what was said of it. Ink is black, its colour blue, the reference pink, and what to read yellow."""
    places, x, y, step = [], 0, 0, ZOOM * contract.CROP_HEIGHT + CAPTION
    for channels, _ in crops:
        x, y = (0, y + step) if x and x + ZOOM * channels.shape[2] > SHEET_WIDTH else (x, y)
        places.append((x, y))
        x += ZOOM * channels.shape[2] + CAPTION
    sheet = Image.new(
        "RGB", (max([SHEET_WIDTH, *(ZOOM * channels.shape[2] for channels, _ in crops)]), y + step), "silver"
    )
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(CAPTION - 4)
    for ((ink, colour, mask, reference), said), (x, y) in zip(crops, places, strict=True):
        paper = 1 - np.stack([mask < 0, reference + (mask < 0), (mask > 0) + (mask < 0)], axis=2) * 0.25
        shades = paper * (1 - ink[..., None]) + colour[..., None] * (0, 0, 1)
        tile = Image.fromarray((255 * shades.clip(0, 1)).astype(np.uint8))
        sheet.paste(tile.resize((ZOOM * tile.width, ZOOM * tile.height), Image.Resampling.NEAREST), (x, y + CAPTION))
        draw.text((x, y), f"[{said.translate(SPELLED_OUT)}]", "black", font)
    return sheet
