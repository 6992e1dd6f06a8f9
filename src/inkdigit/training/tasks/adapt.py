"""Teach the recogniser a user's own numbers, among made-up lines so that it forgets nothing."""

import random
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from inkdigit.classifying.classifier import Origin
from inkdigit.datasets.names import data_name
from inkdigit.datasets.numbers import LabelledNumber, load_numbers
from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray, resized
from inkdigit.pictures.turning import turn_picture
from inkdigit.reading.bands import Band, cut_band
from inkdigit.reading.contract import LINE_HEIGHT
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.layout import Stretch
from inkdigit.reading.page import read_page
from inkdigit.reading.reader import Reader
from inkdigit.reading.recognizer import Look, shown
from inkdigit.recipes.recipe import Recipe
from inkdigit.synthesis.lines import STRIP_WIDTH, Line, Span, make_line, pack_strips
from inkdigit.synthesis.noise import noise
from inkdigit.synthesis.stock import Stock
from inkdigit.training.tasks.made_up import Batch
from inkdigit.training.tasks.read import ReadTask, as_batch

FEWEST_NUMBERS = 10
HELD_OUT_EVERY, MOST_HELD_OUT = 5, 500
OWN_SHARE = 0.5  # of the lines in a batch
AMPLE_NUMBERS = 100  # with fewer, the share falls, or they would be learned by heart


@dataclass(frozen=True)
class _Located:
    """An upright picture and its writing, if the finder saw any."""

    pixels: Gray
    stretch: Stretch | None
    text: str


class AdaptTask(ReadTask):
    def __init__(
        self, recipe: Recipe, stock: Stock, table: Path, start: Reader, seed: int, device: torch.device
    ) -> None:
        super().__init__(recipe, stock, "", seed, device)
        numbers, notes = load_numbers(table, start)
        if len(numbers) < FEWEST_NUMBERS:
            raise InkdigitError(
                f"{table} gives {len(numbers)} numbers to learn from; it takes {FEWEST_NUMBERS}. {' '.join(notes)}"
            )
        digest = zlib.crc32(repr([(x.text, x.pixels.shape) for x in numbers]).encode())
        random.Random(0).shuffle(numbers)
        held = min(len(numbers) // HELD_OUT_EVERY, MOST_HELD_OUT)
        self._tested, self._own = numbers[:held], [_located(number, start) for number in numbers[held:]]
        self.origin = Origin(data_name(table), f"{digest:08x}")
        self.notes = (*notes, f"Learning {len(self._own):,} numbers, and holding out {held:,} to test on.")

    def _training_batch(self, rng: random.Random) -> Batch:
        share = OWN_SHARE * min(len(self._own) / AMPLE_NUMBERS, 1)

        def next_line() -> Line:
            return _distorted(rng.choice(self._own), rng) if rng.random() < share else make_line(self._stock, rng)

        return as_batch(pack_strips(next_line, rng, self._recipe.batch))

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        super().conclude(network, folder)
        after = Reader(folder).read_pages(*(number.pixels for number in self._tested))
        return {
            "test_accuracy_before": float(np.mean([number.before == number.text for number in self._tested])),
            "test_accuracy": float(
                np.mean([x.text == number.text for x, number in zip(after, self._tested, strict=True)])
            ),
        }


def _located(number: LabelledNumber, reader: Reader) -> _Located:
    """The picture's fullest row, as the reader would cut it out."""
    page = read_page(number.pixels, reader.finder, reader.recognizer, None)
    pixels = turn_picture(number.pixels, page.turns)
    if not page.numbers:
        return _Located(pixels, None, number.text)
    main = max(page.numbers, key=lambda found: len(found.decision.text)).stretch
    row = {id(found.stretch): found.stretch for found in page.numbers if found.stretch.row == main.row}
    glyphs = Glyphs.joined([stretch.glyphs for stretch in row.values()])
    return _Located(pixels, Stretch(glyphs, main.angle, 0, (np.inf, np.inf)), number.text)


def _distorted(number: _Located, rng: random.Random) -> Line:
    look = Look(rng.uniform(0.05, 0.3), rng.uniform(0.8, 1.3), rng.uniform(-0.25, 0.3), rng.uniform(0.75, 1.7))
    if number.stretch:
        band, ink = shown(number.pixels, number.stretch, look)
        ends = number.stretch.glyphs.boxes[:, 0].min(), number.stretch.glyphs.boxes[:, 2].max()
    else:
        band = Band(0, 0, *number.pixels.shape[::-1])
        ink, ends = cut_band(number.pixels, band), (band.left, band.right)
    ink = resized(ink, min(ink.shape[1], STRIP_WIDTH), LINE_HEIGHT)
    left, right = ((end - band.left) / (band.right - band.left) * ink.shape[1] for end in ends)
    y, x = (axis + rng.uniform(0.3, 1.3) * noise(rng, ink.shape, 12) for axis in np.indices(ink.shape, np.float32))
    ink = np.asarray(cv2.remap(ink, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR), np.float32)
    # Nobody said where each character stands, so it may be anywhere in the writing or a little outside.
    return Line(ink, number.text, [Span(left, right, 0.5 + LINE_HEIGHT / 2 / max(right - left, 1))] * len(number.text))
