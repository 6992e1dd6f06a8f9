"""Why activation functions differ: their shapes, and each layer's gradient and saturation under them."""

import math
from dataclasses import dataclass, replace

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from inkdigit.analysis.reporting.html_page import Section
from inkdigit.datasets.dataset import Dataset
from inkdigit.plotting.style import add_legend, line_style, log_ticks, new_plot, percent_ticks
from inkdigit.recipes.layers import Activation, ActivationName, Conv, Dense, Residual
from inkdigit.training.devices import CPU, repeatable
from inkdigit.training.network import ACTIVATIONS, network_to_train
from inkdigit.training.optimisers import Optimiser, rate_at
from inkdigit.training.replicas import replicated
from inkdigit.training.runs import Run
from inkdigit.training.tasks.classify import ClassifyTask, as_input

PROBED_IMAGES = 200
FLAT = 0.1  # a slope below this share of the function's steepest passes on almost no gradient
SPAN = torch.linspace(-4, 4, 401)


@dataclass(frozen=True)
class LayerProbe:
    """A layer with weights. The last three are for the activation after it, once training has ended."""

    name: str
    gradient: float  # root mean square
    flat: float | None = None  # the share of outputs
    dead: float | None = None  # the share of units that are flat for every image
    mean: float | None = None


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
        slopes.plot(SPAN, _slope(function, SPAN), **line_style(index))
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
    updates = int(any(map(_has_zero_layer, runs.values())))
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


def _plot(probes: dict[str, list[LayerProbe]], styles: dict[str, int], key: str, title: str) -> Figure:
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


def _has_zero_layer(run: Run) -> bool:
    """Whether a layer starts at zero, and so passes no gradient back until it has been updated."""
    weighted = [x for x in run.recipe.layers if isinstance(x, Conv | Dense | Residual)]
    return any((getattr(x, "weights", None) or run.recipe.weights) == "zeros" for x in weighted[1:])


def probe(run: Run, dataset: Dataset, updates: int) -> list[LayerProbe]:
    """The gradient is taken after the run's first `updates`."""
    split = dataset.validation[:PROBED_IMAGES]
    signal = as_input(torch.tensor(split.images))
    gradients = _gradients(run, dataset, updates, signal, torch.tensor(split.labels))
    network, probes = run.network().requires_grad_(False), []
    # In the recipe's order: the network itself may pool before it activates.
    for planned in run.plan():
        layer = network.get_submodule(planned.name)
        if planned.name in gradients:
            probes.append(LayerProbe(planned.name, gradients[planned.name]))
        if isinstance(planned.layer, Residual):
            inner = layer.get_submodule("norm")(layer.get_submodule("conv")(signal))
            probes[-1] = _with_activation(probes[-1], layer.get_submodule("activation"), inner)
        elif isinstance(planned.layer, Activation) and probes:
            probes[-1] = _with_activation(probes[-1], layer, signal)
        signal = layer(signal)
    return probes


def _slope(function: nn.Module, inputs: Tensor) -> Tensor:
    with torch.enable_grad():
        inputs = inputs.clone().requires_grad_()
        return torch.autograd.grad(function(inputs).sum(), inputs)[0]


def _gradients(run: Run, dataset: Dataset, updates: int, images: Tensor, labels: Tensor) -> dict[str, float]:
    recipe = run.recipe
    with repeatable(CPU, run.record.seed, torch.get_num_threads()):
        network = network_to_train(recipe, run.plan())
        if updates:
            task, optimiser = ClassifyTask(recipe, dataset, run.record.seed, CPU), Optimiser(recipe, network)
            with replicated(network, recipe, task.plan, CPU) as replicas:
                for step in range(updates):
                    task.learn(replicas, step)
                    optimiser.step(rate_at(recipe, step, task.steps))
        nn.functional.cross_entropy(network(images), labels, label_smoothing=recipe.label_smoothing).backward()
    matrices = {name.partition(".")[0]: x.grad for name, x in network.named_parameters() if x.ndim > 1}
    return {name: float(x.square().mean().sqrt()) for name, x in matrices.items() if x is not None}


def _with_activation(layer: LayerProbe, function: nn.Module, inputs: Tensor) -> LayerProbe:
    is_flat = (_slope(function, inputs).abs() < FLAT * _slope(function, SPAN).max()).transpose(0, 1).flatten(1)
    flat, dead = float(is_flat.float().mean()), float(is_flat.all(1).float().mean())
    return replace(layer, flat=flat, dead=dead, mean=float(function(inputs).mean()))
