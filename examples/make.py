"""Draw the example pictures from MNIST's test digits, and the README's overlay of one.

python examples/make.py
"""

import random
from pathlib import Path

import numpy as np
from inkdigit.synthesis.sheet import Sheet
from PIL import Image, ImageDraw

import inkdigit
from inkdigit.synthesis.camera import photograph
from inkdigit.synthesis.fonts import Font
from inkdigit.synthesis.glyph_sets import from_bitmaps
from inkdigit.synthesis.hands import Hand
from inkdigit.synthesis.pens import Pen
from inkdigit.synthesis.stock import Stock

HERE = Path(__file__).parent
ROWS = (("20481", "7.5"), ("13706", "9"), ("58329", "-3"))


def writer(seed: int) -> tuple[Hand, Pen, random.Random]:
    test, rng = inkdigit.load_mnist().test, random.Random(seed)
    hand = Hand(Stock([from_bitmaps(test.images, map(str, test.labels))], [], [Font()]), rng)
    hand.gap = 0.14
    return hand, Pen(rng, False), rng


def notebook(seed: int) -> Image.Image:
    """Blue ink on ruled paper, lying askew on a desk, under a shadow."""
    hand, pen, rng = writer(seed)
    sheet = Sheet(720, 400, 48, rng)
    for row, texts in enumerate(ROWS):
        for x, text in zip((110, 510), texts, strict=True):
            writing = pen.draw(hand, text, sheet.size)
            sheet.paste(writing, x, 115 + 105 * row - np.median(writing.boxes[:, 3]))
    page = Image.new("RGB", (sheet.width, sheet.height), "#f7f3e6")
    draw = ImageDraw.Draw(page)
    for y in range(15, sheet.height, 105):
        draw.line((0, y, sheet.width, y), "#a9bfd6", 2)
    draw.line((70, 0, 70, sheet.height), "#e0a0a0", 2)
    page.paste("#1b2a80", mask=Image.fromarray((255 * sheet.ink).astype(np.uint8)))
    photo = np.asarray(page.rotate(3, Image.Resampling.BICUBIC, expand=True, fillcolor="#4a3526"))
    y, x = np.indices(photo.shape[:2])
    light = 0.84 + 0.16 * np.tanh((560 - x - 0.5 * y) / 40)
    return Image.fromarray((photo * light[..., None]).astype(np.uint8))


def amount(seed: int) -> Image.Image:
    hand, pen, _ = writer(seed)
    ink = np.pad(pen.draw(hand, "1.250.-", 48).ink, 12)
    return Image.fromarray(photograph(ink, 48, random.Random(0)))


def drawing() -> Image.Image:
    """A crossed 7 on a transparent canvas."""
    canvas = Image.new("RGBA", (280, 280))
    for stroke in ([(80, 66), (140, 58), (196, 60), (160, 140), (128, 226)], [(112, 148), (204, 140)]):
        ImageDraw.Draw(canvas).line(stroke, "black", 9, joint="curve")
    return canvas


if __name__ == "__main__":
    notebook(seed=4).save(HERE / "notebook.jpg", quality=88)
    amount(seed=1).save(HERE / "amount.jpg", quality=88)
    drawing().save(HERE / "drawing.png")
    photo = HERE / "notebook.jpg"
    inkdigit.draw_overlay(photo, inkdigit.read(photo)).save(HERE.parent / "docs/images/overlay.jpg", quality=90)
