"""The weights that `--from` starts a network with."""

import os
from pathlib import Path

import torch

from inkdigit.errors import InkdigitError
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.export import load_onnx_weights
from inkdigit.training.network import build_network
from inkdigit.training.runs import Run, copy_tensors

Weights = dict[str, torch.Tensor]


def starting_weights(source: str | os.PathLike[str], recipe: Recipe, plan: list[PlannedLayer]) -> Weights:
    """The weights of a run with the same layers, or for "builtin" those of the shipped reader."""
    network = build_network(recipe, plan)
    if source != "builtin":
        copy_tensors(Run.open(source).network().state_dict(), network.state_dict(), str(Path(source)))
    elif recipe.task == "classify":
        raise InkdigitError("There is no built-in classifier: --from builtin goes with the reader and finder recipes.")
    else:
        from inkdigit.reading.models import BUILTIN, model_file

        load_onnx_weights(model_file(BUILTIN, recipe.task), network)
    return network.state_dict()
