"""`inkdigit predict`."""

import shutil
import sys
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.saving import save_seen_images
from inkdigit.cli.shared import DataOption, DeviceOption, find_some_pictures, print_note
from inkdigit.files import refuse_existing, write_whole

THUMBNAIL = 14  # characters across; each holds two pixels, one above the other


class Format(StrEnum):
    text = "text"
    kaggle = "kaggle"
    csv = "csv"
    jsonl = "jsonl"


def predict(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN... [PICTURE]...",
            help="A run, or several as an ensemble. Then pictures of one digit each, or folders of them.",
        ),
    ],
    data: DataOption = None,
    output_format: Annotated[Format | None, typer.Option("--format", help="[default: text, or as --out ends]")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new .csv or .jsonl file.")] = None,
    first: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many images. [default: 10, or all of --data]")
    ] = None,
    save_seen: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the 28x28 that the network saw.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Classify your own pictures of one digit or a data set, or show the first test images."""
    form = output_format or (Format.text if not out else Format.jsonl if out.suffix == ".jsonl" else Format.csv)
    if out:
        refuse_existing(out)
        if form is Format.text or out.suffix.lower() == ".xlsx":
            raise inkdigit.InkdigitError("--out writes the formats kaggle, csv and jsonl.")
    runs = [paths[0], *takewhile(_is_run, paths[1:])]
    pictures = paths[len(runs) :]
    predictions = inkdigit.predict(
        runs,
        *find_some_pictures(pictures) if pictures else (),
        data=data,
        first=first,
        device=device,
        on_note=print_note,
    )
    if save_seen:
        save_seen_images(predictions, save_seen)
    if out:
        write_whole(out, inkdigit.format_predictions(predictions, form).encode())
        print(f"Wrote {len(predictions):,} predictions to {out}")
    elif form is not Format.text:
        print(inkdigit.format_predictions(predictions, form), end="")
    elif pictures or (data and not first):
        _print_lines(predictions)
    else:
        _print_cards(predictions)
    raise typer.Exit(int(any(prediction.message for prediction in predictions)))


def _is_run(path: str) -> bool:
    return Path(path, "run.json").is_file() or path.lower().endswith(".onnx")


def _print_lines(predictions: list["inkdigit.Prediction"]) -> None:
    for prediction in predictions:
        if prediction.message:
            print(f"Error: {prediction.name}: {prediction.message}", file=sys.stderr)
        else:
            print(f"{prediction.name}: {prediction.predicted} ({prediction.confidence:.1%})")


def _print_cards(predictions: list["inkdigit.Prediction"]) -> None:
    cards = [*map(_card, predictions)]
    cell = max(len(line) for card in cards for line in card) + 2
    across = max(1, shutil.get_terminal_size().columns // cell)
    for start in range(0, len(predictions), across):
        for line in zip(*cards[start : start + across], strict=True):
            print("".join(part.ljust(cell) for part in line).rstrip())
    if predictions[0].true is None:
        return
    mistakes = [f"#{prediction.name}" for prediction in predictions if prediction.is_mistake]
    listed = f" Wrong: {', '.join(mistakes)}" if mistakes else ""
    print(f"{len(predictions) - len(mistakes)} of {len(predictions)} right.{listed}")


def _card(prediction: "inkdigit.Prediction") -> list[str]:
    import numpy as np
    from PIL import Image

    assert prediction.image is not None
    ink = np.asarray(Image.fromarray(prediction.image).resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX)) > 90
    return [
        *("".join(" ▀▄█"[index] for index in row) for row in ink[::2] + 2 * ink[1::2]),
        f"#{Path(prediction.name).name}{f' true {prediction.true}' if prediction.true else ''}",
        f"predicted {prediction.predicted}",
        f"{prediction.confidence:.1%}{' WRONG' if prediction.is_mistake else ''}",
        "",
    ]
