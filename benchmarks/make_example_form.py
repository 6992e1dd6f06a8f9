"""Write examples/form: a small form, a class list, and six sheets filled in from MNIST's test digits.

python benchmarks/make_example_form.py
"""

import random
from pathlib import Path

import numpy as np

import inkdigit

import made_up_sheets as sheets

FOLDER = Path(__file__).parents[1] / "examples/form"
CLASS = ("00471256", "20243318", "20250947", "20267702", "20281465", "20295530")


def main() -> None:
    test, rng = inkdigit.load_mnist().test[:1000], random.Random(1)
    (writer,) = sheets.writers_of(test.images, test.labels, np.zeros(len(test)))
    layout = sheets.exam_cover((1654, 1170))
    layout.save(FOLDER, CLASS)
    values = [sheets.random_values(rng, student) for student in CLASS]
    values[2]["q4"], values[4]["id"] = "14", "20289999"  # a mark out of range, and a student who is not on the list
    pages = [
        sheets.captured(sheets.filled(layout, each, writer, rng), rng, index % 3 == 1)
        for index, each in enumerate(values)
    ]
    first, *rest = (page.reduce(2) for page in pages)
    first.save(
        FOLDER / "sheets.pdf",
        save_all=True,
        append_images=rest,
        resolution=100,
        quality=60,
        creationDate=None,
        modDate=None,
    )
    print(*values, sep="\n")


if __name__ == "__main__":
    main()
