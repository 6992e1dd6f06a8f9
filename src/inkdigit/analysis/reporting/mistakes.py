"""Figures of what one network gets wrong, and whether it knows."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from inkdigit.analysis.evaluation import confusion_of
from inkdigit.analysis.reporting.anatomy import show_tiles
from inkdigit.analysis.reporting.sections import COLOURS, Section, new_figure
from inkdigit.datasets.dataset import Split

Probabilities = NDArray[np.float32]  # [N, classes]

MOST_NAMED, MOST_COUNTED, MOST_SAVED = 62, 20, 500  # classes
MOST_MISTAKES, ACROSS = 24, 8
BIN_EDGES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.001)


def confusion_matrix(probabilities: Probabilities, test: Split, classes: Sequence[str]) -> Section:
    counts, size = confusion_of(test.labels, probabilities.argmax(1), len(classes)), len(classes)
    wrong = np.where(np.eye(size, dtype=bool), 0, counts)
    figure, (axes,) = new_figure(4.4 if size <= MOST_COUNTED else 7)
    axes.imshow(wrong, "Oranges", vmin=0, vmax=1.4 * max(wrong.max(), 1), interpolation="nearest")
    if size <= MOST_NAMED:
        names = [name[:20] for name in classes]
        axes.set_xticks(range(size), names, rotation=90 * (max(map(len, names)) > 2))
        axes.set_yticks(range(size), names)
    if size <= MOST_COUNTED:
        for true, guess in np.argwhere(counts).tolist():
            colour = "#777777" if true == guess else "black"
            axes.text(
                guess, true, str(counts[true, guess]), ha="center", va="center", color=colour, size=min(80 / size, 9)
            )
    axes.set(xlabel="Predicted", ylabel="True")
    true, guess = divmod(int(wrong.argmax()), size)
    caption = f"{wrong.sum():,} of {len(test):,} test images are wrong."
    if wrong.any():
        caption += f" Most often, {classes[true]} is taken for {classes[guess]}."
    rows = (
        [("true", *classes), *((name, *row) for name, row in zip(classes, counts.tolist(), strict=True))]
        if size <= MOST_SAVED
        else None
    )
    return Section("confusion", "Confusion matrix", caption, figure, rows)


def confident_mistakes(probabilities: Probabilities, test: Split, classes: Sequence[str]) -> Section | None:
    guesses, confidence = probabilities.argmax(1), probabilities.max(1)
    wrong = np.flatnonzero(guesses != test.labels)
    if not len(worst := wrong[np.argsort(-confidence[wrong], kind="stable")][:MOST_MISTAKES]):
        return None
    _, height, width = test.images.shape
    gap = max(round(0.45 * width), 2)
    figure, (axes,) = new_figure(0.9 * math.ceil(len(worst) / ACROSS) * (height + gap) / width + 0.1)
    show_tiles(axes, test.images[worst] / 255, ACROSS, "gray", (0, 1), gap)
    rows: list[Sequence[object]] = [("image", "true", "predicted", "confidence")]
    for place, row in enumerate(worst.tolist()):
        true, guess, (down, along) = classes[test.labels[row]], classes[guesses[row]], divmod(place, ACROSS)
        label = f"{true[:7]} → {guess[:7]}\n{confidence[row]:.1%}"
        axes.text(along * (width + 1) + width / 2, down * (height + gap) + height, label, ha="center", va="top", size=8)
        rows.append((row, true, guess, round(float(confidence[row]), 4)))
    caption = (
        "The true class, then the prediction and its confidence. In a good network, some of these are wrong labels."
    )
    return Section("mistakes", "The most confident mistakes", caption, figure, rows)


def calibration(probabilities: Probabilities, test: Split) -> Section:
    confidence, is_right = probabilities.max(1), probabilities.argmax(1) == test.labels
    bins = np.digitize(confidence, BIN_EDGES)
    rows = [
        (round(float(confidence[own].mean()), 4), round(float(is_right[own].mean()), 4), int(own.sum()))
        for own in (bins == index for index in np.unique(bins))
    ]
    said, right, counts = np.array(rows).T
    figure, (axes,) = new_figure(3)
    low = min(said.min(), right.min(), 0.5) - 0.05
    axes.plot((low, 1), (low, 1), ":", color="gray")
    axes.plot(said, right, "o-", color=COLOURS[0])
    for x, y, count in rows:
        axes.annotate(f"{count:,}", (x, y), (4, -11), textcoords="offset points", size=8)
    axes.set(xlabel="Confidence", ylabel="Share that is right", xlim=(low, 1.05))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    caption = (
        "Test images grouped by confidence, with their number. On the dotted line, confidence can be taken at its "
        "word; below it, the network is too sure. The mean gap is "
        f"{100 * np.average(abs(said - right), weights=counts):.2f} points."
    )
    return Section("calibration", "Calibration", caption, figure, [("confidence", "accuracy", "images"), *rows])
