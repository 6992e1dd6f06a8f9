"""A piece of writing on its way to the paper, and what the reader should say of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats
from inkdigit.reading.contract import LETTER, MARKS, NUMERALS, STRUCK
from inkdigit.reading.regions import Sides

# In a text, beside the characters that stand for themselves:
NARROW, WIDE = "\u2009", "\u00a0"  # gaps that do not end a number
CROSS, BLOB, TICK, DASH, SWEEP, SCRIBBLE = "✗●✓—↗▓"  # what people put in a box that has no number
RADIO, CHECKBOX = "○", "□"
REAL_NUMBER, REAL_WORDS = "\ue000", "\ue001"  # any piece of real handwriting
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


@dataclass(frozen=True)
class Piece:
    """One character, or several whose places are not known one by one. Without a `label` it is not to be read."""

    label: str
    box: Sides


@dataclass(frozen=True)
class Run:
    """What stands between two spaces. One that `is_form` was printed with the form."""

    pieces: list[Piece]
    is_form: bool = False
    is_light: bool = False

    @property
    def label(self) -> str:
        return "".join(piece.label for piece in self.pieces)

    @property
    def is_number(self) -> bool:
        return any(character in NUMERALS + STRUCK for character in self.label)

    @cached_property
    def box(self) -> Sides:
        return box_around([piece for piece in self.pieces if piece.label] or self.pieces)

    def moved(self, x: float, y: float, zoom: float = 1) -> "Run":
        pieces = [
            Piece(piece.label, (left * zoom + x, top * zoom + y, right * zoom + x, bottom * zoom + y))
            for piece in self.pieces
            for left, top, right, bottom in [piece.box]
        ]
        return replace(self, pieces=pieces)


@dataclass(frozen=True)
class Writing:
    """Ink `[H, W]` from 0 to 1. `box` is around all of it, but only as high as its digits or letters."""

    ink: Floats
    runs: list[Run]

    @cached_property
    def box(self) -> Sides:
        pieces = [piece for run in self.runs for piece in run.pieces]
        return box_around(pieces) if pieces else (0, 0, 1, 1)


def box_around(pieces: Sequence[Piece]) -> Sides:
    tall = [x for x in pieces if x.label.strip(MARKS + LETTER)] or [x for x in pieces if x.label] or pieces
    return (
        min(x.box[0] for x in pieces),
        min(x.box[1] for x in tall),
        max(x.box[2] for x in pieces),
        max(x.box[3] for x in tall),
    )


def runs_of(texts: Sequence[str], boxes: NDArray[np.float64]) -> list[Run]:
    """From what was written, piece by piece, with the spaces among it."""
    pairs = zip(texts, boxes.tolist(), strict=True)
    return [
        _run(*zip(*group, strict=True)) for is_space, group in groupby(pairs, lambda x: x[0] == " ") if not is_space
    ]


def _run(texts: Sequence[str], boxes: Sequence[Sides]) -> Run:
    """Signs, fillers and closing marks are not read. Letters are read as one, and so are crossings-out."""
    last = max((index for index, text in enumerate(texts) if text[:1] in tuple(NUMERALS)), default=-1)
    pieces: list[Piece] = []
    for index, (text, box) in enumerate(zip(texts, boxes, strict=True)):
        before = pieces[-1].label if pieces else ""
        if text[:1] in tuple(NUMERALS):
            label = text
        elif text in (STRUCK, SCRIBBLE):
            label = STRUCK
        elif text.isalpha() or text in (REAL_WORDS, *SUPERSCRIPTS):
            label = LETTER
        else:
            label = text if text in tuple(MARKS) and index < last and before != LETTER else ""
        if label == before and label in (LETTER, STRUCK):
            left, top, right, bottom = pieces.pop().box
            box = min(left, box[0]), min(top, box[1]), max(right, box[2]), max(bottom, box[3])
        pieces.append(Piece(label, box))
    return Run(pieces)
