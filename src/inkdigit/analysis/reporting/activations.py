"""Why activation functions differ: their shapes, and what they do to each layer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter
from torch import Tensor, nn

from inkdigit.analysis.reporting.sections import Section, add_legend, line_style, new_figure
from inkdigit.datasets.dataset import Split
from inkdigit.training.devices import CPU, repeatable
from inkdigit.training.network import ACTIVATIONS, Conv, Dense, network_to_train
from inkdigit.training.runs import Run
from inkdigit.training.tasks.classify import as_input

PROBED_IMAGES = 200
FLAT = 0.1  # a slope below this share of the function's steepest passes on almost no gradient
SPAN = torch.linspace(-4, 4, 401)


@dataclass(frozen=True)
class LayerProbe:
    """A layer with weights. The last three are for the activation after it, once training has ended."""

    name: str
    gradient: float  # root mean square, before the first step
    flat: float | None = None  # the share of outputs
    dead: float | None = None  # the share of units that are flat for every image
    mean: float | None = None


def probe(run: Run, split: Split) -> list[LayerProbe]:
    images, labels = as_input(torch.tensor(split.images[:PROBED_IMAGES])), torch.tensor(split.labels[:PROBED_IMAGES])
    with repeatable(CPU, run.record.seed, torch.get_num_threads()):
        fresh = network_to_train(run.recipe, run.plan())
        nn.functional.cross_entropy(fresh(images), labels).backward()
    weighted = {name: layer.weight.grad for name, layer in fresh.named_children() if isinstance(layer, Conv | Dense)}
    probes, signal = [], images
    for name, layer in run.network().requires_grad_(False).named_children():
        if (gradient := weighted.get(name)) is not None:
            probes.append(LayerProbe(name, float(gradient.square().mean().sqrt())))
        elif name.startswith("activation") and probes:
            is_flat = (_slope(layer, signal).abs() < FLAT * _slope(layer, SPAN).max()).transpose(0, 1).flatten(1)
            shares = float(is_flat.float().mean()), float(is_flat.all(1).float().mean())
            probes[-1] = LayerProbe(probes[-1].name, probes[-1].gradient, *shares, float(layer(signal).mean()))
        signal = layer(signal)
    return probes


def _slope(function: nn.Module, inputs: Tensor) -> Tensor:
    with torch.enable_grad():
        inputs = inputs.clone().requires_grad_()
        return torch.autograd.grad(function(inputs).sum(), inputs)[0]


def function_shapes(runs: dict[str, Run]) -> Section:
    figure, (values, slopes) = new_figure(3.2, 2)
    firsts = {run.recipe.activation: index for index, run in reversed(list(enumerate(runs.values())))}
    names = sorted(firsts, key=firsts.__getitem__)
    for name in names:
        function = ACTIVATIONS[name]()
        values.plot(SPAN, function(SPAN), **line_style(firsts[name]))
        slopes.plot(SPAN, _slope(function, SPAN), **line_style(firsts[name]))
    values.set(title="The function", xlabel="Input", ylim=(-1.3, 2.6))
    slopes.set(title="Its derivative", xlabel="Input")
    for axes in (values, slopes):
        axes.grid(alpha=0.25)
    add_legend(figure, values, names)
    caption = (
        "On its way back, the gradient is multiplied by the derivative at every layer. The sigmoid's is at most a "
        "quarter, so each sigmoid layer shrinks it at least fourfold. Where a derivative is near zero, a unit learns "
        "nothing."
    )
    return Section("functions", "The activation functions", caption, figure)


def inside_layers(runs: dict[str, Run], splits: dict[str, Split]) -> Section:
    figure, panels = new_figure(3.3, 3)
    rows: list[Sequence[object]] = [
        ("variant", "layer", "gradient at the start", "flat outputs", "dead units", "mean output")
    ]
    for index, (name, run) in enumerate(runs.items()):
        probes = probe(run, splits[name])
        for axes, key in zip(panels, ("gradient", "flat", "mean"), strict=True):
            own = [x for x in probes if getattr(x, key) is not None]
            axes.plot(
                [x.name for x in own], [getattr(x, key) for x in own], marker="o", markersize=3, **line_style(index)
            )
        rows += [
            (name, x.name, f"{x.gradient:.2g}", f"{x.flat:.0%}", f"{x.dead:.0%}", f"{x.mean:.2f}")
            for x in probes
            if x.flat is not None
        ]
    has_gradients = all(np.all(np.asarray(line.get_ydata()) > 0) for line in panels[0].lines)
    panels[0].set(title="Gradient size at the start", yscale="log" if has_gradients else "linear")
    panels[0].yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    panels[1].set(title="Saturated or off at the end", ylim=(-0.03, 1))
    panels[1].yaxis.set_major_formatter(PercentFormatter(1))
    panels[2].set(title="Mean output at the end")
    for axes in panels:
        axes.grid(alpha=0.25)
    add_legend(figure, panels[0], list(runs))
    caption = (
        f"For each variant's first seed, on {PROBED_IMAGES} validation images. A small gradient in the first layers "
        "means slow learning there. An output is flat, saturated or off, where the slope is under a tenth of its "
        "steepest; a unit is dead if it is flat for every image. A mean far from zero pushes all of the next layer's "
        "weights the same way."
    )
    return Section("layers", "Inside the layers", caption, figure, rows, shows_table=True)
