"""`inkdigit read` beside RapidOCR and Tesseract on real pictures: accuracy, whole-folder time and a cold start.

    python benchmarks/read_pictures.py FOLDER --peer-python PYTHON

FOLDER holds the pictures by group, their labels.csv and score.py. PYTHON has what peers/ocr.py needs.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path

from timing import INKDIGIT, PEERS, machine, timed

COLD_STARTS = 5
MEASURES = [
    *((group, "exact") for group in ("digit", "number", "cheque", "register", "none")),
    ("page", "digit_error"),
    ("digit", "marks"),
    ("number", "marks"),
    ("number", "split"),
    ("cheque", "split"),
    ("all", "accepted"),
    ("all", "wrong_if_accepted"),
]


def measure(command: list[object], pictures: list[Path], folder: Path) -> dict[str, float]:
    whole = timed(*command, *pictures)
    scorer = [sys.executable, folder / "score.py", folder, "--json"]
    scores = json.loads(subprocess.run(scorer, input=whole.output, capture_output=True, text=True, check=True).stdout)
    one_number = next(path for path in pictures if path.parent.name == "number")
    return {f"{group} {name} %": scores[group][name] for group, name in MEASURES} | {
        "folder, s": whole.seconds,
        "cold start, s": statistics.median(timed(*command, one_number).seconds for _ in range(COLD_STARTS)),
        "peak memory, MB": whole.megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--peers", nargs="*", default=["rapidocr", "rapidocr-line", "tesseract"])
    arguments = parser.parse_args()
    with (arguments.folder / "labels.csv").open(encoding="utf-8") as labels:
        pictures = [arguments.folder / row["path"] for row in csv.DictReader(labels)]
    commands = {"inkdigit": [INKDIGIT, "read", "--format", "jsonl"]}
    commands |= {peer: [arguments.peer_python, PEERS / "ocr.py", peer] for peer in arguments.peers}
    results = {name: measure(command, pictures, arguments.folder) for name, command in commands.items()}

    print(f"{machine()}\n{'':26}" + "".join(f"{name:>15}" for name in results))
    for row in results["inkdigit"]:
        print(f"{row:26}" + "".join(f"{result[row]:15.2f}" for result in results.values()))
    for peer in arguments.peers:
        folder, cold = (results[peer][row] / results["inkdigit"][row] for row in ("folder, s", "cold start, s"))
        print(f"Against {peer}: {folder:.1f} times as fast on the folder, {cold:.1f} times from a cold start")


if __name__ == "__main__":
    main()
