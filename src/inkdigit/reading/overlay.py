"""Draw a reading on a copy of its picture."""

from statistics import median

from PIL import Image, ImageDraw, ImageFont

from inkdigit.pictures.sources import Source, load_page
from inkdigit.reading.results import Reading

COLOURS = {"ok": "#0a7a3d", "unsure": "#c2410c"}
SMALLEST_SIDE = 480  # a smaller picture is enlarged to make room for the labels


def draw_overlay(source: Source, reading: Reading) -> Image.Image:
    """The page that `reading` came from, with each number's box, text and confidence. Unsure ones are orange."""
    image = Image.fromarray(load_page(source, reading.page - 1, "RGB").pixels)
    if (zoom := SMALLEST_SIDE / max(image.size)) > 1:
        image = image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.BICUBIC)
    draw, scale = ImageDraw.Draw(image), image.width / reading.width
    heights = [min(right - left, bottom - top) for left, top, right, bottom in (n.box for n in reading.numbers)]
    size = max(12, min(0.35 * scale * median(heights or [0]), max(image.size) / 24))
    pad, font = size / 5, ImageFont.load_default(round(size))
    for number in reading.numbers:
        left, top, right, bottom = (side * scale for side in number.box)
        colour = COLOURS[number.status]
        draw.rectangle(
            (left - pad, top - pad, right + pad, bottom + pad), outline=colour, width=max(2, round(size / 10))
        )
        label = f"{number.text}{'?' if number.status == 'unsure' else ''} ({int(number.confidence * 100)}%)"
        width, height = font.getlength(label) + 2 * pad, size + pad
        x, y = max(min(left - pad, image.width - width), 0), max(top - pad - height, 0)
        draw.rectangle((x, y, x + width, y + height), fill=colour)
        draw.text((x + pad, y + height / 2), label, font=font, fill="white", anchor="lm")
    return image
