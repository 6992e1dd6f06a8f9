"""Draw error against training time from the figures that records.py keeps.

python benchmarks/chart.py
"""

import json
import statistics
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from records import FOLDER

OURS, CLASSIC, PEER = "#1d4ed8", "#7c9fe8", "#c2410c"
TUNED = ("fast", "standard", "best")


def load(part: str) -> dict[str, list[dict[str, float]]]:
    path = FOLDER / f"{part}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def main() -> None:
    results = load("fast") | load("standard") | load("deep")
    further_seeds = load("ensemble")
    figure = Figure((7.5, 4.4), layout="constrained")
    axes = figure.add_subplot(
        xscale="log", yscale="log", xlabel="Training time on two CPU cores", ylabel="MNIST test error"
    )
    points = {}
    for name, runs in results.items():
        errors = [100 - 100 * run["test_accuracy"] for run in runs + further_seeds.get(name, [])]
        points[name] = x, y = statistics.median(run["train_seconds"] for run in runs), statistics.mean(errors)
        colour = OURS if name in TUNED else CLASSIC if name.startswith("deep") else PEER
        spread = [[max(y - min(errors), 0)], [max(max(errors) - y, 0)]]
        axes.errorbar(x, y, spread, fmt="s" if colour == PEER else "o", color=colour, capsize=3 * (len(errors) > 1))
        side = -1 if colour == CLASSIC else 1
        label = name if colour == PEER else f"inkdigit {name}"
        axes.annotate(
            label, (x, y), (7 * side, 4), textcoords="offset points", color=colour, ha="left" if side > 0 else "right"
        )
    axes.plot(*zip(*(points[name] for name in TUNED if name in points), strict=True), color=OURS, alpha=0.35)
    axes.set_yticks([0.2, 0.3, 0.5, 1, 2])
    axes.margins(x=0.22)
    for axis, unit in ((axes.xaxis, " s"), (axes.yaxis, "%")):
        axis.set_major_formatter(StrMethodFormatter("{x:g}" + unit))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Lower and further left is better. Bars span the seeds.", fontsize=10, loc="left")
    figure.savefig(Path(__file__).parents[1] / "docs/images/records.png", dpi=130)


if __name__ == "__main__":
    main()
