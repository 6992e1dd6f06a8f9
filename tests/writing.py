"""Test pictures, written with MNIST's test digits by other code than that which trains the reader."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkdigit.datasets.mnist import load_mnist_test

HEIGHT = 60
CLEAR_EXAMPLES = {"0": 3, "1": 2, "2": 1, "3": 30, "4": 4, "5": 15, "6": 21, "7": 0, "8": 110, "9": 12}
STROKES = {
    ".": [[(4, 54), (6, 60)]],
    ",": [[(14, 52), (12, 64), (4, 76)]],
    "-": [[(0, 32), (30, 30)]],
    "+": [[(0, 32), (36, 30)], [(18, 13), (18, 49)]],
    "/": [[(40, 0), (4, 70)]],
    ":": [[(5, 18), (6, 25)], [(4, 46), (5, 53)]],
    "½": [[(12, 0), (10, 28)], [(42, 2), (8, 64)], [(33, 44), (41, 37), (50, 41), (48, 50), (33, 66), (56, 65)]],
}


def clear_writer():
    """For made-up sheets and tables."""
    return {digit: [load_mnist_test().images[row] / np.float32(255)] for digit, row in CLEAR_EXAMPLES.items()}


def glyph(character):
    """Light ink on dark, cropped to its sides, with room below the line."""
    ink = Image.new("L", (2 * HEIGHT, 3 * HEIGHT // 2))
    if character.isdigit():
        digit = Image.fromarray(load_mnist_test().images[CLEAR_EXAMPLES[character]])
        digit = digit.crop(digit.getbbox())
        ink.paste(digit.resize((digit.width * HEIGHT // digit.height, HEIGHT), Image.Resampling.BICUBIC))
    elif character == " ":
        return Image.new("L", (HEIGHT, ink.height))
    else:
        for stroke in STROKES[character]:
            ImageDraw.Draw(ink).line(stroke, 255, 5 if character == "½" else 7)
    left, _, right, _ = ink.getbbox()
    return ink.crop((left, 0, right, ink.height))


def ink_of(text, gap=12, margin=40):
    rows = [[glyph(character) for character in row] for row in text.split("\n")]
    width = max(sum(part.width + gap for part in row) - gap for row in rows)
    ink = Image.new("L", (width + 2 * margin, (2 * len(rows) - 1) * HEIGHT + 2 * margin))
    for index, row in enumerate(rows):
        x = margin
        for part in row:
            ink.paste(255, (x, margin + 2 * HEIGHT * index), part)
            x += part.width + gap
    return ink


def written(text, **spacing):
    """Black on white."""
    return ImageOps.invert(ink_of(text, **spacing))


def printed(text, size=48):
    picture = Image.new("L", (size * len(text), 2 * size), 255)
    ImageDraw.Draw(picture).text((size / 2, size / 3), text, 0, ImageFont.load_default(size))
    return picture


def encoded(image, format="PNG", **options):
    content = io.BytesIO()
    image.save(content, format, **options)
    return content.getvalue()


def shadowed(image):
    light = np.where(np.arange(image.width) < image.width // 2, 0.45, 1) * np.linspace(0.7, 1, image.height)[:, None]
    return Image.fromarray((np.asarray(image) * light).astype(np.uint8))


PEN_FORMS = {
    "0": [[(30 - 30 * np.sin(turn), 50 - 50 * np.cos(turn)) for turn in np.arange(0, 6.5, 0.25)]],
    "1": [[(20, 0), (20, 100)]],
    "4": [[(25, 0), (0, 62), (65, 62)], [(48, 20), (46, 100)]],
    "7": [[(0, 0), (60, 0), (20, 100)]],
    "-": [[(0, 52), (45, 50)]],
    ".": [[(5, 98)]],
    " ": [],
}


def pen_strokes(text):
    """As a mouse draws them, 100 high."""
    strokes, left = [], 20
    for character in text:
        strokes += [[(float(left + x), float(20 + y)) for x, y in stroke] for stroke in PEN_FORMS[character]]
        left += 25 + max((x for stroke in PEN_FORMS[character] for x, _ in stroke), default=50)
    return strokes


def two_lines():
    return [*pen_strokes("740"), *([(x, y + 140) for x, y in stroke] for stroke in pen_strokes("1"))]


def ones_and_slashes():
    """Drawings that go by small steps from 710 to 7/0."""
    lines = [[(140 + 4 * x, 20 - 3 * x), (140 - 5 * x, 120 + 4 * x)] for x in (1, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 8)]
    return [[*pen_strokes("7 0"), line] for line in lines]
