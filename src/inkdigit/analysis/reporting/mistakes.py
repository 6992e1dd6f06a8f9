"""Figures of what one network gets wrong, and how well its confidence is calibrated."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from inkdigit.analysis.evaluation import confusion_of
from inkdigit.analysis.reporting.html_page import Section
from inkdigit.datasets.dataset import Split
from inkdigit.plotting.labels import LINE_HEIGHT, fit_labels, width_of
from inkdigit.plotting.style import COLOURS, WIDTH, new_canvas, new_plot, percent_ticks

Probabilities = NDArray[np.float32]  # [N, classes]

MOST_SAVED = 500  # classes
BIN_EDGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.001)
ROWS, TILE = 4, 40  # of mistakes; points
MOST_NAMED, MOST_COUNTED = 62, 20  # classes
NAME_ROOM, TITLE_ROOM = 68, 16  # points


def confusion_matrix(probabilities: Probabilities, test: Split, classes: Sequence[str]) -> Section:
    counts, size = confusion_of(test.labels, probabilities.argmax(1), len(classes)), len(classes)
    wrong = np.where(np.eye(size, dtype=bool), 0, counts)
    true, guess = divmod(int(wrong.argmax()), size)
    caption = f"{wrong.sum():,} of {len(test):,} test images are wrong."
    if wrong.any():
        caption += f" Darker cells hold more mistakes. The darkest is {classes[true]} taken for {classes[guess]}."
    rows = [("true", *classes), *((name, *row) for name, row in zip(classes, counts.tolist(), strict=True))]
    figures = {"confusion": confusion_figure(counts, classes)}
    return Section("confusion", "Confusion matrix", caption, figures, rows if size <= MOST_SAVED else None)


def confident_mistakes(probabilities: Probabilities, test: Split, classes: Sequence[str]) -> Section | None:
    guesses, confidence = probabilities.argmax(1), probabilities.max(1)
    wrong = np.flatnonzero(guesses != test.labels)
    _, height, width = test.images.shape
    is_short = max(map(len, classes)) < 4 and 2 * max(map(width_of, classes)) + width_of(" → ") < TILE
    across = 6 if is_short and width <= 1.2 * height else 3
    if not len(worst := wrong[np.argsort(-confidence[wrong], kind="stable")][: ROWS * across]):
        return None
    pitch, shown = WIDTH / across, sorted({*test.labels[worst], *guesses[worst]})
    names = dict(zip(shown, fit_labels([classes[x] for x in shown], pitch - 6 - width_of("→ "), 2), strict=True))
    gap = " " if is_short else "\n"
    labels = [f"{names[test.labels[x]]}{gap}→ {names[guesses[x]]}\n{confidence[x]:.1%}" for x in worst]
    zoom = min(TILE / height, (pitch - 4) / width)
    row_height = zoom * height + LINE_HEIGHT * (max(label.count("\n") for label in labels) + 1) + 8
    figure, axes = new_canvas(row_height * math.ceil(len(worst) / across))
    for place, (row, label) in enumerate(zip(worst, labels, strict=True)):
        middle, top = (place % across + 0.5) * pitch, place // across * row_height
        extent = (middle - zoom * width / 2, middle + zoom * width / 2, top + zoom * height, top)
        axes.imshow(test.images[row], "gray", vmin=0, vmax=255, interpolation="nearest", extent=extent, aspect="auto")
        axes.text(middle, top + zoom * height + 2, label, ha="center", va="top")
    rows = [(x, classes[test.labels[x]], classes[guesses[x]], round(float(confidence[x]), 4)) for x in worst.tolist()]
    caption = "Under each test image: its true class, the prediction after the arrow, and the confidence in that."
    table = [("image", "true", "predicted", "confidence"), *rows]
    return Section("mistakes", "The most confident mistakes", caption, {"mistakes": figure}, table)


def calibration(probabilities: Probabilities, test: Split) -> Section:
    confidence, is_right = probabilities.max(1), probabilities.argmax(1) == test.labels
    bins = np.digitize(confidence, BIN_EDGES)
    rows = [
        (round(float(confidence[own].mean()), 4), round(float(is_right[own].mean()), 4), int(own.sum()))
        for own in (bins == index for index in np.unique(bins))
    ]
    stated, right, counts = np.array(rows).T
    low = max(min(stated.min(), right.min(), 0.5) - 0.05, 0)
    figure, axes = new_plot(xlabel="Confidence", ylabel="Share that is right", xlim=(low, 1.03))
    axes.plot((low, 1), (low, 1), ":", color="gray")
    axes.plot(stated, right, color=COLOURS[0], linewidth=1)
    axes.scatter(stated, right, 6 + 150 * counts / counts.sum(), COLOURS[0], clip_on=False)
    percent_ticks(axes.xaxis)
    percent_ticks(axes.yaxis)
    caption = (
        "Test images grouped by confidence; a larger dot holds more. On the dotted line, confidence can be taken at "
        "its word; below it, the network is too sure. The mean gap is "
        f"{100 * np.average(abs(stated - right), weights=counts):.2f} points."
    )
    table = [("confidence", "accuracy", "images"), *rows]
    return Section("calibration", "Calibration", caption, {"calibration": figure}, table)


def confusion_figure(counts: NDArray[np.int64], classes: Sequence[str]) -> Figure:
    """It grows beyond the usual width before any text would collide."""
    size, is_counted = len(classes), len(classes) <= MOST_COUNTED
    lines = 2 if size <= MOST_COUNTED // 2 else 1
    names = fit_labels(classes, NAME_ROOM, lines) if size <= MOST_NAMED else []
    longest, tallest = max(map(width_of, names), default=0), max((x.count("\n") + 1 for x in names), default=0)
    left = TITLE_ROOM + longest + 4
    least = max(tallest * LINE_HEIGHT, is_counted * (width_of(str(counts.max())) + 2))
    cell = max(min((WIDTH - left - 1) / size, 48), least)
    is_turned, side = longest > cell - 3, size * cell
    left = max(left, (WIDTH - side + left) / 2)
    bottom = side + 5 + (longest if is_turned else tallest * LINE_HEIGHT) + TITLE_ROOM
    figure, axes = new_canvas(bottom, max(left + side + 1, WIDTH))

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
