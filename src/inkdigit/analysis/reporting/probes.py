"""Measure each layer of a recipe's network: its gradient when training begins, and its activation at the end."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from inkdigit.datasets.dataset import Dataset
from inkdigit.recipes.layers import Activation, Conv, Dense, Residual
from inkdigit.training.devices import CPU, repeatable
from inkdigit.training.network import network_to_train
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


def starts_blocked(run: Run) -> bool:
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


def slope(function: nn.Module, inputs: Tensor) -> Tensor:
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
    is_flat = (slope(function, inputs).abs() < FLAT * slope(function, SPAN).max()).transpose(0, 1).flatten(1)
    flat, dead = float(is_flat.float().mean()), float(is_flat.all(1).float().mean())
    return replace(layer, flat=flat, dead=dead, mean=float(function(inputs).mean()))
