"""Figures of what one network gets wrong, and whether it knows."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from inkdigit.analysis.confusion import confusion_figure
from inkdigit.analysis.evaluation import confusion_of
from inkdigit.analysis.reporting.sections import Section
from inkdigit.datasets.dataset import Split
from inkdigit.plotting.labels import LINE_HEIGHT, fitted_apart, width_of
from inkdigit.plotting.style import COLOURS, WIDTH, new_plot, new_sheet, percent_ticks

Probabilities = NDArray[np.float32]  # [N, classes]

MOST_SAVED = 500  # classes
BIN_EDGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.001)
ROWS, TILE = 4, 40  # of mistakes; points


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
    names = dict(zip(shown, fitted_apart([classes[x] for x in shown], pitch - 6 - width_of("→ "), 2), strict=True))
    gap = " " if is_short else "\n"
    labels = [f"{names[test.labels[x]]}{gap}→ {names[guesses[x]]}\n{confidence[x]:.1%}" for x in worst]
    zoom = min(TILE / height, (pitch - 4) / width)
    row_height = zoom * height + LINE_HEIGHT * (max(label.count("\n") for label in labels) + 1) + 8
    figure, axes = new_sheet(row_height * math.ceil(len(worst) / across))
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
    said, right, counts = np.array(rows).T
    low = max(min(said.min(), right.min(), 0.5) - 0.05, 0)
    figure, axes = new_plot(xlabel="Confidence", ylabel="Share that is right", xlim=(low, 1.03))
    axes.plot((low, 1), (low, 1), ":", color="gray")
    axes.plot(said, right, color=COLOURS[0], linewidth=1)
    axes.scatter(said, right, 6 + 150 * counts / counts.sum(), COLOURS[0], clip_on=False)
    percent_ticks(axes.xaxis)
    percent_ticks(axes.yaxis)
    caption = (
        "Test images grouped by confidence; a larger dot holds more. On the dotted line, confidence can be taken at "
        "its word; below it, the network is too sure. The mean gap is "
        f"{100 * np.average(abs(said - right), weights=counts):.2f} points."
    )
    table = [("confidence", "accuracy", "images"), *rows]
    return Section("calibration", "Calibration", caption, {"calibration": figure}, table)
