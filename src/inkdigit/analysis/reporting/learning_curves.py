"""How runs learned, and where they ended."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from inkdigit.analysis.comparing.standings import Standing
from inkdigit.analysis.reporting.html_page import Rows, Section
from inkdigit.datasets.dataset import Dataset
from inkdigit.formatting import listed
from inkdigit.plotting.labels import LINE_HEIGHT, fit_labels
from inkdigit.plotting.style import WIDTH, add_legend, line_style, log_ticks, new_plot, percent_ticks
from inkdigit.training.curves import SETS, curve_rows, ends_on_other_images, finish_axes, run_curves
from inkdigit.training.runs import HISTORY_COLUMNS, Run

LEAST_ERROR = 0.0005  # a logarithmic axis has no zero


def of_run(run: Run, dataset: Dataset) -> Section:
    caption = _what_is_scored([run], dataset)
    if run.record.best_step:
        caption += " The dotted line marks the weights that were kept."
    return Section("curves", "Loss and accuracy", caption, run_curves(run), [HISTORY_COLUMNS, *_history_rows(run)])


def of_variants(standings: Sequence[Standing], dataset: Dataset) -> Section:
    figures = {}
    for measure in ("loss", "accuracy"):
        panels = []
        for part, word in SETS.items():
            figures[f"{word}-{measure}"], axes = _plot(standings, f"{part}_{measure}", f"{word.title()} {measure}")
            panels.append(axes)
        finish_axes(measure, *panels)
    rows = [(x.name, run.record.seed, *row) for x in standings for run in x.runs for row in _history_rows(run)]
    caption = f"{_what_lines_are(standings)} {_what_is_scored([x for each in standings for x in each.runs], dataset)}"
    return Section("curves", "Loss and accuracy", caption, figures, [("variant", "seed", *HISTORY_COLUMNS), *rows])


def errors(standings: Sequence[Standing]) -> Section:
    curve, axes = _plot(standings, "validation_accuracy", "Validation error", lambda x: max(1 - x, LEAST_ERROR))
    axes.set_xlim(left=0)
    _error_scale(axes, "y")
    labels = fit_labels([x.name if x.finished else f"{x.name} (diverged)" for x in standings], WIDTH - 30, 2)
    tops = np.cumsum([0, *((label.count("\n") + 1) * LINE_HEIGHT + 17 for label in labels)])
    ends, axes = new_plot(tops[-1] + 45, title="Validation error of each run", ylim=(tops[-1], 0), yticks=[])
    axes.spines["left"].set_visible(False)
    for index, (standing, label) in enumerate(zip(standings, labels, strict=True)):
        own = [max(1 - (run.record.validation_accuracy or 0), LEAST_ERROR) for run in standing.finished]
        heights = tops[index + 1] - 8 + np.linspace(-3, 3, len(own)) * (len(own) > 1)  # so that equal ones show
        axes.plot(own, heights, "o", ms=5, color=line_style(index)["color"], alpha=0.6)
        axes.axhline(tops[index + 1] - 8, color="#dddddd", linewidth=0.6, zorder=0)
        axes.text(0, tops[index] + 3, label, transform=axes.get_yaxis_transform(), va="top")
    _error_scale(axes, "x")
    rows = [
        (standing.name, x.seed, x.status, x.validation_accuracy, x.test_accuracy, x.train_seconds, run.images_seen)
        for standing in standings
        for run, x in ((run, run.record) for run in standing.runs)
    ]
    caption = (
        "Error is 100% minus accuracy, and shows small gaps better. The curves are those above. Each dot is the final "
        "result of one run, on all validation images."
    )
    if any((x.record.validation_accuracy or 0) > 1 - LEAST_ERROR for each in standings for x in each.runs):
        caption += f" An error below {LEAST_ERROR:.2%} is drawn there."
    headings = ("variant", "seed", "status", "validation_accuracy", "test_accuracy", "seconds", "images_seen")
    return Section("seeds", "Errors, and every seed", caption, {"errors": curve, "seeds": ends}, [headings, *rows])


def _plot(
    standings: Sequence[Standing], key: str, title: str, shown: Callable[[float], float] = float
) -> tuple[Figure, Axes]:
    figure, axes = new_plot(title=title, xlabel="Images seen")
    for index, standing in enumerate(standings):
        curves = [
            np.array([(x["step"] * run.recipe.batch, shown(x[key])) for x in curve_rows(run, run.history(), key)])
            for run in standing.runs
        ]
        style, curves = line_style(index), [curve for curve in curves if len(curve)]
        # A mean over fewer and fewer seeds would jump where one of them ends.
        if _end_together(standing) and len({curve[:, 0].tobytes() for curve in curves}) == 1:
            values = np.array(curves)[..., 1]
            axes.fill_between(curves[0][:, 0], values.min(0), values.max(0), color=style["color"], alpha=0.18, lw=0)
            curves = [np.mean(curves, 0)]
        for curve in curves:
            axes.plot(*curve.T, linewidth=1.2, marker="." if len(curve) < 30 else "", **style)
    axes.xaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]), major_formatter=EngFormatter(sep=""))
    add_legend(figure, [standing.name for standing in standings])
    return figure, axes


def _error_scale(axes: Axes, side: str) -> None:
    axis = axes.xaxis if side == "x" else axes.yaxis
    low, high = axis.get_data_interval()
    if 0 < 5 * low < high < np.inf:
        axes.set(**{f"{side}scale": "log", f"{side}label": "Logarithmic scale"})
        log_ticks(axis, lambda share: f"{100 * share:g}%")
    else:
        percent_ticks(axis)


def _end_together(standing: Standing) -> bool:
    return len({(run.record.steps, run.record.format) for run in standing.runs}) == 1


def _what_lines_are(standings: Sequence[Standing]) -> str:
    several = [x for x in standings if len(x.runs) > 1]
    sentences = []
    if any(map(_end_together, several)):
        sentences.append("A line is the mean over the seeds, and its band spans them.")
    if apart := [x.name for x in several if not _end_together(x)]:
        sentences.append(f"The seeds of {listed(apart)} ended at different steps, so each has its own line.")
    if unseen := [x.name for x in standings if not any(run.history() for run in x.runs)]:
        sentences.append(f"{listed(unseen)} diverged before the first point.")
    return " ".join(sentences) or "Each line is one run."


def _what_is_scored(runs: Sequence[Run], dataset: Dataset) -> str:
    regularisers = {
        "dropout": any("dropout" in x.kind.lower() and not _is_off(x.details) for run in runs for x in run.layers()),
        "distorted images": any(run.recipe.augment.distorts for run in runs),
        "a choice of hard images": any(run.recipe.revisit < 1 for run in runs),
        "smoothed labels": any(run.recipe.label_smoothing for run in runs),
    }
    text = "A training point is the mean over the batches since the point before."
    if present := [name for name, is_present in regularisers.items() if is_present]:
        text += f" Training can look worse than validation, because only training has {listed(present)}."
    counts, total = {run.record.curve_images for run in runs}, len(dataset.validation)
    if counts == {total}:
        text += f" Each validation point scores all {total:,} validation images."
    else:
        some = f"the first {count:,}" if len(counts) == 1 and (count := counts.pop()) else "a fixed part"
        text += f" All points of a validation curve score {some} of the {total:,} validation images."
    if any(map(ends_on_other_images, runs)):
        text += " The last point of an older release's run scored all of them, and is left out."
    return text


def _is_off(details: str) -> bool:
    return details == "share 0" or details.partition(",")[0] in ("p=0", "p=0.0")


def _history_rows(run: Run) -> Rows:
    rows = [row | {"step": int(row["step"])} for row in run.history()]
    return [[*map(row.get, HISTORY_COLUMNS)] for row in rows]
