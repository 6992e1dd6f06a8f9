"""`inkdigit predict`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import DeviceOption, RunArgument, find_some_pictures, mirrored_paths
from inkdigit.files import png_bytes, write_whole

THUMBNAIL = 14  # characters across; each holds two pixels, one above the other
CELL = THUMBNAIL + 2


def predict(
    run: RunArgument,
    pictures: Annotated[
        list[str] | None, typer.Argument(metavar="[PICTURE]...", help="Pictures of one digit each, or folders of them.")
    ] = None,
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many test images. [default: 10]")] = None,
    save_seen: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the 28x28 that the network saw.")] = None,
    device: DeviceOption = "auto",
) -> None:
    """Classify your own pictures of one digit, or show the first test images."""
    predictions = inkdigit.predict(run, *find_some_pictures(pictures) if pictures else (), first=first, device=device)
    if save_seen:
        _save_seen(predictions, save_seen)
    if pictures:
        _print_lines(predictions)
    else:
        _print_cards(predictions)
    raise typer.Exit(int(any(prediction.message for prediction in predictions)))


def _save_seen(predictions: list["inkdigit.Prediction"], folder: Path) -> None:
    from PIL import Image

    from inkdigit.pictures.discovery import SEEN_SUFFIX

    paths = mirrored_paths([prediction.name for prediction in predictions], folder)
    for prediction in predictions:
        if prediction.image is not None:
            path = paths[prediction.name]
            write_whole(
                path.with_name(path.name + SEEN_SUFFIX), png_bytes(Image.fromarray(prediction.image)), make_folder=True
            )


def _print_lines(predictions: list["inkdigit.Prediction"]) -> None:
    for prediction in predictions:
        if prediction.message:
            print(f"Error: {prediction.name}: {prediction.message}", file=sys.stderr)
        else:
            print(f"{prediction.name}: {prediction.predicted} ({prediction.confidence:.1%})")


def _print_cards(predictions: list["inkdigit.Prediction"]) -> None:
    across = max(1, shutil.get_terminal_size().columns // CELL)
    for start in range(0, len(predictions), across):
        for line in zip(*map(_card, predictions[start : start + across]), strict=True):
            print("".join(part.ljust(CELL) for part in line).rstrip())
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
        f"#{prediction.name} true {prediction.true}",
        f"predicted {prediction.predicted}",
        f"{prediction.confidence:.1%}{' WRONG' if prediction.is_mistake else ''}",
        "",
    ]
