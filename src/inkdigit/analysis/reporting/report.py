"""`report`: the page about one run."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from inkdigit.analysis.evaluation import wilson_interval
from inkdigit.analysis.reporting import learning_curves, mistakes, network_figures, settings_tables
from inkdigit.analysis.reporting.html_page import Page, Section
from inkdigit.analysis.reporting.network_figures import layer_tensors
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.loading import Data, load_data, reloadable
from inkdigit.errors import InkdigitError
from inkdigit.machine import quoted
from inkdigit.notebooks import in_notebook, note_in_notebook, show
from inkdigit.plotting.style import house_style
from inkdigit.training.run_classifier import RunClassifier
from inkdigit.training.runs import RECIPE, Run


def report(
    run: Run | str | os.PathLike[str], *, data: Data | None = None, on_note: Callable[[str], None] = note_in_notebook
) -> Path:
    """Write report.html, figures/ and tables/ into a run's folder. A notebook also shows the report.

    If the run was trained on arrays, give them as `data`. If a font is missing, `on_note` is called with its name.
    """
    run = Run.open(run)
    record, classifier = run.record, RunClassifier(run, "cpu")
    dataset = load_data(reloadable(record.data, run.path) if data is None else data, record.image_size)
    if record.data != mnist.NAME and dataset.digest != record.data_digest:
        raise InkdigitError(f"{dataset.name} is not the data that {run.path} was trained on, or has changed.")
    options = [*record.network_option, "--seed", str(record.seed)]
    options += ["--data", record.data] if record.data != mnist.NAME else []
    options += ["--from", record.started_from] if record.started_from else []
    command = quoted("inkdigit", "train", run.path / RECIPE, *options)
    with house_style(texts_of(run)) as fonts:
        sections = [learning_curves.of_run(run, dataset), *run_sections(classifier, dataset)]
        page = Page(f"The run {record.name}", _finding(run, dataset), sections, command, record, fonts.advice)
        path = page.write(run.path)
    if fonts.advice:
        on_note(fonts.advice)
    if in_notebook():
        show(page.for_notebook(run.path))
    return path


def texts_of(run: Run) -> list[str]:
    """The user's words in its figures."""
    return [*run.record.classes, *(layer.name for layer in run.layers())]


def run_sections(classifier: RunClassifier, dataset: Dataset) -> list[Section]:
    run, test, classes = classifier.run, dataset.test, dataset.classes
    probabilities = np.nan_to_num(np.exp(classifier.log_probabilities(test.images)))
    layers = layer_tensors(classifier, test.images[0])
    sections = (
        network_figures.diagram(run),
        settings_tables.settings(run, dataset),
        network_figures.feature_maps(layers, test.images[0], classes[test.labels[0]], probabilities[0], classes),
        mistakes.confusion_matrix(probabilities, test, classes),
        mistakes.confident_mistakes(probabilities, test, classes),
        mistakes.calibration(probabilities, test),
        network_figures.first_filters(layers),
    )
    return [*filter(None, sections)]


def _finding(run: Run, dataset: Dataset) -> str:
    record, count = run.record, len(dataset.test)
    if record.test_accuracy is None:
        return f"Training diverged by step {record.steps:,}. The figures show the last good weights."
    low, high = wilson_interval(round(record.test_accuracy * count), count)
    return (
        f"It gets {record.test_accuracy:.2%} of {count:,} test images right (95% interval {low:.2%} to {high:.2%}), "
        f"after {record.train_seconds:.1f} s of training on {settings_tables.images_used(run, dataset):,} images. "
        "This is one seed; another would differ."
    )
