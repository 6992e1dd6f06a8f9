"""Time and peak memory of `inkdigit read` on large made-up inputs.

python benchmarks/read_large.py
"""

import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

from timing import INKDIGIT, machine, timed

EXAMPLE = Path(__file__).parents[1] / "examples/notebook.jpg"
A4_AT_200_DPI = (1654, 2339)
FIFTY_MEGAPIXELS = (8160, 6120)


def make_inputs(folder: Path) -> list[Path]:
    with Image.open(EXAMPLE) as example:
        photo, page = example.resize(FIFTY_MEGAPIXELS), Image.new("L", A4_AT_200_DPI, "white")
        for top in (300, 1300):
            page.paste(example, (400, top))
    photo.save(folder / "50 megapixels.jpg")
    photo.convert("RGBA").save(folder / "50 megapixels.png", compress_level=1)
    for count in (30, 300):
        page.save(folder / f"{count} pages.pdf", save_all=True, append_images=[page] * (count - 1), resolution=200)
    (folder / "8 photos").mkdir()
    for index in range(8):
        (folder / f"8 photos/{index}.png").hardlink_to(folder / "50 megapixels.png")
    return sorted(folder.iterdir())


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's, so keep that small
            inputs = pool.submit(make_inputs, Path(folder)).result()
        for path in inputs:
            run = timed(INKDIGIT, "read", path, "--format", "jsonl")
            numbers = sum(len(json.loads(line)["numbers"]) for line in run.output.splitlines())
            print(f"{path.name:20}{run.seconds:7.1f} s{run.megabytes:7.0f} MB{numbers:7} numbers", flush=True)


if __name__ == "__main__":
    main()
