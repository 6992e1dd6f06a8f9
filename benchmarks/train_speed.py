"""`inkdigit train fast` beside the one-epoch speed record, each seed in a fresh process, on the CPU.

python benchmarks/train_speed.py [--seeds 10] [--peer-seeds 5]
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from timing import INKDIGIT, PEERS, Timed, machine, timed


def summarise(name: str, runs: list[Timed]) -> tuple[float, float]:
    results = [json.loads(run.output) for run in runs]
    accuracies = [result["test_accuracy"] for result in results]
    training = statistics.median(result["train_seconds"] for result in results)
    command = statistics.median(run.seconds for run in runs)
    print(
        f"{name:18}{statistics.mean(accuracies):.2%} ({min(accuracies):.2%} to {max(accuracies):.2%})"
        f"  training {training:.2f} s  command {command:.2f} s  peak {max(run.megabytes for run in runs):.0f} MB"
    )
    return training, command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-seeds", type=int, default=5)
    arguments = parser.parse_args()
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.seeds):  # in turns, so that a busy spell hits both
            out = Path(folder, str(seed))
            ours.append(timed(INKDIGIT, "train", "fast", "--seed", seed, "--out", out, "--device", "cpu", "--json"))
            if len(theirs) * arguments.seeds <= seed * arguments.peer_seeds:
                theirs.append(timed(sys.executable, PEERS / "one_epoch_record.py", len(theirs)))
    print(machine())
    our_times, their_times = summarise("inkdigit fast", ours), summarise("one-epoch record", theirs)
    training, command = (peer / own for peer, own in zip(their_times, our_times, strict=True))
    print(f"inkdigit trains {training:.1f} times as fast; the whole command is {command:.1f} times as fast")


if __name__ == "__main__":
    main()
