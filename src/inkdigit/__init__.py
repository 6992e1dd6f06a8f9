"""Read handwritten numbers, and train the networks that do it. Each name loads its libraries on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from inkdigit.errors import InkdigitError, naming_missing_extra
from inkdigit.version import __version__

if TYPE_CHECKING:
    from inkdigit.analysis.evaluation import Evaluation, evaluate
    from inkdigit.analysis.prediction import Prediction, predict
    from inkdigit.datasets.contact_sheet import contact_sheet
    from inkdigit.datasets.mnist import load_mnist
    from inkdigit.pictures.discovery import find_pictures
    from inkdigit.reading.overlay import draw_overlay
    from inkdigit.reading.reader import Reader, read, read_pages
    from inkdigit.reading.results import Alternative, Box, Character, Number, Reading
    from inkdigit.recipes.describing import describe_recipe, list_recipes
    from inkdigit.training.runs import Run
    from inkdigit.training.trainer import DivergedError, train

_HOMES = {
    "analysis.evaluation": ("Evaluation", "evaluate"),
    "analysis.prediction": ("Prediction", "predict"),
    "datasets.contact_sheet": ("contact_sheet",),
    "datasets.mnist": ("load_mnist",),
    "pictures.discovery": ("find_pictures",),
    "reading.overlay": ("draw_overlay",),
    "reading.reader": ("Reader", "read", "read_pages"),
    "reading.results": ("Alternative", "Box", "Character", "Number", "Reading"),
    "recipes.describing": ("describe_recipe", "list_recipes"),
    "training.runs": ("Run",),
    "training.trainer": ("DivergedError", "train"),
}

__all__ = [
    "Alternative",
    "Box",
    "Character",
    "DivergedError",
    "Evaluation",
    "InkdigitError",
    "Number",
    "Prediction",
    "Reader",
    "Reading",
    "Run",
    "__version__",
    "contact_sheet",
    "describe_recipe",
    "draw_overlay",
    "evaluate",
    "find_pictures",
    "list_recipes",
    "load_mnist",
    "predict",
    "read",
    "read_pages",
    "train",
]

if not TYPE_CHECKING:  # type checkers would take any misspelt name for an attribute

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                with naming_missing_extra():
                    return getattr(import_module(f"inkdigit.{home}"), name)
        raise AttributeError(f"module 'inkdigit' has no attribute {name!r}")
