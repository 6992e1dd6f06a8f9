"""CPU time and peak memory of `inkdigit read --form --out` on a stack of 300 pages and on one of 3,000.

python benchmarks/long_stacks.py [--pages 300 3000] [--inputs pdf tif folder] [--out xlsx csv] [--real 12]

Reading a page takes as long in any stack, and would hide what grows. So a stand-in makes up each page's six values,
with crops and rival IDs. The files, the class list, the joint assignment, the journal and the table are real.
The last --real pages are filled-in forms, and are really read before the stand-in answers. So the peak includes what
reading takes, on top of all that has grown by then. With --real 0 no page is read.
"""

import argparse
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import count, product
from pathlib import Path

from timing import machine, timed

EXAMPLE = Path(__file__).parents[1] / "examples/form/sheets.pdf"
TINY = 64  # pixels in the side of a page that is not read
FIRST_ID = 20_240_000
CROP = (88, 240)  # rows and columns, as on the example form


def make_inputs(folder: Path, pages: int, kinds: list[str], real: int) -> None:
    from PIL import Image

    from inkdigit.pictures.sources import load_page

    import made_up_sheets as sheets

    sheets.exam_cover((1654, 1170)).save(folder, [str(FIRST_ID + index) for index in range(pages)])
    form, tiny = Image.fromarray(load_page(EXAMPLE).pixels), Image.new("L", (TINY, TINY), "gray")

    for kind in kinds:  # copies, since Pillow keeps the options of one format on a picture
        stack = [tiny.copy()] * (pages - real) + [form.copy()] * min(real, pages)
        if kind == "folder":
            (folder / "stack.folder").mkdir()
            for index, page in enumerate(stack):
                page.save(folder / f"stack.folder/{index}.jpg")
        else:
            stack[0].save(folder / f"stack.{kind}", save_all=True, append_images=stack[1:], resolution=200)


def read_with_stand_in() -> None:
    import numpy as np

    from inkdigit import Sheet, Value
    from inkdigit.cli import main
    from inkdigit.forms.form_reader import FormReader
    from inkdigit.pictures.thumbnails import jpeg_bytes

    students, rng, noise = count(FIRST_ID), random.Random(0), np.random.default_rng(0)

    def value(field, number: int) -> Value:
        crop, doubt = jpeg_bytes(noise.integers(200, 216, CROP, np.uint8)), 0.3 if rng.random() < 0.2 else 0.01
        status, reason = ("unsure", "hard to read") if doubt > 0.1 else ("ok", None)
        rivals, corners = {str(number + n): doubt / 2**n for n in range(1, 9)}, noise.integers(0, 999, (4, 2)).tolist()
        return Value(str(number), status, 1 - doubt, reason, field.box, crop, alternatives=rivals, corners=corners)

    def read(self, picture, file, page):
        if picture.width > 2 * TINY:
            really_read(self, picture, file, page)
        values = {x.name: value(x, next(students) if x.unique else rng.randint(0, 10)) for x in self.form.fields}
        return [Sheet(file, page, values, form_page=1)]

    really_read, FormReader.read = FormReader.read, read
    main()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", nargs="+", type=int, default=[300, 3000])
    parser.add_argument("--inputs", nargs="+", default=["pdf", "tif", "folder"])
    parser.add_argument("--out", nargs="+", default=["xlsx", "csv"])
    parser.add_argument("--real", type=int, default=12)
    arguments = parser.parse_args()
    print(machine())
    for pages in arguments.pages:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's, so keep that small
                pool.submit(make_inputs, folder, pages, arguments.inputs, arguments.real).result()
            for kind, suffix in product(arguments.inputs, arguments.out):
                options = "--form", folder / "form.toml", "--out", folder / f"{kind}.{suffix}"
                run = timed(sys.executable, __file__, "read", folder / f"stack.{kind}", *options)
                print(f"{pages:5} {kind:7}{suffix:6}{run.cpu_seconds:7.1f} s of CPU{run.megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    read_with_stand_in() if sys.argv[1:2] == ["read"] else main()
