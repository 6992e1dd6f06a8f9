"""`inkdigit evaluate`."""

import json
from dataclasses import asdict

import inkdigit
from inkdigit.cli.shared import DataOption, DeviceOption, JsonOption, RunsArgument, print_note, print_table

MOST_CLASSES_SHOWN = 62


def evaluate(
    runs: RunsArgument, data: DataOption = None, device: DeviceOption = "auto", as_json: JsonOption = False
) -> None:
    """Score a run, or an ensemble of runs, on the test images."""
    result = inkdigit.evaluate(runs, data=data, device=device)
    if result.note:
        print_note(result.note)
    if as_json:
        print(json.dumps({"run": str(runs[0]), "runs": [*map(str, runs)], **asdict(result)}))
        return
    print(f"{result.summary}\nLoss: {result.loss:.4f}\n")
    headings, *rows = result.table()
    print_table(headings, rows)
    if len(result.per_class) > MOST_CLASSES_SHOWN:
        print("\nThe confusion matrix is too wide to show; --json has it.")
        return
    print("\nConfusion matrix: true class by row, predicted by column")
    names = [score.name for score in result.per_class]
    print_table(("", *names), ((name, *row) for name, row in zip(names, result.confusion, strict=True)))
