"""`predict`: a run's answers for single images, and those answers as the text of a file."""

import html
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inkdigit.analysis.classifiers import RunSources, open_classifier
from inkdigit.analysis.samples import choose_samples
from inkdigit.classifying.classifier import Classifier
from inkdigit.datasets.loading import Data
from inkdigit.errors import InkdigitError
from inkdigit.files import png_bytes
from inkdigit.formatting import csv_text
from inkdigit.notebooks import note_in_notebook, png_tag
from inkdigit.pictures.discovery import find_pictures
from inkdigit.pictures.sources import Source, is_path, source_name

FIRST = 10
MOST_SHOWN, SHOWN_PIXELS = 100, 84  # in a notebook
FIELDS = ("name", "predicted", "confidence", "true", "message")


@dataclass(frozen=True)
class Prediction:
    """The answer for one image. `image` is what the network saw. A picture that failed has only a `message`."""

    name: str
    predicted: str | None = None
    confidence: float | None = None
    true: str | None = None
    image: NDArray[np.uint8] | None = field(default=None, repr=False, compare=False)
    message: str | None = None

    @property
    def is_mistake(self) -> bool:
        return self.true is not None and self.true != self.predicted

    def _repr_html_(self) -> str:
        from PIL import Image

        picture, lines = "", [f"#{self.name}" if self.name.isdigit() else Path(self.name).name, self.message]
        if self.image is not None:
            large = self.image.repeat(4, 0).repeat(4, 1)  # a browser would blur the pixels
            picture = png_tag(png_bytes(Image.fromarray(large)), self.name, SHOWN_PIXELS)
            truth = self.true and f"true {self.true}{' WRONG' * self.is_mistake}"
            lines += [f"predicted {self.predicted}", f"{self.confidence:.1%}", truth]
        text = "<br>".join(html.escape(line) for line in lines if line)
        style = "display:inline-block;vertical-align:top;margin:6px;max-width:12em;overflow-wrap:anywhere"
        return f'<div style="{style}{";color:#d55e00" * self.is_mistake}">{picture}<br>{text}</div>'


class Predictions(list[Prediction]):
    """A list that a notebook shows as pictures."""

    def _repr_html_(self) -> str:
        more = f"<p>These are the first {MOST_SHOWN} of {len(self):,}.</p>" if len(self) > MOST_SHOWN else ""
        return f"<div>{''.join(prediction._repr_html_() for prediction in self[:MOST_SHOWN])}</div>{more}"


def predict(
    run: RunSources,
    *pictures: Source,
    data: Data | None = None,
    first: int | None = None,
    device: str = "auto",
    on_note: Callable[[str], None] = note_in_notebook,
) -> Predictions:
    """Classify images, and return a list with one `Prediction` for each. A list of runs answers as an ensemble.

    Give `pictures` of one digit or letter each, or folders of them, or `data`. With neither, it takes the `first`
    of the run's test images, by default 10. If a GPU cannot be used, `on_note` is called with the reason.
    """
    if pictures and (first is not None or data is not None):
        raise InkdigitError("Give either pictures, or data and a number of first test images, not both.")
    if first is not None and first < 1:
        raise InkdigitError("The number of first test images must be at least 1.")
    classifier = open_classifier(run, device, on_note)
    if pictures:
        found = [picture for source in pictures for picture in _pictures_in(source)]
        return Predictions(_predict_picture(classifier, picture, index) for index, picture in enumerate(found))
    samples = choose_samples(classifier, data, every_row=True)
    images = samples.images[: first or (FIRST if data is None else None)]
    labels = [None] * len(images) if samples.labels is None else np.array(classifier.classes)[samples.labels].tolist()
    return Predictions(_predictions(classifier, images, samples.names or [*map(str, range(len(images)))], labels))


def _pictures_in(source: Source) -> Sequence[Source]:
    if not is_path(source) or os.path.isfile(source):  # noqa: PTH113 (it never raises)
        return [source]
    if not (found := find_pictures(source)):
        raise InkdigitError(f"There are no pictures in {source}.")
    return found


def _predict_picture(classifier: Classifier, picture: Source, index: int) -> Prediction:
    from inkdigit.classifying.own_pictures import frame_own_picture  # OpenCV, which test images do not need

    name = source_name(picture) or str(index)
    try:
        image = frame_own_picture(picture, classifier.framing, classifier.classes)
    except InkdigitError as error:
        return Prediction(name, message=str(error))
    return _predictions(classifier, image[None], [name], [None])[0]


def _predictions(
    classifier: Classifier, images: NDArray[np.uint8], names: list[str], labels: list[str | None]
) -> list[Prediction]:
    scores = classifier.log_probabilities(images)
    rows = zip(
        names, scores.argmax(1).tolist(), np.exp(scores.max(1)).clip(0, 1).tolist(), labels, images, strict=False
    )
    return [Prediction(name, classifier.classes[best], chance, true, image) for name, best, chance, true, image in rows]


def format_predictions(predictions: list[Prediction], form: str) -> str:
    """Return predictions as the text of a file. `form` is "kaggle", "csv" or "jsonl".

    "kaggle" gives a submission. The other two add the confidence, and the true class if it is known.
    """
    if form == "kaggle":
        if failed := next((prediction for prediction in predictions if prediction.message), None):
            raise InkdigitError(f"A submission needs every picture, but {failed.name}: {failed.message}")
        return csv_text([("ImageId", "Label"), *((n, x.predicted) for n, x in enumerate(predictions, 1))])
    rows = [(x.name, x.predicted, x.confidence and round(x.confidence, 4), x.true, x.message) for x in predictions]
    if form == "jsonl":
        return "".join(json.dumps(dict(zip(FIELDS, row, strict=True))) + "\n" for row in rows)
    if form == "csv":
        return csv_text([FIELDS, *rows])
    raise InkdigitError(f"There is no format {form!r}. Choose from kaggle, csv, jsonl.")
