"""The reader on glyphs that it never trained on: single digits from other data sets, and numbers with marks.

python benchmarks/read_digits.py DATA [--split test] [--limit N]

DATA holds evaluate/usps.npz, evaluate/cvl.npz and train/bhmsds_symbols.npz. The numbers are put together from
MNIST's test digits and that set's dots, dashes and slashes, none of which the reader's training uses.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import inkdigit

NUMBERS = 1_000
HEIGHT = 40
# For each mark: its class in the symbol set, and the ranges of its longer side and of its middle, in digit heights.
MARKS = {
    ".": ("dot", (0.1, 0.18), (0.85, 1.0)),
    ",": ("slash", (0.3, 0.45), (0.95, 1.1)),
    "-": ("minus", (0.4, 0.7), (0.4, 0.6)),
}


def fitted(ink: np.ndarray, longer_side: float) -> Image.Image:
    glyph = Image.fromarray(ink)
    glyph = glyph.crop(glyph.point(lambda value: value > 60).getbbox())
    zoom = longer_side / max(glyph.size)
    return glyph.resize([max(round(side * zoom), 3) for side in glyph.size], Image.Resampling.BICUBIC)


def random_number(rng: random.Random) -> str:
    whole, fraction = (str(rng.randrange(10 ** rng.randint(1, most))) for most in (3, 2))
    sign, mark = rng.choice([("", "."), ("", ","), ("-", ""), ("-", "."), ("-", ",")])
    return sign + whole + (mark and mark + fraction)


def write(text: str, glyphs: dict[str, np.ndarray], rng: random.Random) -> Image.Image:
    ink, x = Image.new("L", (HEIGHT * (len(text) + 3), 3 * HEIGHT)), HEIGHT
    for character in text:
        _, sides, middles = MARKS.get(character, (None, (0.9, 1.1), (0.45, 0.55)))
        glyph = fitted(rng.choice(glyphs[character]), HEIGHT * rng.uniform(*sides))
        ink.paste(255, (x, round(HEIGHT * (1 + rng.uniform(*middles)) - glyph.height / 2)), glyph)
        x += glyph.width + round(HEIGHT * rng.uniform(0.05, 0.3))
    return ImageOps.invert(ink)


def marked_numbers(data: Path, split: str, count: int) -> tuple[list[Image.Image], list[str]]:
    digits = inkdigit.load_mnist().splits["test" if split == "test" else "validation"]
    glyphs = {str(digit): digits.images[digits.labels == digit] for digit in range(10)}
    with np.load(data / "train/bhmsds_symbols.npz") as symbols:
        for mark, (name, *_) in MARKS.items():
            glyphs[mark] = 255 - symbols["x"][symbols["classes"][symbols["y"]] == name]
    rng = random.Random(split)
    texts = [random_number(rng) for _ in range(count)]
    return [write(text, glyphs, rng) for text in texts], texts


def single_digits(path: Path, split: str, limit: int | None) -> tuple[list[np.ndarray], list[str]]:
    with np.load(path) as arrays:
        images, labels = arrays[f"x_{split}"], arrays[f"y_{split}"]
    rows = np.random.default_rng(0).permutation(len(labels))[:limit]
    return list(images[rows]), [str(label) for label in labels[rows]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("test", "train"), default="test", help="tune on train")
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    sets = {
        name: single_digits(arguments.data / f"evaluate/{name}.npz", arguments.split, arguments.limit)
        for name in ("usps", "cvl")
    }
    sets["marks"] = marked_numbers(arguments.data, arguments.split, arguments.limit or NUMBERS)
    for name, (pictures, texts) in sets.items():
        right = sum(reading.text == text for reading, text in zip(inkdigit.read_pages(*pictures), texts, strict=True))
        print(f"{name:6} {right / len(texts):.2%} of {len(texts):,} exact", flush=True)


if __name__ == "__main__":
    main()
