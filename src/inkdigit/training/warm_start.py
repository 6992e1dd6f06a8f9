"""The weights that `--from` starts a network with."""

import os
from pathlib import Path

import numpy as np
import torch

from inkdigit.errors import InkdigitError
from inkdigit.recipes.plan import FORMAT_1_CLASSES
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.network import load_into, network_with
from inkdigit.training.runs import RECORD, Run
from inkdigit.training.tasks.task import Task
from inkdigit.training.weights import Weights, to_channels_last

BUILTIN = "builtin"

State = dict[str, torch.Tensor]


def start_name(source: Run | str | os.PathLike[str] | None) -> str | None:
    """What a run remembers of its start: "builtin", or a path that holds from any folder."""
    if not source:
        return None
    if source == BUILTIN:
        return BUILTIN
    path = os.path.abspath(source.path if isinstance(source, Run) else source)  # noqa: PTH100
    if Path(path, RECORD).is_file():  # a run that is resumed no longer needs the one that it began from
        refuse_outdated(Run.open(source))
    return path


def refuse_outdated(run: Run) -> None:
    """The reader's networks of release 0.3.0 take other inputs, so they can read but not learn."""
    if run.recipe.task != "classify" and len(run.record.classes) == FORMAT_1_CLASSES:
        how = "reader --from builtin --data FILE" if run.recipe.task == "read" else "finder --from builtin"
        raise InkdigitError(
            f"{run.path} is from inkdigit 0.3.0 or earlier. Once finished it works with --model, "
            f"but it cannot be trained further. Start again: inkdigit train {how}"
        )


def initial_weights(source: str, recipe: Recipe, task: Task, own: torch.nn.Module | None) -> State:
    """From a run with the same layers, or for "builtin" from the shipped reader. `own` is the user's network."""
    weights = _shipped(recipe) if source == BUILTIN else _of_run(Run.open(source), recipe, task)
    if own is not None:
        return load_into(own, weights).state_dict()
    return network_with(to_channels_last(weights, task.plan), recipe, task.plan).state_dict()


def _shipped(recipe: Recipe) -> Weights:
    from inkdigit.reading import models  # ONNX, which a classifier's training does not need
    from inkdigit.training.quantising import restored

    if recipe.task == "classify":
        raise InkdigitError("There is no built-in classifier: --from builtin goes with the reader and finder recipes.")
    return restored(models.model_file(models.SHIPPED, recipe.task))


def _of_run(run: Run, recipe: Recipe, task: Task) -> Weights:
    """In a classifier's last layer, a class of the same name keeps its weights, and a new one starts from zero."""
    arrays = run.weights().arrays
    if recipe.task == run.recipe.task == "classify" and task.classes != run.record.classes:
        places = {name: index for index, name in enumerate(run.record.classes)}
        rows = [places.get(name, -1) for name in task.classes]
        last = next(layer for layer in reversed(run.layers()) if layer.tensors)
        for key in [key for key in last.tensors if key in arrays and arrays[key].shape[:1] == (len(places),)]:
            arrays[key] = np.concatenate([arrays[key], np.zeros_like(arrays[key][:1])])[rows]
    return Weights(str(run.path), arrays)
