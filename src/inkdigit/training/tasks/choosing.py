"""The task that a recipe asks for, on the data that the user gave."""

from collections.abc import Sequence
from pathlib import Path

import torch

from inkdigit.datasets.mnist import load_mnist
from inkdigit.errors import InkdigitError
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.tasks.classify import ClassifyTask
from inkdigit.training.tasks.task import Task


def make_task(recipe: Recipe, seed: int, device: torch.device, glyphs: Sequence[Path], fonts: Sequence[Path]) -> Task:
    if recipe.task == "classify":
        if glyphs or fonts:
            raise InkdigitError("Glyphs and fonts would have no effect: only the reader and finder recipes use them.")
        return ClassifyTask(recipe, load_mnist(), seed, device)

    # Classifiers start sooner without OpenCV and ONNX Runtime.
    from inkdigit.synthesis.stock import Stock
    from inkdigit.training.tasks.find import FindTask
    from inkdigit.training.tasks.read import ReadTask

    stock = Stock.gather(load_mnist().train, glyphs, fonts)
    return (ReadTask if recipe.task == "read" else FindTask)(recipe, stock, f"mnist ({stock})", seed, device)
