"""The speed of reading and training beside that of an earlier release, as whole commands. Needs Linux.

    git worktree add build/0.3.0 e938b4c
    python benchmarks/earlier_release.py build/0.3.0 DATA [PART]...

DATA holds `pictures` and `paperwork`. Both releases run on this Python's libraries, in turns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Timed, machine, timed

ROUNDS = 3
BUSY_PROCESSES = 4


def command(checkout: Path, *arguments: object, cores: str | None = None) -> Timed:
    pinned = ("taskset", "--cpu-list", cores) if cores else ()
    return timed(
        *pinned, "env", f"PYTHONPATH={checkout}/src", sys.executable, "-m", "inkdigit", *arguments, may_fail=True
    )


def compare(name: str, checkouts: list[Path], run: Callable[[Path], tuple[float, float]], rounds: int = ROUNDS) -> None:
    """`run` gives seconds and megabytes."""
    results = [[run(checkout) for checkout in checkouts] for _ in range(rounds)]
    (old, old_size), (new, new_size) = (
        map(statistics.median, zip(*x, strict=True)) for x in zip(*results, strict=True)
    )
    print(f"{name:26}{old:7.3f} s{old_size:5.0f} MB, now{new:7.3f} s{new_size:5.0f} MB: {old / new:.2f} times as fast")


def reading(*arguments: object) -> Callable[[Path], tuple[float, float]]:
    return lambda checkout: ((run := command(checkout, "read", *arguments)).seconds, run.megabytes)


def pictures(checkouts: list[Path], data: Path) -> None:
    compare("one picture", checkouts, reading(checkouts[0] / "examples/amount.jpg"), 7)
    compare("pictures", checkouts, reading(data / "pictures"))
    compare("pages, plain", checkouts, reading(*sorted(data.glob("paperwork/forms/*/sheets"))), 1)


def forms(checkouts: list[Path], data: Path) -> None:
    def run(checkout: Path) -> tuple[float, float]:
        runs = [
            command(checkout, "read", x / "sheets", "--form", x / "form.toml", "--format", "jsonl")
            for x in sorted(data.glob("paperwork/forms/*"))
        ]
        read = [x for x in runs if x.output]  # a stack on which a release crashes counts for nothing
        pages = sum(json.loads(line)["status"] != "error" for x in read for line in x.output.splitlines())
        return sum(x.seconds for x in read) / pages, max(x.megabytes for x in read)

    compare("forms, for each page read", checkouts, run, 1)


def cores(checkouts: list[Path], data: Path) -> None:
    stack = data / "paperwork/forms/c1_2019"
    arguments = "read", *sorted(data.glob("paperwork/forms/c1_*/sheets")), "--form", stack / "form.toml"
    one, two = (command(checkouts[1], *arguments, cores=x).seconds for x in ("0", "0,1"))
    print(f"a stack on one core {one:.1f} s, on two {two:.1f} s: {one / two:.2f} times as fast")


def train(checkout: Path, recipe: str) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        return command(checkout, "train", recipe, "--out", f"{folder}/run", "--device", "cpu", "--json")


def fast(checkouts: list[Path], _: Path) -> None:
    def run(checkout: Path) -> tuple[float, float]:
        return json.loads((result := train(checkout, "fast")).output)["train_seconds"], result.megabytes

    compare("training fast", checkouts, run, 5)


def busy(checkouts: list[Path], _: Path) -> None:
    for recipe in ("softmax", "fast"):
        quiet = [train(checkout, recipe) for checkout in checkouts]
        others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(BUSY_PROCESSES)]
        try:
            loaded = [train(checkout, recipe) for checkout in checkouts]
        finally:
            for other in others:
                other.kill()
        for name, a, b in zip(("earlier", "now"), quiet, loaded, strict=True):
            print(
                f"{recipe:8}{name:8} quiet {a.seconds:.1f} s, busy {b.seconds:.1f} s,"
                f" with {b.cpu_seconds / a.cpu_seconds:.2f} times the CPU time"
            )


PARTS = {part.__name__: part for part in (pictures, forms, cores, fast, busy)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    print(machine())
    for name in arguments.parts or PARTS:
        PARTS[name]([arguments.checkout.resolve(), Path(__file__).resolve().parents[1]], arguments.data)


if __name__ == "__main__":
    main()
