"""A picture of a data set: one row of examples for each class."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.datasets.dataset import Dataset

EXAMPLES = 20
CELL = 56
GAP = 2


def contact_sheet(dataset: Dataset) -> Image.Image:
    """The first training images of each class, behind its name."""
    pitch = CELL + GAP
    sheet = Image.new("L", (pitch * (EXAMPLES + 1), pitch * len(dataset.classes) + GAP), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(CELL // 2)
    for label, name in enumerate(dataset.classes):
        top = GAP + label * pitch
        draw.text((CELL / 2, top + CELL / 2), name, font=font, fill="black", anchor="mm")
        for column, row in enumerate(np.flatnonzero(dataset.train.labels == label)[:EXAMPLES], 1):
            example = Image.fromarray(dataset.train.images[row]).resize((CELL, CELL), Image.Resampling.NEAREST)
            sheet.paste(example, (column * pitch, top))
    return sheet
