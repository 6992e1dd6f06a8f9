"""Fit the reader's confidence on labelled pictures, and print the weights for reading/deciding.py.

python benchmarks/calibrate.py FOLDER

FOLDER holds the pictures and their labels.csv. A picture counts if it is read as one number, since the labels do not
say where on a page a number stands. Only digits are compared.
"""

import csv
import re
import sys
from pathlib import Path

import numpy as np

from inkdigit.pictures.sources import load_page
from inkdigit.reading.models import Model, choose_models
from inkdigit.reading.page import read_page

RIDGE = 0.3
FOLDS = 5


def gather(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """For each picture: the evidence for its number, with a 1 for the bias, and whether the number is right."""
    models = {task: Model(path, task) for task, path in choose_models([]).items()}
    evidence, right = [], []
    with (folder / "labels.csv").open(encoding="utf-8") as labels:
        for label in csv.DictReader(labels):
            pixels = load_page(folder / label["path"]).pixels
            numbers = read_page(pixels, models["find"], models["read"], None).numbers
            if len(numbers) == 1:
                evidence.append((*numbers[0].decision.evidence, 1))
                right.append(re.sub(r"\D", "", numbers[0].decision.text) == label["text"])
    return np.array(evidence), np.array(right)


def fit(evidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Ridge logistic regression, by Newton's method."""
    weights = np.zeros(evidence.shape[1])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-evidence @ weights))
        curvature = evidence.T * (chance * (1 - chance)) @ evidence + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, evidence.T @ (right - chance) - RIDGE * weights)
    return weights


def main() -> None:
    evidence, right = gather(Path(sys.argv[1]))
    *weights, bias = fit(evidence, right).round(2).tolist()
    print(f"WEIGHTS, BIAS = {tuple(weights)}, {bias}\n\nOn held-out folds of {len(right)} pictures:")
    folds, chance = np.arange(len(right)) % FOLDS, np.zeros(len(right))
    for fold in range(FOLDS):
        held = folds == fold
        chance[held] = 1 / (1 + np.exp(-evidence[held] @ fit(evidence[~held], right[~held])))
    for threshold in (0, 0.5, 0.8, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99):
        accepted = chance >= threshold
        expected = (1 - chance[accepted]).sum()
        print(f"{threshold:.2f}: {accepted.sum()} accepted, {(~right[accepted]).sum()} wrong, {expected:.1f} expected")


if __name__ == "__main__":
    main()
