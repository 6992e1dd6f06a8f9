"""`export_web`: a folder for any static host, whose page reads drawings with no server."""

import os
from pathlib import Path

from inkdigit.analysis.classifiers import RunSources
from inkdigit.errors import InkdigitError, naming_missing_extra
from inkdigit.files import refuse_existing
from inkdigit.reading.models import SHIPPED, model_file


def export_web(
    out: str | os.PathLike[str], run: RunSources | None = None, *, model: str | os.PathLike[str] | None = None
) -> int:
    """Write a new folder with the `<ink-number>` element and an example page, and return its size in bytes.

    It reads with the shipped reader, or with the taught reader in `model`, or with the classifier in `run`.
    """
    if run and model:
        raise InkdigitError("Give a classifier's run or a reader with --model, not both.")
    refuse_existing(path := Path(out))
    with naming_missing_extra("train" if run else "web"):
        from inkdigit.web.folder import write_folder
        from inkdigit.web.graphs import classifier_graph, reader_graph

        if run:
            from inkdigit.analysis.exporting import exported_model

            return write_folder(path, classifier_graph(path, exported_model(run, path)[0]))
    if not (recognizer := model_file(Path(model or SHIPPED), "read")).is_file():
        raise InkdigitError(
            f"{model} is not a finished run of `inkdigit train reader`. For a classifier, drop --model."
        )
    return write_folder(path, reader_graph(recognizer))
