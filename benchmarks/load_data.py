"""Reading Kaggle's CSV beside pandas, and how time and memory grow with the data. Needs pandas.

python benchmarks/load_data.py
"""

import statistics
import sys
import tempfile
from pathlib import Path

from timing import INKDIGIT, machine, timed

# Made in a process of its own, since a child's peak memory starts from its parent's.
MAKE = """
import sys, inkdigit, numpy as np, polars
data, folder = inkdigit.load_mnist().train, sys.argv[1]
for count in (42_000, 60_000, 600_000):
    rows = np.arange(count) % len(data)
    table = polars.DataFrame(data.images[rows].reshape(count, -1), [f"pixel{n}" for n in range(784)])
    table.insert_column(0, polars.Series("label", data.labels[rows])).write_csv(f"{folder}/{count}.csv")
    np.savez(f"{folder}/{count}.npz", x=data.images[rows], y=data.labels[rows])
"""
TIME = "import sys, time; {}; started = time.perf_counter(); {}(sys.argv[1]); print(time.perf_counter() - started)"
LOADERS = {
    "pandas.read_csv": TIME.format("import pandas", "pandas.read_csv"),
    "inkdigit.load_data": TIME.format(
        "import inkdigit.datasets.assembling, inkdigit.datasets.formats.pixel_csv", "inkdigit.load_data"
    ),
}


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        timed(sys.executable, "-c", MAKE, folder)
        for name, script in LOADERS.items():
            runs = [timed(sys.executable, "-c", script, Path(folder, "42000.csv")) for _ in range(3)]
            call, process = statistics.median(float(x.output) for x in runs), statistics.median(x.seconds for x in runs)
            print(f"{name:20}{call:6.2f} s, or with its imports {process:.2f} s; {runs[0].megabytes:.0f} MB")
        for name in ("60000.csv", "600000.csv", "60000.npz", "600000.npz"):
            run = timed(INKDIGIT, "data", "--data", Path(folder, name))
            print(f"{name:20}{run.seconds:6.2f} s{run.megabytes:7.0f} MB")


if __name__ == "__main__":
    main()
