"""What adapting the reader to the cheques does, by three-fold cross-validation. The weights are thrown away.

python benchmarks/adapt_reader.py PICTURES
"""

import argparse
import csv
import tempfile
from pathlib import Path

import inkdigit
from inkdigit.reading.rules import digits_of

FOLDS = 3


def errors(reader: inkdigit.Reader, rows: list[tuple[Path, str]]) -> int:
    readings = reader.read_pages(*(path for path, _ in rows))
    return sum(digits_of(reading.text) != text for reading, (_, text) in zip(readings, rows, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.absolute()
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    cheques, digits = (
        [(folder / x["path"], x["text"]) for x in rows if x["group"] == name] for name in ("cheque", "digit")
    )
    shipped = inkdigit.Reader()
    print(
        f"shipped: cheques wrong {errors(shipped, cheques)} of {len(cheques)};",
        f"digits wrong {errors(shipped, digits)} of {len(digits)}",
    )
    for fold in range(FOLDS):
        with tempfile.TemporaryDirectory() as work:
            with Path(work, "labels.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(row for index, row in enumerate(cheques) if index % FOLDS != fold)
            run = inkdigit.train("reader", start_from="builtin", data=work, out=Path(work, "run"))
            adapted, unseen = inkdigit.Reader(run.path), cheques[fold::FOLDS]
        print(
            f"fold {fold}: {run.train_seconds:.0f} s; cheques wrong {errors(shipped, unseen)} before, "
            f"{errors(adapted, unseen)} after; digits wrong {errors(adapted, digits)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
