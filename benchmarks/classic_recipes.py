"""Test accuracy of the classic tutorial recipes over several seeds.

python benchmarks/classic_recipes.py [--seeds N] [--scripts] [RECIPE]...
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import inkdigit
from inkdigit.datasets import mnist

CLASSICS = (
    "softmax",
    "softmax-long",
    "one-conv",
    "two-conv",
    "two-conv-adam",
    "deep",
    "deep-long",
    "deep-plain",
    "mlp",
    "lenet",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=CLASSICS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scripts", action="store_true", help="also run what `inkdigit recipes --python` prints")
    arguments = parser.parse_args()
    for recipe in arguments.recipes:
        with tempfile.TemporaryDirectory() as folder:
            runs = [inkdigit.train(recipe, out=Path(folder, str(seed)), seed=seed) for seed in range(arguments.seeds)]
        print(f"{recipe:15}", *(f"{run.test_accuracy:.2%} in {run.train_seconds:.1f} s;" for run in runs), flush=True)
        if arguments.scripts:
            print(f"{'  its script':15}", *(script_accuracy(recipe, x) for x in range(arguments.seeds)), flush=True)


def script_accuracy(recipe: str, seed: int) -> str:
    command = [sys.executable, "-", "--data", str(mnist.FOLDER), "--seed", str(seed)]
    return subprocess.check_output(command, input=inkdigit.recipe_script(recipe), text=True).split()[-1]


if __name__ == "__main__":
    main()
