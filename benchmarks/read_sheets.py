"""Accuracy and speed of `inkdigit read --form` on 300 made-up sheets of two forms.

    python benchmarks/read_sheets.py CVL.npz FOLDER [--peer-python PYTHON] [--part train]

The sheets are kept in FOLDER. Tune on the writers of the train part; the test part has others.
"""

import argparse
import json
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import made_up_sheets as sheets
from timing import INKDIGIT, PEERS, machine, timed

LAYOUTS = {"exam": sheets.exam_cover, "lab": sheets.lab_sheet}
UNLISTED_EVERY = 30
PEER_PAGES = 30


def make_stack(name: str, folder: Path, cvl: Path, part: str, count: int) -> None:
    layout, rng = LAYOUTS[name](), random.Random(name + part)
    with np.load(cvl) as data:
        writers = sheets.writers_of(255 - data[f"x_{part}"], data[f"y_{part}"], data[f"writer_{part}"])
    # As in a real class, the IDs share their first digits, and some differ in only one.
    students = [str(number) for number in rng.sample(range(20_240_000, 20_300_000), count)]
    truth = [sheets.random_values(rng, student) for student in students]
    layout.save(folder / "plain")
    layout.save(folder / "listed", [x for index, x in enumerate(students) if index % UNLISTED_EVERY])
    pages = [
        sheets.captured(sheets.filled(layout, x, rng.choice(writers), rng), rng, rng.random() < 0.5) for x in truth
    ]
    pages[0].save(folder / "stack.pdf", save_all=True, append_images=pages[1:], resolution=200)
    for index, page in enumerate(pages[:PEER_PAGES]):
        page.save(folder / f"page{index}.jpg")
    (folder / "truth.json").write_text(json.dumps(truth))


def tally(table: Path, truth: list[dict[str, str]]) -> Counter:
    counts = Counter()
    with table.open(encoding="utf-8") as file:
        for index, (row, values) in enumerate(zip(map(json.loads, file), truth, strict=True)):
            for name, text in values.items():
                value = row["fields"].get(name, {"text": None, "status": "unsure"})
                is_right, is_ok = value["text"] == text, value["status"] != "unsure"
                counts.update(fields=1, right=is_right, ok=is_ok, wrong_ok=is_ok and not is_right)
                if name == "id" and index % UNLISTED_EVERY:
                    counts.update(ids=1, right_ids=is_right)
                elif name == "id":
                    counts.update(unlisted=1, flagged=not is_ok)
            counts.update(failed=row["status"] == "error")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cvl", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("train", "test"), default="test")
    parser.add_argument("--sheets", type=int, default=150, help="of each form")
    parser.add_argument("--peer-python")
    arguments = parser.parse_args()
    folders = {name: arguments.folder / name for name in LAYOUTS}
    with ProcessPoolExecutor() as pool:
        missing = [name for name, folder in folders.items() if not (folder / "truth.json").exists()]
        for job in [
            pool.submit(make_stack, x, folders[x], arguments.cvl, arguments.part, arguments.sheets) for x in missing
        ]:
            job.result()

    print(machine())
    pages = 2 * arguments.sheets
    for rules in ("plain", "listed"):
        counts, runs = Counter(), []
        for folder in folders.values():
            form, out = folder / rules / "form.toml", folder / f"{rules}.jsonl"
            runs.append(
                timed(
                    INKDIGIT, "read", folder / "stack.pdf", "--form", form, "--out", out, "--overwrite", may_fail=True
                )
            )
            counts += tally(out, json.loads((folder / "truth.json").read_text()))
        seconds = sum(run.seconds for run in runs)
        print(
            f"{rules:7}exact {counts['right'] / counts['fields']:.2%}  ok {counts['ok'] / counts['fields']:.2%}  "
            f"wrong among ok {counts['wrong_ok'] / counts['ok']:.2%}  IDs {counts['right_ids'] / counts['ids']:.2%}  "
            f"unlisted flagged {counts['flagged']} of {counts['unlisted']}  pages failed {counts['failed']}  "
            f"{pages} pages in {seconds:.1f} s, peak {max(run.megabytes for run in runs):.0f} MB"
        )
    if arguments.peer_python:
        sample = [folder / f"page{index}.jpg" for folder in folders.values() for index in range(PEER_PAGES // 2)]
        peer = timed(arguments.peer_python, PEERS / "ocr.py", "rapidocr", *sample).seconds
        ratio = peer / len(sample) * pages / seconds
        print(f"RapidOCR: {len(sample)} pages in {peer:.1f} s; inkdigit is {ratio:.1f} times as fast")


if __name__ == "__main__":
    main()
