"""A picture of a data set: one row of examples for each class."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.datasets.dataset import Dataset
from inkdigit.errors import naming_missing_extra
from inkdigit.formatting import printable
from inkdigit.notebooks import note_in_notebook

EXAMPLES = 20
CELL = 56
GAP = 2
MOST_CHARACTERS = 40


def contact_sheet(dataset: Dataset, on_note: Callable[[str], None] = note_in_notebook) -> Image.Image:
    """Draw the first training images of each class beside its name.

    If a name needs a font that is missing, `on_note` is called with the font to install.
    """
    pitch, names = CELL + GAP, [printable(name)[:MOST_CHARACTERS] for name in dataset.classes]
    font = _font("".join(names), on_note)
    left = max(round(max(map(font.getlength, names))) + 8 * GAP, pitch)
    sheet = Image.new("L", (left + pitch * EXAMPLES, pitch * len(names) + GAP), "white")
    draw = ImageDraw.Draw(sheet)
    for label, name in enumerate(names):
        top = GAP + label * pitch
        draw.text((left / 2, top + CELL / 2), name, font=font, fill="black", anchor="mm")
        for column, row in enumerate(np.flatnonzero(dataset.train.labels == label)[:EXAMPLES]):
            example = Image.fromarray(dataset.train.images[row]).resize((CELL, CELL), Image.Resampling.NEAREST)
            sheet.paste(example, (left + column * pitch, top))
    return sheet


def _font(text: str, on_note: Callable[[str], None]) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow draws with one font, and its own has little more than English needs."""
    if text.isascii():
        return ImageFont.load_default(CELL // 2)
    with naming_missing_extra():
        from inkdigit.plotting.fallback_fonts import fonts_for

    if (fonts := fonts_for(text)).advice:
        on_note(fonts.advice)
    return ImageFont.truetype(fonts.files[:2][-1], CELL // 2)
