"""Why activation functions differ: their shapes, and what they do to each layer."""

import math

from matplotlib.figure import Figure

from inkdigit.analysis.reporting.html_page import Section
from inkdigit.analysis.reporting.probes import PROBED_IMAGES, SPAN, LayerProbe, probe, slope, starts_blocked
from inkdigit.datasets.dataset import Dataset
from inkdigit.plotting.style import add_legend, line_style, log_ticks, new_plot, percent_ticks
from inkdigit.recipes.layers import Activation, ActivationName, Residual
from inkdigit.training.network import ACTIVATIONS
from inkdigit.training.runs import Run

Probes = dict[str, list[LayerProbe]]


def sections(runs: dict[str, Run], datasets: dict[str, Dataset]) -> list[Section]:
    """Nothing, unless the variants differ in their functions. A variant keeps the style of its place in `runs`."""
    functions = {name: own for name, run in runs.items() if (own := _functions_of(run))}
    if len({frozenset(own) for own in functions.values()}) < 2:
        return []
    styles = {name: index for index, name in enumerate(runs)}
    fresh = {name: runs[name] for name in functions if _can_be_probed(runs[name])}
    inside = [_inside_layers(fresh, datasets, styles)] if fresh else []
    firsts: dict[ActivationName, int] = {}
    for name, own in functions.items():
        for function in own:
            firsts.setdefault(function, len(runs) + len(firsts) if styles[name] in firsts.values() else styles[name])
    return [_function_shapes(firsts), *inside]


def _can_be_probed(run: Run) -> bool:
    """It must have an end, and have begun as its recipe's network does."""
    return run.record.status == "finished" and not (run.record.started_from or run.recipe.freeze)


def _functions_of(run: Run) -> list[ActivationName]:
    layers = [x for x in run.recipe.layers if isinstance(x, Activation | Residual)]
    return [getattr(layer, "function", None) or run.recipe.activation for layer in layers]


def _function_shapes(styles: dict[ActivationName, int]) -> Section:
    shapes, values = new_plot(title="The function", xlabel="Input", ylim=(-1.3, 2.6))
    derivatives, slopes = new_plot(title="Its derivative", xlabel="Input")
    for name, index in styles.items():
        function = ACTIVATIONS[name]()
        values.plot(SPAN, function(SPAN), **line_style(index))
        slopes.plot(SPAN, slope(function, SPAN), **line_style(index))
    add_legend(shapes, [*styles], styles.values())
    add_legend(derivatives, [*styles], styles.values())
    caption = (
        "On its way back, the gradient is multiplied by the derivative at every layer. Where the derivative is near "
        "zero, a unit passes almost none on."
    )
    if "sigmoid" in styles:
        caption += " The sigmoid's is at most a quarter."
    return Section("functions", "The activation functions", caption, {"functions": shapes, "derivatives": derivatives})


def _inside_layers(runs: dict[str, Run], datasets: dict[str, Dataset], styles: dict[str, int]) -> Section:
    updates = int(any(map(starts_blocked, runs.values())))
    probes = {name: probe(run, datasets[name], updates) for name, run in runs.items()}
    when = "after the first step" if updates else "at the start"
    figures = {
        "gradients": _plot(probes, styles, "gradient", f"Gradient {when}"),
        "saturation": _plot(probes, styles, "flat", "Flat outputs at the end"),
        "dead-units": _plot(probes, styles, "dead", "Dead units at the end"),
        "means": _plot(probes, styles, "mean", "Mean output at the end"),
    }
    count = min(PROBED_IMAGES, *(len(datasets[name].validation) for name in runs))
    caption = (
        f"For one seed of each variant drawn, on {count} validation images. The gradient is its root mean square {when}"
    )
    caption += ", because a layer that starts at zero passes none back before that." if updates else "."
    if any(x.gradient == 0 for own in probes.values() for x in own):
        caption += " Where it is 0, nothing reaches that layer yet."
    caption += (
        " An activation's output is flat, that is saturated or off, where the slope is under a tenth of its steepest."
        " A unit is dead if it is flat for every image."
    )
    rows = [(name, x.name, x.gradient, x.flat, x.dead, x.mean) for name, own in probes.items() for x in own]
    table = [("variant", "layer", "gradient", "flat_outputs", "dead_units", "mean_output"), *rows]
    return Section("layers", "Inside the layers", caption, figures, table)


def _plot(probes: Probes, styles: dict[str, int], key: str, title: str) -> Figure:
    points = {name: {x.name: y for x in own if (y := getattr(x, key)) is not None} for name, own in probes.items()}
    layers = [*dict.fromkeys(x for own in sorted(points.values(), key=len, reverse=True) for x in own)]
    layers.sort(key=lambda name: name.startswith("dense"))
    figure, axes = new_plot(title=title)
    for name, own in points.items():
        axes.plot([*map(layers.index, own)], [*own.values()], marker="o", ms=3, **line_style(styles[name]))
    axes.set_xticks(range(len(layers)), layers, rotation=90 * (sum(map(len, layers)) > 30))
    values = [y for own in points.values() for y in own.values()]
    if key in ("flat", "dead"):
        axes.set_ylim(-0.03, 1.03)
        percent_ticks(axes.yaxis)
    elif key == "gradient" and 0 < 5 * min(values) < max(values) < math.inf:
        axes.set(yscale="log", ylabel="Logarithmic scale")
        log_ticks(axes.yaxis)
    add_legend(figure, [*points], map(styles.__getitem__, points))
    return figure
