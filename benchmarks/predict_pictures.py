"""A freshly trained `fast` run on real pictures of one digit.

python benchmarks/predict_pictures.py FOLDER

FOLDER holds the pictures and their labels.csv.
"""

import csv
import sys
import tempfile
from pathlib import Path

import inkdigit


def main() -> None:
    folder = Path(sys.argv[1])
    with (folder / "labels.csv").open(encoding="utf-8") as labels:
        digits = {folder / row["path"]: row["text"] for row in csv.DictReader(labels) if row["group"] == "digit"}
    with tempfile.TemporaryDirectory() as out:
        predictions = inkdigit.predict(inkdigit.train("fast", out=out), *digits)
    right = sum(prediction.predicted == text for prediction, text in zip(predictions, digits.values(), strict=True))
    print(f"{right / len(digits):.1%} of {len(digits)} right")


if __name__ == "__main__":
    main()
