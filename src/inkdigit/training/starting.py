"""The weights that `--from` starts a network with."""

import os
from pathlib import Path

import torch

from inkdigit.errors import InkdigitError
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.export import load_onnx_weights
from inkdigit.training.network import build_network
from inkdigit.training.runs import Run, copy_tensors
from inkdigit.training.tasks.task import Task

BUILTIN = "builtin"
Weights = dict[str, torch.Tensor]


def starting_weights(source: str | os.PathLike[str], recipe: Recipe, task: Task) -> Weights:
    """The weights of a run with the same layers, or for "builtin" those of the shipped reader."""
    with torch.random.fork_rng([]):
        network = build_network(recipe, task.plan)
    if source != BUILTIN:
        run = Run.open(source)
        weights = run.network().state_dict()
        if recipe.task == run.recipe.task == "classify":
            _match_classes(weights, task.plan[-1].name, run.record.classes, task.classes)
        copy_tensors(weights, network.state_dict(), str(Path(source)))
    elif recipe.task == "classify":
        raise InkdigitError("There is no built-in classifier: --from builtin goes with the reader and finder recipes.")
    else:
        from inkdigit.reading import models

        load_onnx_weights(models.model_file(models.BUILTIN, recipe.task), network)
    return network.state_dict()


def _match_classes(weights: dict[str, torch.Tensor], layer: str, old: tuple[str, ...], new: tuple[str, ...]) -> None:
    """In the last layer, a class of the same name keeps its weights, and a new one starts from zero."""
    places = {name: index for index, name in enumerate(old)}
    rows = [places.get(name, len(old)) for name in new]
    for key in weights.keys() & {f"{layer}.weight", f"{layer}.bias"}:
        weights[key] = torch.cat([weights[key], torch.zeros_like(weights[key][:1])])[rows]
