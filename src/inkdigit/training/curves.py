"""The plain curves of one run: loss and accuracy, on training beside validation."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from inkdigit.plotting.style import add_legend, line_style, log_ticks, new_plot, percent_ticks

if TYPE_CHECKING:
    from inkdigit.training.runs import History, Run

WIDEST_LINEAR = 50  # times the typical loss; beyond it, a plain axis would show only the first steps
SETS = {"train": "training", "validation": "validation"}


def run_curves(run: "Run") -> dict[str, Figure]:
    history, figures = run.history(), {}
    unit = "epoch" if run.recipe.epochs and history and "epoch" in history[0] else "step"
    for measure in ("loss", "accuracy"):
        figures[measure], axes = new_plot(title=measure.title(), xlabel=unit.title())
        for index, part in enumerate(SETS):
            rows = curve_rows(run, history, key := f"{part}_{measure}")
            marker = "o" if len(rows) < 30 else ""
            axes.plot([x[unit] for x in rows], [x[key] for x in rows], marker=marker, ms=3, **line_style(index))
        finish_axes(measure, axes)
        for row in (row for row in history if row["step"] == run.record.best_step):
            axes.axvline(row[unit], color="gray", linestyle=":")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        add_legend(figures[measure], [*SETS.values()])
    return figures


def curve_rows(run: "Run", history: "History", key: str) -> "History":
    rows = [row for row in history if key in row]
    return rows[:-1] if key.startswith("validation") and ends_on_other_images(run) else rows


def ends_on_other_images(run: "Run") -> bool:
    """Format 1 scored a sample for each point but the last, and then all, which looks like a sudden change."""
    return run.record.format == 1 and run.record.status == "finished" and run.recipe.task == "classify"


def finish_axes(measure: str, *panels: Axes) -> None:
    """The panels get one scale, so that they can be held against each other."""
    values = np.concatenate([[], *(np.asarray(line.get_ydata(), float) for axes in panels for line in axes.lines)])
    values = values[values > 0]
    is_wide = len(values) and values.max() > max(WIDEST_LINEAR * np.quantile(values, 0.25), 10)
    low, high = min(x.get_ylim()[0] for x in panels), max(x.get_ylim()[1] for x in panels)
    for axes in panels:
        axes.set_xlim(left=0)
        if measure == "accuracy":
            axes.set_ylim(max(low, -0.01), min(high, 1.005))
            percent_ticks(axes.yaxis)
        elif is_wide:
            top = min(values.max(), 1e4 * np.quantile(values, 0.75))  # a run that blows up may leave the figure
            axes.set(yscale="log", ylabel="Logarithmic scale", ylim=(values.min() / 1.5, top * 1.5))
            log_ticks(axes.yaxis)
        else:
            axes.set_ylim(0, high)
