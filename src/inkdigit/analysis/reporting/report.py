"""`report`, and the same page for a comparison."""

import os
from collections.abc import Iterable
from pathlib import Path

import jinja2
import numpy as np

from inkdigit.analysis.comparing.standings import Comparison
from inkdigit.analysis.evaluation import wilson_interval
from inkdigit.analysis.reporting import activations, anatomy, curves, mistakes
from inkdigit.analysis.reporting.sections import Section, house_style, inline, rendered
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.loading import load_data
from inkdigit.datasets.names import Data, reloadable
from inkdigit.errors import InkdigitError
from inkdigit.files import write_whole
from inkdigit.machine import quoted
from inkdigit.tables import csv_text, html_table
from inkdigit.training.classifier import RunClassifier
from inkdigit.training.runs import RECIPE, Run

PAGE = "report.html"


def report(run: Run | str | os.PathLike[str], *, data: Data | None = None) -> Path:
    """Write report.html, figures/ and tables/ into a run's folder. A run trained on arrays needs them as `data`."""
    run = Run.open(run)
    record, classifier = run.record, RunClassifier(run, "cpu")
    dataset = load_data(reloadable(record.data, run.path) if data is None else data, record.image_size)
    if record.data != mnist.NAME and dataset.digest != record.data_digest:
        raise InkdigitError(f"{dataset.name} is not the data that {run.path} was trained on, or has changed.")
    if record.test_accuracy is None:
        finding = f"Training diverged by step {record.steps:,}. The figures show the last good weights."
    else:
        low, high = wilson_interval(round(record.test_accuracy * len(dataset.test)), len(dataset.test))
        finding = (
            f"It gets {record.test_accuracy:.2%} of {len(dataset.test):,} test images right (95% interval {low:.2%} to "
            f"{high:.2%}), after {record.train_seconds:.1f} s of training. This is one seed; another would differ."
        )
    options = ["--seed", str(record.seed)]
    options += ["--data", record.data] if record.data != mnist.NAME else []
    options += ["--from", record.started_from] if record.started_from else []
    with house_style():
        sections = [curves.learning_curves({record.recipe: [run]}), *_details(run, classifier, dataset)]
        command = quoted("inkdigit", "train", run.path / RECIPE, *options)
        return _write(run.path, f"The run {record.recipe}", finding, sections, command, run, dataset)


def write_comparison_report(comparison: Comparison, datasets: dict[str, Dataset], command: str) -> None:
    standings = comparison.standings
    firsts = {standing.name: (standing.finished or standing.runs)[0] for standing in standings}
    run, dataset = firsts[standings[0].name], datasets[standings[0].name]
    with house_style():
        sections = [
            Section("standings", "Standings", comparison.method, table=comparison.table(), shows_table=True),
            curves.seed_scores(standings),
            curves.learning_curves({standing.name: standing.runs for standing in standings}),
        ]
        if len({first.recipe.activation for first in firsts.values()}) > 1:
            splits = {name: own.validation for name, own in datasets.items()}
            sections += [activations.function_shapes(firsts), activations.inside_layers(firsts, splits)]
        sections.append(
            Section(
                "leader",
                f"A closer look at {standings[0].name}",
                f"What follows is its run with seed {run.record.seed}.",
            )
        )
        sections += _details(run, RunClassifier(run, "cpu"), dataset)
        _write(
            comparison.path, comparison.question or "A comparison", comparison.finding, sections, command, run, dataset
        )


def _details(run: Run, classifier: RunClassifier, dataset: Dataset) -> Iterable[Section]:
    test, classes = dataset.test, dataset.classes
    probabilities = np.nan_to_num(np.exp(classifier.log_probabilities(test.images)))
    sections = (
        anatomy.diagram(run.plan()),
        mistakes.confusion_matrix(probabilities, test, classes),
        mistakes.confident_mistakes(probabilities, test, classes),
        mistakes.calibration(probabilities, test),
        anatomy.first_filters(run),
        anatomy.feature_maps(run, test.images[0], classes[test.labels[0]]),
    )
    return filter(None, sections)


def _write(
    folder: Path, title: str, finding: str, sections: list[Section], command: str, run: Run, dataset: Dataset
) -> Path:
    parts = []
    for section in sections:
        files = rendered(section.figure) if section.figure else {}
        for kind, content in files.items():
            write_whole(folder / "figures" / f"{section.name}.{kind}", content, make_folder=True)
        if section.table:
            content = csv_text(section.table).encode("utf-8-sig")
            write_whole(folder / "tables" / f"{section.name}.csv", content, make_folder=True)
        table = html_table(section.table) if section.table and section.shows_table else ""
        parts.append((section, inline(files["svg"], section.name) if files else "", table))
    template = jinja2.Template(Path(__file__).with_name(PAGE).read_text(encoding="utf-8"), autoescape=True)
    page = template.render(
        title=title, finding=finding, parts=parts, command=command, record=run.record,
        tensorboard=quoted("tensorboard", "--logdir", folder), data=Path(dataset.name).name, splits=dataset.splits,
    )  # fmt: skip
    write_whole(folder / PAGE, page.encode(errors="backslashreplace"))
    return folder / PAGE
