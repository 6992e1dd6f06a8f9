"""Test accuracy of the classic tutorial recipes over several seeds.

python benchmarks/classic_recipes.py [--seeds N] [RECIPE]...
"""

import argparse
import tempfile
from pathlib import Path

import inkdigit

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
    arguments = parser.parse_args()
    for recipe in arguments.recipes:
        with tempfile.TemporaryDirectory() as folder:
            runs = [inkdigit.train(recipe, out=Path(folder, str(seed)), seed=seed) for seed in range(arguments.seeds)]
        print(f"{recipe:15}", *(f"{run.test_accuracy:.2%} in {run.train_seconds:.1f} s;" for run in runs), flush=True)


if __name__ == "__main__":
    main()
