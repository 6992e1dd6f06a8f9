"""The confusion matrix as a figure, for reports and notebooks."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from inkdigit.plotting.labels import LINE_HEIGHT, fitted_apart, width_of
from inkdigit.plotting.style import WIDTH, new_sheet

MOST_NAMED, MOST_COUNTED = 62, 20  # classes
NAME_ROOM, TITLE_ROOM = 68, 16  # points


def confusion_figure(counts: NDArray[np.int64], classes: Sequence[str]) -> Figure:
    """It grows beyond the usual width before any text would collide."""
    size, is_counted = len(classes), len(classes) <= MOST_COUNTED
    lines = 2 if size <= MOST_COUNTED // 2 else 1
    names = fitted_apart(classes, NAME_ROOM, lines) if size <= MOST_NAMED else []
    longest, tallest = max(map(width_of, names), default=0), max((x.count("\n") + 1 for x in names), default=0)
    left = TITLE_ROOM + longest + 4
    least = max(tallest * LINE_HEIGHT, is_counted * (width_of(str(counts.max())) + 2))
    cell = max(min((WIDTH - left - 1) / size, 48), least)
    is_turned, side = longest > cell - 3, size * cell
    left = max(left, (WIDTH - side + left) / 2)
    bottom = side + 5 + (longest if is_turned else tallest * LINE_HEIGHT) + TITLE_ROOM
    figure, axes = new_sheet(bottom, max(left + side + 1, WIDTH))

    wrong = np.where(np.eye(size, dtype=bool), 0, counts)
    extent, top = (left, left + side, side, 0), 1.4 * max(wrong.max(), 1)
    axes.imshow(wrong, "Oranges", vmin=0, vmax=top, interpolation="nearest", extent=extent, aspect="auto")
    for index, name in enumerate(names):
        axes.text(left - 4, (index + 0.5) * cell, name, ha="right", va="center", linespacing=1)
        middle = left + (index + 0.5) * cell
        axes.text(middle, side + 4, name, ha="center", va="top", rotation=90 * is_turned, linespacing=1)
    for true, guess in np.argwhere(counts * is_counted).tolist():
        place, colour = (left + (guess + 0.5) * cell, (true + 0.5) * cell), "#666666" if true == guess else "black"
        axes.text(*place, str(counts[true, guess]), ha="center", va="center", color=colour)
    axes.text(left - longest - 4 - TITLE_ROOM / 2, side / 2, "True", ha="center", va="center", rotation=90)
    axes.text(left + side / 2, bottom - TITLE_ROOM / 2, "Predicted", ha="center", va="center")
    return figure
