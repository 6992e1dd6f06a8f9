"""Read handwritten numbers, and train the networks that do it. Each name loads its libraries on first use."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from inkdigit.errors import InkdigitError, naming_missing_extra
from inkdigit.version import __version__

if TYPE_CHECKING:
    from inkdigit.analysis.comparing.comparison import compare
    from inkdigit.analysis.comparing.standings import Comparison
    from inkdigit.analysis.evaluation import Evaluation, evaluate
    from inkdigit.analysis.exporting import export
    from inkdigit.analysis.listing import format_predictions
    from inkdigit.analysis.prediction import Prediction, predict
    from inkdigit.analysis.reporting.report import report
    from inkdigit.datasets.contact_sheet import contact_sheet
    from inkdigit.datasets.loading import load_data
    from inkdigit.datasets.mnist import load_mnist
    from inkdigit.pictures.discovery import find_pictures
    from inkdigit.reading.overlay import draw_overlay
    from inkdigit.reading.reader import Reader, read, read_pages
    from inkdigit.reading.results import Alternative, Box, Character, Number, Reading
    from inkdigit.recipes.describing import describe_recipe, list_recipes
    from inkdigit.recipes.study import list_studies
    from inkdigit.server.app import create_app
    from inkdigit.sheets.results import Sheet, Value
    from inkdigit.sheets.stack import Stack, read_stack
    from inkdigit.training.runs import Run
    from inkdigit.training.trainer import DivergedError, train

# Or ONNX Runtime would report each use to its maker. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "analysis.comparing.comparison": ("compare",),
    "analysis.comparing.standings": ("Comparison",),
    "analysis.evaluation": ("Evaluation", "evaluate"),
    "analysis.exporting": ("export",),
    "analysis.listing": ("format_predictions",),
    "analysis.prediction": ("Prediction", "predict"),
    "analysis.reporting.report": ("report",),
    "datasets.contact_sheet": ("contact_sheet",),
    "datasets.loading": ("load_data",),
    "datasets.mnist": ("load_mnist",),
    "pictures.discovery": ("find_pictures",),
    "reading.overlay": ("draw_overlay",),
    "reading.reader": ("Reader", "read", "read_pages"),
    "reading.results": ("Alternative", "Box", "Character", "Number", "Reading"),
    "recipes.describing": ("describe_recipe", "list_recipes"),
    "recipes.study": ("list_studies",),
    "server.app": ("create_app",),
    "sheets.results": ("Sheet", "Value"),
    "sheets.stack": ("Stack", "read_stack"),
    "training.runs": ("Run",),
    "training.trainer": ("DivergedError", "train"),
}

__all__ = [
    "Alternative",
    "Box",
    "Character",
    "Comparison",
    "DivergedError",
    "Evaluation",
    "InkdigitError",
    "Number",
    "Prediction",
    "Reader",
    "Reading",
    "Run",
    "Sheet",
    "Stack",
    "Value",
    "__version__",
    "compare",
    "contact_sheet",
    "create_app",
    "describe_recipe",
    "draw_overlay",
    "evaluate",
    "export",
    "find_pictures",
    "format_predictions",
    "list_recipes",
    "list_studies",
    "load_data",
    "load_mnist",
    "predict",
    "read",
    "read_pages",
    "read_stack",
    "report",
    "train",
]

if not TYPE_CHECKING:  # type checkers would take any misspelt name for an attribute

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                with naming_missing_extra():
                    return getattr(import_module(f"inkdigit.{home}"), name)
        raise AttributeError(f"module 'inkdigit' has no attribute {name!r}")
