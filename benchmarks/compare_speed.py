"""Twenty `fast` runs by `inkdigit compare` beside twenty `train` commands, and the time of each study.

python benchmarks/compare_speed.py FOLDER [STUDY]...
"""

import sys
from pathlib import Path

from timing import INKDIGIT, machine, timed

RUNS = 20


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir()
    print(machine())
    together = timed(INKDIGIT, "compare", "fast", "--seeds", RUNS, "--out", folder / "together").seconds
    apart = sum(
        timed(INKDIGIT, "train", "fast", "--seed", seed, "--out", folder / str(seed)).seconds for seed in range(RUNS)
    )
    print(
        f"compare, with its report: {together:.1f} s; train: {apart:.1f} s; a share of {together / apart:.2f}",
        flush=True,
    )
    for study in sys.argv[2:]:
        run = timed(INKDIGIT, "compare", study, "--out", folder / study)
        print(f"\n{study}: {run.seconds:.0f} s\n{run.output}", flush=True)


if __name__ == "__main__":
    main()
