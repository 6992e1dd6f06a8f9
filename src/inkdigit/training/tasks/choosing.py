"""The task that a recipe asks for, on the data that the user gave."""

import os
from collections.abc import Sequence
from pathlib import Path

import torch

from inkdigit.datasets.loading import load_data
from inkdigit.datasets.mnist import NAME, load_mnist
from inkdigit.datasets.names import Data
from inkdigit.errors import InkdigitError
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.starting import BUILTIN
from inkdigit.training.tasks.classify import ClassifyTask
from inkdigit.training.tasks.task import Task


def make_task(
    recipe: Recipe,
    data: Data | None,
    start_from: str | os.PathLike[str] | None,
    seed: int,
    device: torch.device,
    glyphs: Sequence[Path],
    fonts: Sequence[Path],
) -> Task:
    if recipe.task == "classify":
        if glyphs or fonts:
            raise InkdigitError("Glyphs and fonts would have no effect: only the reader and finder recipes use them.")
        return ClassifyTask(recipe, load_data(NAME if data is None else data, recipe.image_size), seed, device)

    # Classifiers start sooner without OpenCV and ONNX Runtime.
    from inkdigit.synthesis.stock import Stock
    from inkdigit.training.tasks.find import FindTask
    from inkdigit.training.tasks.read import ReadTask

    stock = Stock.gather(load_mnist().train, glyphs, fonts)
    if data is None:
        return (ReadTask if recipe.task == "read" else FindTask)(recipe, stock, f"mnist ({stock})", seed, device)
    if recipe.task == "find" or not start_from or not isinstance(data, str | os.PathLike):
        raise InkdigitError("To adapt the reader to a table of your numbers: train reader --from builtin --data FILE.")
    from inkdigit.reader import Reader
    from inkdigit.training.tasks.adapt import AdaptTask

    return AdaptTask(recipe, stock, Path(data), Reader() if start_from == BUILTIN else Reader(start_from), seed, device)
