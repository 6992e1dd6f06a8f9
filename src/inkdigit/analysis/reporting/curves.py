"""Figures across seeds: how each variant learned, and where it ended."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter

from inkdigit.analysis.comparing.standings import Standing
from inkdigit.analysis.reporting.sections import Section, add_legend, line_style, new_figure
from inkdigit.training.runs import HISTORY_COLUMNS, History, Run

LEAST_ERROR = 0.05  # percent; a logarithmic axis has no zero


def learning_curves(variants: dict[str, Sequence[Run]]) -> Section:
    figure, (training, validation) = new_figure(3.4 + 0.07 * len(variants), 2)
    rows: list[Sequence[object]] = [("variant", "seed", *HISTORY_COLUMNS)]
    for index, (name, runs) in enumerate(variants.items()):
        histories = [run.history() for run in runs]
        _draw(training, histories, "train_accuracy", runs[0].recipe.batch, index)
        _draw(validation, histories, "validation_accuracy", runs[0].recipe.batch, index)
        rows += [
            (name, run.record.seed, *map(row.get, HISTORY_COLUMNS))
            for run, own in zip(runs, histories, strict=True)
            for row in own
        ]
    validation.sharey(training)
    for axes, title in ((training, "Error on training batches"), (validation, "Error on validation images")):
        axes.set(title=title, xlabel="Images seen", yscale="log", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.25)
    _percent_ticks(training.yaxis)
    add_legend(figure, training, list(variants))
    caption = (
        "A line is the mean over the seeds, and its band spans them; no error is drawn below 0.05%. Training batches "
        "are scored with their dropout and distortions, so they can look worse than validation."
    )
    return Section("curves", "Learning curves", caption, figure, rows)


def _draw(axes: Axes, histories: list[History], key: str, batch: int, index: int) -> None:
    """A seed that diverged counts up to where it stopped."""
    errors: dict[float, list[float]] = {}
    for row in (row for history in histories for row in history if key in row):
        errors.setdefault(row["step"] * batch, []).append(100 - 100 * row[key])
    low, mean, high = (
        np.maximum([summary(x) for x in errors.values()], LEAST_ERROR) for summary in (np.min, np.mean, np.max)
    )
    style = line_style(index)
    axes.plot(list(errors), mean, linewidth=1.4, marker="." if len(errors) < 30 else "", **style)
    axes.fill_between(list(errors), low, high, color=style["color"], alpha=0.18, linewidth=0)


def seed_scores(standings: Sequence[Standing]) -> Section:
    figure, (axes,) = new_figure(0.9 + 0.3 * len(standings))
    rows: list[Sequence[object]] = [("variant", "seed", "status", "validation_accuracy", "test_accuracy", "seconds")]
    for index, standing in enumerate(standings):
        errors = [max(100 - 100 * (run.record.validation_accuracy or 0), LEAST_ERROR) for run in standing.finished]
        axes.plot(errors, [index] * len(errors), "o", color=line_style(index)["color"], alpha=0.6)
        rows += [
            (standing.name, x.seed, x.status, x.validation_accuracy, x.test_accuracy, x.train_seconds)
            for x in (run.record for run in standing.runs)
        ]
    axes.set_yticks(
        range(len(standings)), [standing.name + " (diverged)" * (not standing.finished) for standing in standings]
    )
    axes.set(xlabel="Validation error at the end", xscale="log", ylim=(len(standings) - 0.5, -0.5))
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, high / 3), high * 1.1)
    _percent_ticks(axes.xaxis)
    axes.grid(alpha=0.25)
    return Section(
        "seeds", "Every seed", "One dot for each run. Rows that overlap differ by less than seeds do.", figure, rows
    )


def _percent_ticks(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}%"))
    axis.set_minor_formatter(NullFormatter())
