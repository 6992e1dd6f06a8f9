"""A table with printed words and handwritten numbers, for the tests and the example."""

import random
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from made_up_sheets import Layout, Writer, filled

WIDTH, HEIGHT, MARGIN = 320, 100, 110  # of a cell; and around the table


def table(rows: Sequence[Sequence[str]], writer: Writer, rng: random.Random, is_ruled: bool = True) -> Image.Image:
    page = Image.new("L", (WIDTH * len(rows[0]) + 2 * MARGIN, HEIGHT * len(rows) + 2 * MARGIN), "white")
    draw, boxes, numbers = ImageDraw.Draw(page), {}, {}
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            left, top = MARGIN + WIDTH * x, MARGIN + HEIGHT * y
            if is_ruled:
                draw.rectangle((left - 1, top - 1, left + WIDTH + 1, top + HEIGHT + 1), outline=70, width=3)
            if text[:1].isalpha():
                draw.text((left + 22, top + HEIGHT / 2), text, 0, ImageFont.load_default(38), "lm")
            else:
                boxes[f"{y} {x}"], numbers[f"{y} {x}"] = (left + 8, top, left + WIDTH, top + HEIGHT), text
    return filled(Layout(page, boxes), numbers, writer, rng)
