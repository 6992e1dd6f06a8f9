"""`inkdigit evaluate`."""

import json
from dataclasses import asdict

import inkdigit
from inkdigit.cli.shared import DeviceOption, JsonOption, RunArgument, print_table


def evaluate(run: RunArgument, device: DeviceOption = "auto", as_json: JsonOption = False) -> None:
    """Score a run on the test images."""
    result = inkdigit.evaluate(run, device=device)
    if as_json:
        print(json.dumps({"run": str(run), **asdict(result)}))
        return
    low, high = result.interval
    print(f"Accuracy: {result.accuracy:.2%} of {result.images:,} test images (95% interval {low:.2%} to {high:.2%})")
    print(f"Loss: {result.loss:.4f}\n")
    print_table(
        ("class", "images", "precision", "recall", "F1"),
        ((c.name, c.images, *map(_percent, (c.precision, c.recall, c.f1))) for c in result.per_class),
    )
    print("\nConfusion matrix: true class by row, predicted by column")
    names = [score.name for score in result.per_class]
    print_table(("", *names), ((name, *row) for name, row in zip(names, result.confusion, strict=True)))


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
