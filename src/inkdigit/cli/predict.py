"""`inkdigit predict`."""

import shutil
from typing import Annotated

import typer

import inkdigit
from inkdigit.cli.shared import DeviceOption, RunArgument

THUMBNAIL = 14  # characters across; each holds two pixels, one above the other
CELL = THUMBNAIL + 2


def predict(
    run: RunArgument,
    first: Annotated[int, typer.Option(min=1, metavar="N", help="How many test images to show.")] = 10,
    device: DeviceOption = "auto",
) -> None:
    """Show test images with the true digit, the predicted one and its confidence."""
    predictions = inkdigit.predict(run, first=first, device=device)
    across = max(1, shutil.get_terminal_size().columns // CELL)
    for start in range(0, len(predictions), across):
        for line in zip(*map(_card, predictions[start : start + across]), strict=True):
            print("".join(part.ljust(CELL) for part in line).rstrip())
    mistakes = [p.name for p in predictions if p.is_mistake]
    listed = f" Wrong: {', '.join(f'#{name}' for name in mistakes)}" if mistakes else ""
    print(f"{len(predictions) - len(mistakes)} of {len(predictions)} right.{listed}")


def _card(prediction: "inkdigit.Prediction") -> list[str]:
    import numpy as np
    from PIL import Image

    ink = np.asarray(Image.fromarray(prediction.image).resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX)) > 90
    return [
        *("".join(" ▀▄█"[index] for index in row) for row in ink[::2] + 2 * ink[1::2]),
        f"#{prediction.name} true {prediction.true}",
        f"predicted {prediction.predicted}",
        f"{prediction.confidence:.1%}{' WRONG' if prediction.is_mistake else ''}",
        "",
    ]
