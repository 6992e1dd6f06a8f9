"""What each of training's speed-ups gains: the time without it over the time with it.

python benchmarks/speed_ups.py
"""

import json
import statistics
import sys
import tempfile

from timing import machine, timed

ROUNDS = 3
RECIPES = {"fast": 88, "standard": 120, "deep": 100}  # with their steps
SWITCHES = {
    "fourier.py": "training.fourier.is_cheaper = lambda *_: False",
    "im2col.py": "training.im2col.MOST_OUTPUTS = 0",
    "replicas.py": "training.replicas.MOST_VALUES = 0",
    "memory.py": "training.session.keeping_freed_memory = contextlib.nullcontext",
}


def seconds(recipe: str, switch: str) -> float:
    program = f"import contextlib, inkdigit.training.session; from inkdigit import cli, training; {switch}; cli.main()"
    with tempfile.TemporaryDirectory() as folder:
        options = "--set", f"steps={RECIPES[recipe]}", "--out", f"{folder}/run", "--device", "cpu", "--json"
        return json.loads(timed(sys.executable, "-c", program, "train", recipe, *options).output)["train_seconds"]


def main() -> None:
    print(f"{machine()}\n{'':10}" + "".join(f"{name:>13}" for name in SWITCHES))
    for recipe in RECIPES:
        rounds = [[seconds(recipe, switch) for switch in ("pass", *SWITCHES.values())] for _ in range(ROUNDS)]
        usual, *others = map(statistics.median, zip(*rounds, strict=True))
        print(f"{recipe:10}" + "".join(f"{other / usual:13.2f}" for other in others), flush=True)


if __name__ == "__main__":
    main()
