"""From pen strokes to labels in one graph, with the tables that turn labels into text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.classifying.exported import ExportedClassifier
from inkdigit.classifying.framing import STROKE_SHARE
from inkdigit.errors import InkdigitError
from inkdigit.pictures.pen_strokes import KEPT_POINTS, MAX_STROKES, packed
from inkdigit.pictures.rasterising import SAMPLES, inked, sampled
from inkdigit.reading.confidence import HARD_TO_READ, OK_CONFIDENCE
from inkdigit.reading.contract import ALPHABET, FRAME_VALUES, LOGITS
from inkdigit.reading.decoding import CROSSED_OUT, MISFIT_PRIOR, NUMBER, SEVERAL
from inkdigit.reading.drawings import FLAWS, corrected, drawn_crop, spelled
from inkdigit.reading.models import MODEL_FORMAT, Model
from inkdigit.reading.results import WHEN_DOUBTED
from inkdigit.reading.rules import MISFIT
from inkdigit.web.lowering import lowered
from inkdigit.web.recording import Recording


@dataclass(frozen=True)
class WebGraph:
    """It takes `points`, the labels' `priors`, and then the `weights` in order. It gives `labels` and `confidence`."""

    model: bytes
    weights: list[bytes]


def reader_graph(path: Path) -> WebGraph:
    if Model(path, "read").metadata["format"] != str(MODEL_FORMAT):
        raise InkdigitError(
            f"{path.parent} is from release 0.3.0, and cannot run in a browser. Teach the reader again."
        )
    recording, points, priors = _started(len(ALPHABET))
    channels: Any = drawn_crop(points).channels
    logits = lowered(path, path.read_bytes(), channels[None])[0, :, 0].T.reshape(-1, FRAME_VALUES)[:, LOGITS]
    frames = _weighed(recording.apply("Softmax", [logits], np.ones_like(logits.sample)), priors)
    tables = {"number": NUMBER.pattern, "flaws": list(FLAWS.items()), "sure": OK_CONFIDENCE}
    return _finished(recording, *spelled(corrected(frames, channels)), list(ALPHABET), tables)


def classifier_graph(path: Path, content: bytes) -> WebGraph:
    """The drawing is framed as the classifier's images were: at their size, and centred by its mass."""
    classifier = ExportedClassifier(path, content)
    if not (fill := classifier.framing.fill):
        raise InkdigitError("The run has learned pictures that are not writing, so it cannot read a drawing.")
    recording, points, priors = _started(len(classifier.classes))
    height, width = classifier.framing.size
    sides, pen = np.array([width, height], np.float32), STROKE_SHARE * fill * min(height, width)
    places = points[:, :2] - points[:, :2].min(0)
    zoom = (np.reciprocal(np.maximum(places.max(0), 1e-6)) * (sides * fill - pen)).min(0)
    samples, spacing = sampled(places * zoom, points[:, 2])
    shift = np.minimum(sides / 2 - samples.sum(0) * (1 / SAMPLES), sides - pen / 2 - samples.max(0))
    image: Any = inked(samples + np.maximum(shift, pen / 2), spacing, height, width, reach=pen * 0.85)
    chances = _weighed(np.pad(lowered(path, content, image[None, None]), ((0, 0), (1, 0))), priors)  # type: ignore[call-overload]
    tables = {"number": ".+", "flaws": [], "sure": WHEN_DOUBTED}
    return _finished(recording, chances.argmax(1).astype(np.int32), chances[0].max(0), classifier.classes, tables)


def _started(classes: int) -> tuple[Recording, Any, Any]:
    recording = Recording()
    points = recording.input("points", packed([[(0, 0), (6, 0), (2, 10)]]))
    return recording, points, recording.input("priors", np.ones(1 + classes, np.float32))


def _weighed(chances: Any, priors: Any) -> Any:
    weighed = chances * priors
    return weighed * np.reciprocal(weighed.sum(1))[:, None]


def _finished(
    recording: Recording, labels: Any, confidence: Any, classes: Sequence[str], own: Mapping[str, object]
) -> WebGraph:
    tables = {
        "labels": ["", *classes],
        "points": KEPT_POINTS,
        "strokes": MAX_STROKES,
        "misfitPrior": MISFIT_PRIOR,
        "whenDoubted": WHEN_DOUBTED,
        "reasons": {"written": [CROSSED_OUT, SEVERAL], "hard": HARD_TO_READ, "misfit": MISFIT},
        **own,
    }
    model = recording.to_bytes({"labels": labels, "confidence": confidence}, {"tables": json.dumps(tables)})
    return WebGraph(model, [integers.tobytes() for integers in recording.weights.values()])
