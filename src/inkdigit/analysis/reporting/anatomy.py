"""Figures of one network: its layers, its first filters, and what it makes of one image."""

import math

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from inkdigit.analysis.reporting.sections import COLOURS, WIDTH, Section, new_figure
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.training.network import Conv, Dense
from inkdigit.training.runs import Run
from inkdigit.training.tasks.classify import as_input

MOST_FILTERS, MOST_MAPS, MOST_LAYERS = 48, 12, 10
KINDS = {"conv": COLOURS[0], "residual": COLOURS[0], "pool": COLOURS[2], "dense": COLOURS[1]}


def diagram(plan: list[PlannedLayer]) -> Section:
    rows = [("input", plan[0].input, 0), *((layer.name, layer.output, layer.parameters) for layer in plan)]
    table = [
        ("layer", "output", "parameters"),
        *((name, " x ".join(map(str, shape)), count) for name, shape, count in rows),
    ]
    figure, (axes,) = new_figure(0.4 + 0.24 * len(rows))
    widths = np.sqrt([math.prod(shape) for _, shape, _ in rows])
    widths = 0.01 + 0.4 * widths / widths.max()
    axes.barh(
        range(len(rows)),
        widths,
        0.7,
        0.42 - widths / 2,
        color=[KINDS.get(name.rstrip("0123456789"), "#bbbbbb") for name, *_ in rows],
    )
    for y, (name, shape, count) in enumerate(table, -1):
        weight, shown = "bold" if y < 0 else "normal", f"{count:,}" if isinstance(count, int) else count
        axes.text(0, y, str(name), va="center", weight=weight)
        axes.text(0.82, y, str(shape), va="center", ha="right", weight=weight)
        axes.text(1, y, str(shown) if count else "", va="center", ha="right", weight=weight)
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -1.5))
    axes.set_axis_off()
    caption = (
        f"An image passes from top to bottom, through {sum(count for *_, count in rows):,} parameters. A shape is "
        "channels x height x width, and a bar grows with the number of values that the layer gives."
    )
    return Section("network", "The network", caption, figure, table)


def first_filters(run: Run) -> Section | None:
    """Of a first dense layer, each unit's weights, laid out as the image is."""
    name, layer = next((name, x) for name, x in run.network().named_children() if isinstance(x, Conv | Dense))
    given = next(planned.input for planned in run.plan() if planned.name == name)
    if given[0] != 1:
        return None
    weights = layer.weight.detach()[:MOST_FILTERS]
    filters = (weights[:, 0] if weights.ndim == 4 else weights.view(-1, *given[1:])).numpy()
    across = min(len(filters), 12)
    figure, (axes,) = new_figure(min(WIDTH * math.ceil(len(filters) / across) / across, 3) + 0.1)
    show_tiles(axes, filters / (np.abs(filters).max((1, 2), keepdims=True) + 1e-12), across, "RdBu_r", (-1, 1))
    caption = (
        f"The weights of {len(filters)} of {name}'s {len(layer.weight)} units. Ink under red excites a unit, and under "
        "blue inhibits it."
    )
    return Section("filters", "First-layer filters", caption, figure)


@torch.no_grad()
def feature_maps(run: Run, image: NDArray[np.uint8], name: str) -> Section:
    """The outputs where a block of layers ends, which is before the next layer with weights."""
    signal, stages, stage = as_input(torch.tensor(image[None])), {}, "input"
    for layer_name, layer in run.network().named_children():
        if isinstance(layer, Conv | Dense):
            stages[stage], stage = signal[0].numpy(), layer_name
        signal = layer(signal)
    stages = dict(list(stages.items())[:MOST_LAYERS]) | {"classes": signal[0].softmax(0).numpy()}
    heights = [1 if values.ndim == 3 else 0.45 for values in stages.values()]
    figure = Figure((WIDTH, 0.2 + 0.72 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(stages), height_ratios=heights)
    for axes, (stage, values) in zip(panels, stages.items(), strict=True):
        if values.ndim == 3:
            maps = values[:MOST_MAPS] - values[:MOST_MAPS].min((1, 2), keepdims=True)
            show_tiles(axes, maps / (maps.max((1, 2), keepdims=True) + 1e-12), MOST_MAPS, "magma", (0, 1))
        else:
            axes.imshow(values[None, :256], "magma", aspect="auto", interpolation="nearest")
            axes.set_axis_off()
        axes.text(-0.01, 0.5, stage, transform=axes.transAxes, ha="right", va="center")
    if len(classes := run.record.classes) <= 30:
        for index, label in enumerate(classes):
            panels[-1].text(
                index, 0, label[:8], ha="center", va="center", color="k" if stages["classes"][index] > 0.5 else "w"
            )
    caption = (
        f"A test image of the class {name}, after each block of layers: up to {MOST_MAPS} channels, with bright for "
        "strong."
    )
    return Section("feature-maps", "One image, layer by layer", caption, figure)


def show_tiles(
    axes: Axes, tiles: NDArray[np.floating], across: int, colours: str, limits: tuple[float, float], gap_below: int = 1
) -> None:
    """Many small pictures as one, which draws far sooner than one axes for each."""
    count, height, width = tiles.shape
    padded = np.pad(tiles.astype(np.float32), ((0, -count % across), (0, gap_below), (0, 1)), constant_values=np.nan)
    sheet = padded.reshape(-1, across, height + gap_below, width + 1).swapaxes(1, 2).reshape(-1, across * (width + 1))
    axes.imshow(sheet, colours, vmin=limits[0], vmax=limits[1], interpolation="nearest")
    axes.set_axis_off()
