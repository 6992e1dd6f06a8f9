"""The classifier that a user's runs or exported files stand for."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Union

from inkdigit.classifying.classifier import Classifier, Ensemble
from inkdigit.errors import naming_missing_extra

if TYPE_CHECKING:
    from inkdigit.training.runs import Run

RunSource = Union["Run", str, os.PathLike[str]]
RunSources = RunSource | Sequence[RunSource]


def open_classifier(
    runs: RunSources, device: str = "auto", on_note: Callable[[str], None] = lambda note: None
) -> Ensemble:
    """One run or .onnx file, or several as an ensemble."""
    sources = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    once = cache(on_note)  # each run would say the same of the device
    return Ensemble([_open(source, device, once) for source in sources])


def _open(source: RunSource, device: str, on_note: Callable[[str], None]) -> Classifier:
    """Each kind loads only its own library."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".onnx" and not Path(source).is_dir():
        from inkdigit.classifying.exported import ExportedClassifier

        return ExportedClassifier(Path(source))
    with naming_missing_extra():
        from inkdigit.training.run_classifier import RunClassifier

    return RunClassifier(source, device, on_note)
