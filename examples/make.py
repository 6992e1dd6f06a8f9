"""Make the examples from MNIST's test digits, and the manual's pictures of them.

python examples/make.py

The picture of the workbook needs LibreOffice. Afterwards, run `python tests/test_reference.py`.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import inkdigit
from inkdigit.pictures.sources import load_page

HERE = Path(__file__).parent
IMAGES = HERE.parent / "docs/images"
sys.path.append(str(HERE.parent / "benchmarks"))

import made_up_sheets as sheets  # noqa: E402
import made_up_tables as tables  # noqa: E402

NOTES = (("20481", "7.5"), ("13706", "9"), ("58329", "-3"))
CLASS = ("00471256", "20243318", "20250947", "20267702", "20281465", "20295530")
PLANTS = (
    ("Plant", "Height cm", "Leaves", "Mass g"),
    ("Bean", "42.5", "8", "3.50"),
    ("Pea", "37.0", "", "2.75"),
    ("Maize", "96.5", "6", "8.20"),
    ("Wheat", "58.0", "5", "4.25"),
    ("Oat", "64.5", "7", "3.90"),
)


def writer() -> sheets.Writer:
    test = inkdigit.load_mnist().test[:1000]
    return sheets.writers_of(test.images, test.labels, np.zeros(len(test)))[0]


def on_a_desk(page: Image.Image, angle: float) -> Image.Image:
    """Askew, and under a shadow."""
    photo = np.asarray(page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="#4a3526"))
    y, x = np.indices(photo.shape[:2]) / photo.shape[1]
    light = 0.84 + 0.16 * np.tanh((0.76 - x - 0.5 * y) * 18)
    return Image.fromarray((photo * light[..., None]).astype(np.uint8))


def in_blue(page: Image.Image) -> Image.Image:
    return ImageOps.colorize(page, "#0b1a70", "#f7f3e6")


def notebook(rng: random.Random) -> Image.Image:
    page, boxes = Image.new("L", (720, 400), "white"), {}
    for y in range(15, page.height, 105):
        ImageDraw.Draw(page).line((0, y, page.width, y), 180, 2)
    for row, texts in enumerate(NOTES):
        boxes |= {text: (x, 55 + 105 * row, x, 115 + 105 * row) for x, text in zip((80, 500), texts, strict=True)}
    return on_a_desk(in_blue(sheets.filled(sheets.Layout(page, boxes), {x: x for x in boxes}, writer(), rng)), 3)


def table(rng: random.Random) -> Image.Image:
    return ImageOps.scale(on_a_desk(in_blue(tables.table(PLANTS, writer(), rng)), -2), 0.7)


def drawing() -> Image.Image:
    """A crossed 7 on a transparent canvas."""
    canvas = Image.new("RGBA", (280, 280))
    for stroke in ([(80, 66), (140, 58), (196, 60), (160, 140), (128, 226)], [(112, 148), (204, 140)]):
        ImageDraw.Draw(canvas).line(stroke, "black", 9, joint="curve")
    return canvas


def amount(rng: random.Random) -> Image.Image:
    layout = sheets.Layout(Image.new("L", (400, 110), 235), {"amount": (0, 0, 400, 100)})
    return sheets.filled(layout, {"amount": "1.250.-"}, writer(), rng)


def save_form(rng: random.Random) -> None:
    layout = sheets.exam_cover((1654, 1170))
    layout.save(HERE / "form", CLASS)
    values = [sheets.random_values(rng, student) for student in CLASS]
    values[2]["q4"], values[4]["id"] = "14", "20289999"  # a mark out of range, and a student who is not on the list
    first, *rest = (
        sheets.captured(sheets.filled(layout, each, writer(), rng), rng, index % 3 == 1).reduce(2)
        for index, each in enumerate(values)
    )
    options = {"resolution": 100, "quality": 60, "creationDate": None, "modDate": None}
    first.save(HERE / "form/sheets.pdf", save_all=True, append_images=rest, **options)


def beside_its_workbook(photo: Path) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        inkdigit.read_stack(photo, tables=True, out=Path(folder, "table.xlsx"))
        subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "table.xlsx"], cwd=folder, check=True)
        sheet = Image.fromarray(load_page(Path(folder, "table.pdf"), 0, "RGB").pixels).convert("RGB")
    sheet = ImageOps.contain(sheet.crop(ImageOps.invert(sheet).getbbox()), (1000, 360))
    both = Image.new("RGB", (660 + sheet.width, 360), "white")
    with Image.open(photo) as opened:
        both.paste(ImageOps.contain(opened, (630, 360)))
    both.paste(sheet, (650, (both.height - sheet.height) // 2))
    return both


if __name__ == "__main__":
    notebook(random.Random(4)).save(HERE / "notebook.jpg", quality=88)
    amount(random.Random(1)).save(HERE / "amount.jpg", quality=88)
    table(random.Random(0)).save(HERE / "table.jpg", quality=80)
    drawing().save(HERE / "drawing.png")
    save_form(random.Random(1))
    photo = HERE / "notebook.jpg"
    inkdigit.draw_overlay(photo, inkdigit.read(photo)).save(IMAGES / "overlay.jpg", quality=90)
    beside_its_workbook(HERE / "table.jpg").save(IMAGES / "table.jpg", quality=88)
