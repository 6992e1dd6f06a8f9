"""A classifier of single digits votes beside the recogniser. They err differently, and a field holds only digits."""

from dataclasses import replace
from functools import cache

import numpy as np

from inkdigit.classifying.classifier import MNIST_FILL
from inkdigit.classifying.exported import ExportedClassifier
from inkdigit.classifying.framing import INK_LEVEL, frame_ink, thickened
from inkdigit.pictures.ink import Floats, Gray
from inkdigit.reading.contract import COLUMN_OF, DIGITS, LETTER
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.models import SHIPPED
from inkdigit.reading.recognizer import View
from inkdigit.sheets.stencil import grown, labelled_parts, shares

OWN_SAY, CLASSIFIER_SAY = 0.7, 0.6  # the powers of the two opinions in their product
DIGIT_COLUMNS, LETTER_COLUMN = slice(1, 1 + len(DIGITS)), COLUMN_OF[LETTER]


@cache
def _classifier() -> ExportedClassifier:
    return ExportedClassifier(SHIPPED / "digits.onnx")


def with_second_opinion(views: list[View], picture: Gray, glyphs: Glyphs) -> list[View]:
    """Where a view says a digit in the middle of a glyph, the classifier has a say in which."""
    if not len(glyphs := glyphs[glyphs.scores > 0.6]):
        return views
    ink = np.asarray((255 - picture) / np.float32(255 - picture.min()), np.float32)
    parts, _ = labelled_parts(ink > INK_LEVEL)
    images = [
        frame_ink(thickened(_own_ink(ink, parts, box)), _classifier().framing.size, MNIST_FILL) for box in glyphs.boxes
    ]
    opinions = np.exp(_classifier().log_probabilities(np.array(images)))
    return [replace(view, frames=_revised(view, glyphs, opinions)) for view in views]


def _own_ink(ink: Floats, parts: np.ndarray, box: np.ndarray) -> Floats:
    """The strokes that lie mostly in the box; or where digits touch, all that is in it."""
    left, top, right, bottom = np.rint(box + np.array((-2, -2, 2, 2))).clip(0).astype(int)
    inside = np.zeros(ink.shape, bool)
    inside[top:bottom, left:right] = True
    own = (shares(parts, inside) > 0.65)[parts]
    is_whole = own.sum() > 0.6 * np.count_nonzero(parts[inside])
    reach = (bottom - top) // 2
    return np.asarray(
        (ink * (grown(own, 2) if is_whole else inside))[:, max(left - reach, 0) : right + reach], np.float32
    )


def _revised(view: View, glyphs: Glyphs, opinions: Floats) -> Floats:
    places = np.array([view.x_of(frame + 0.5) for frame in range(len(view.frames))])
    distances = np.abs(places[:, None] - glyphs.centres[:, 0])
    nearest = distances.argmin(1)
    is_near = distances.min(1) < 0.4 * glyphs.sizes[nearest]
    frames = view.frames.copy()
    # In a field of numbers, a letter in the shape of a zero is a zero.
    as_zero = frames[:, LETTER_COLUMN] * is_near * (opinions[nearest, 0] > 0.9)
    frames[:, LETTER_COLUMN] -= as_zero
    frames[:, DIGIT_COLUMNS.start] += as_zero
    digits = frames[is_near, DIGIT_COLUMNS]
    product = (digits + 1e-9) ** OWN_SAY * opinions[nearest[is_near]] ** CLASSIFIER_SAY
    frames[is_near, DIGIT_COLUMNS] = product * (digits.sum(1, keepdims=True) / product.sum(1, keepdims=True))
    return frames
