"""Figures of a grid of settings: what each does alone, and how two act together."""

from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from inkdigit.analysis.comparing.effects import Grid
from inkdigit.analysis.reporting.html_page import Section
from inkdigit.plotting.labels import fit_labels, width_of
from inkdigit.plotting.style import COLOURS, WIDTH, add_legend, line_style, new_plot, percent_ticks

ROW = 17  # points


def effects(grid: Grid) -> Section:
    figures = {"effects": _own_effects(grid)}
    for number, pair in enumerate(combinations(grid.levels, 2), 1):
        figures[f"interaction-{number}"] = _interaction(grid, *sorted(pair, key=lambda key: -len(grid.levels[key])))
    caption = (
        "The first figure shows the mean at each value, over all values of the other settings; its dotted line is the "
        f"mean of all runs. Where lines are not parallel, one setting's effect depends on the other. {grid.method}"
    )
    return Section("effects", "Each setting's effect", caption, figures, grid.numbers(), grid.table())


def _own_effects(grid: Grid) -> Figure:
    counts = [len(levels) for levels in grid.levels.values()]
    starts = np.cumsum([0, *(count + 0.6 for count in counts)])
    figure, axes = new_plot(ROW * starts[-1] + 60, title="Each setting alone", xlabel="Validation accuracy")
    places = [start + np.arange(count) for start, count in zip(starts, counts, strict=False)]
    for key, own in zip(grid.levels, places, strict=True):
        axes.plot(grid.means(key), own, "o-", color=COLOURS[0], linewidth=1)
    names = [f"{key}={level}" for key, levels in grid.levels.items() for level in levels]
    axes.set_yticks(np.concatenate(places), fit_labels(names, 110))
    axes.set_ylim(places[-1][-1] + 0.6, -0.6)
    axes.axvline(grid.scores.mean(), color="gray", linestyle=":")
    percent_ticks(axes.xaxis, 3)
    return figure


def _interaction(grid: Grid, along: str, across: str) -> Figure:
    figure, axes = new_plot(title="Two settings together", xlabel=along, ylabel="Validation accuracy")
    for index, line in enumerate(grid.means(across, along)):
        axes.plot(line, marker="o", ms=4, **line_style(index))
    labels = fit_labels(grid.levels[along], 70)
    is_crowded = (max(map(width_of, labels)) + 4) * len(labels) > WIDTH - 60
    axes.set_xticks(range(len(labels)), labels, rotation=90 * is_crowded)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    percent_ticks(axes.yaxis)
    add_legend(figure, [f"{across}={level}" for level in grid.levels[across]])
    return figure
