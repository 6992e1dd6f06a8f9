"""`export`: a run or an ensemble as one ONNX file."""

import os
from pathlib import Path

import numpy as np

from inkdigit.analysis.classifiers import RunSources, open_classifier
from inkdigit.classifying.exported import ExportedClassifier, metadata_of
from inkdigit.datasets import mnist
from inkdigit.datasets.loading import DOWNLOADED
from inkdigit.errors import InkdigitError
from inkdigit.files import refuse_existing, write_whole
from inkdigit.pictures.ink import resized
from inkdigit.training.devices import CPU
from inkdigit.training.graph import Graph, Output
from inkdigit.training.run_classifier import RunClassifier

CHECKED_IMAGES = 101
TOLERANCE = 1e-3  # of a probability


def export(run: RunSources, out: str | os.PathLike[str]) -> float:
    """Write a run, or a list of them as an ensemble, to a new .onnx file.

    Returns the largest gap between ONNX Runtime's probabilities and the run's. Unless it is tiny, nothing is written.
    """
    if (path := Path(out)).suffix.lower() != ".onnx":
        raise InkdigitError(f"The model's name must end in .onnx, as in {path.stem}.onnx.")
    refuse_existing(path)
    content, gap = exported_model(run, path)
    write_whole(path, content)
    return gap


def exported_model(run: RunSources, path: Path) -> tuple[bytes, float]:
    """The model's bytes, and that gap."""
    classifier = open_classifier(run, "cpu")
    members = [member for member in classifier.members if isinstance(member, RunClassifier)]
    if len(members) < len(classifier.members):
        raise InkdigitError("Export takes runs, not files that are exported already.")
    names = {origin.name for origin in classifier.origins}
    # The path of a user's own data would tell whoever gets the file about their folders.
    data = min(names) if len(names) == 1 and names <= {mnist.NAME, *DOWNLOADED} else ""
    height, width = classifier.framing.size
    graph = Graph()
    each = [graph.apply("Softmax", member.add_logits(graph, f"run{n}.")) for n, member in enumerate(members, 1)]
    output = Output(graph.apply("Mean", *each), "probabilities", (len(classifier.classes),))
    content = graph.to_bytes((1, height, width), output, metadata_of(classifier, data))

    images = np.array([resized(x, width, height) for x in mnist.load_mnist_test().images[:CHECKED_IMAGES]], np.uint8)
    exported = np.exp(ExportedClassifier(path, content).log_probabilities(images))
    # A user's own network was held against PyTorch when it was stored.
    scores = [x.log_probabilities(images) if x.run.record.network else x.on_pytorch(images, CPU) for x in members]
    own = np.exp(scores).mean(0)
    if not (gap := float(np.abs(exported - own).max())) < TOLERANCE:
        raise InkdigitError(
            f"The exported model's probabilities differ from the run's by {gap:.2g}; it was not written."
        )
    return content, gap
