"""The training recipes beside their peers, each run in a fresh process on the CPU. `make bench` runs all parts.

    python benchmarks/records.py PEER_PYTHON [PART]...

A part prints its ratios from its own run, and keeps its figures in build/bench for the chart.
"""

import argparse
import json
import shutil
import statistics
import time
from pathlib import Path

from timing import INKDIGIT, PEERS, machine, timed

FOLDER = Path(__file__).parents[1] / "build/bench"
MNIST = Path(__file__).parents[1] / "src/inkdigit/datasets/mnist_files"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
RECORD, KERAS = "one-epoch record", "Keras example"
PEER_SCRIPTS = {RECORD: "one_epoch_record.py", KERAS: "keras_example.py", "TensorFlow": "tensorflow_deep.py"}


class Part:
    def __init__(self, name: str, peer_python: str) -> None:
        self.folder, self.peer_python, self.results = FOLDER / name, peer_python, {}
        shutil.rmtree(self.folder, ignore_errors=True)  # nothing is kept from an earlier training

    def ours(self, recipe: str, seed: int, data: object = "mnist", *settings: str) -> Path:
        out = self.folder / f"{recipe}-{seed}"
        options = ("--seed", seed, "--data", data, "--out", out, "--device", "cpu", "--json")
        self._keep(recipe, INKDIGIT, "train", recipe, *options, *settings)
        return out

    def peer(self, name: str, data: Path, *arguments: object) -> None:
        self._keep(name, self.peer_python, PEERS / PEER_SCRIPTS[name.partition(",")[0]], data, *arguments)

    def _keep(self, name: str, *command: object) -> None:
        run = timed(*command)
        result = {
            key: value for key, value in json.loads(run.output).items() if key.endswith(("_seconds", "_accuracy"))
        }
        self.results.setdefault(name, []).append(result | {"command_seconds": run.seconds, "megabytes": run.megabytes})

    def median(self, name: str, key: str) -> float:
        return statistics.median(result[key] for result in self.results[name])

    def compare(self, ours: str, peer: str, key: str = "train_seconds") -> None:
        print(f"{key}: {ours} is {self.median(peer, key) / self.median(ours, key):.2f} times as fast as {peer}")

    def close(self) -> None:
        for name, results in self.results.items():
            accuracies = [result["test_accuracy"] for result in results]
            print(
                f"{name:22}{statistics.mean(accuracies):.3%} ({', '.join(f'{x:.2%}' for x in accuracies)})"
                f"  training {self.median(name, 'train_seconds'):.2f} s"
                f"  command {self.median(name, 'command_seconds'):.2f} s"
                f"  peak {max(result['megabytes'] for result in results):.0f} MB",
                flush=True,
            )
        self.folder.with_suffix(".json").write_text(json.dumps(self.results))


def fast(part: Part) -> None:
    for seed in range(10):  # in turns, so that a busy spell hits both
        part.ours("fast", seed)
        if seed % 2:
            part.peer(RECORD, MNIST, seed // 2)
    part.compare("fast", RECORD)
    part.compare("fast", RECORD, "command_seconds")


def standard(part: Part) -> None:
    runs = [part.ours("standard", seed) for seed in range(3)]
    part.peer(KERAS, MNIST)
    runs += [part.ours("standard", seed) for seed in (3, 4)]
    part.ours("best", 0)
    part.compare("standard", KERAS)
    part.compare("best", KERAS)
    ours, theirs = _classifying_seconds(runs[0]), part.median(KERAS, "predict_seconds")
    print(f"10,000 images: standard {ours:.3f} s, Keras {theirs:.3f} s, so {theirs / ours:.2f} times the rate")


def _classifying_seconds(run: Path) -> float:
    """From images in memory to predictions. Ours also opens the run each time."""
    import inkdigit

    images, times = inkdigit.load_mnist().test.images, []
    for _ in range(3):
        started = time.perf_counter()
        inkdigit.predict(run, data=images, device="cpu")
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def ensemble(part: Part) -> None:
    """Seed 0 is the one that the part `standard` timed."""
    runs = [FOLDER / "standard/best-0", *(part.ours("best", seed) for seed in range(1, 5))]
    result = json.loads(timed(INKDIGIT, "evaluate", *runs, "--json").output)
    print(f"best, seeds 0 to 4 as an ensemble: {result['accuracy']:.2%}")


def classic(recipe: str, steps: int, part: Part) -> None:
    part.ours(recipe, 0, "mnist", "--set", f"steps={steps}")
    part.peer(f"TensorFlow, {recipe}", MNIST, recipe, steps)
    part.compare(recipe, f"TensorFlow, {recipe}")


def fashion(part: Part) -> None:
    for seed in range(3):
        part.ours("fast", seed, FASHION)
        part.peer(RECORD, FASHION, seed)
    for recipe in ("standard", "best"):
        part.ours(recipe, 0, FASHION)
    part.peer(KERAS, FASHION)


PARTS = {
    "fast": fast,
    "standard": standard,
    "ensemble": ensemble,
    "deep": lambda part: classic("deep", 1001, part),
    "deep-long": lambda part: classic("deep-long", 1719, part),  # two of its ten epochs; every step costs the same
    "fashion": fashion,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    print(machine())
    for name in arguments.parts or PARTS:
        print(f"\n{name}", flush=True)
        if name == "fashion" and not FASHION.is_dir():
            print(f"Skipped: {FASHION} is missing. Install Debian's dataset-fashion-mnist.")
            continue
        PARTS[name](part := Part(name, arguments.peer_python))
        part.close()


if __name__ == "__main__":
    main()
