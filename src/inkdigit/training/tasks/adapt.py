"""Teach the recogniser a user's own numbers, among made-up ones so that it forgets little."""

import random
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from inkdigit.classifying.classifier import Origin
from inkdigit.datasets.loading import data_name
from inkdigit.datasets.number_crops import NumberCrop
from inkdigit.datasets.numbers import load_numbers
from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import gray_of
from inkdigit.reader import Reader
from inkdigit.recipes.recipe import Recipe
from inkdigit.synthesis.camera import rephotographed
from inkdigit.synthesis.canvas import Cell
from inkdigit.synthesis.examples import Example, example_of_cell, example_of_run
from inkdigit.synthesis.scenes import Scene
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.writing import Piece, Run
from inkdigit.training.tasks.read import Labelled, ReadTask, labelled

FEWEST_NUMBERS = 10
HELD_OUT_EVERY, MOST_HELD_OUT = 5, 500
OWN_SHARE = 0.5  # of the examples in a batch
AMPLE_NUMBERS = 100  # with fewer, the share falls, or they would be learned by heart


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
        self._tested, self._own = numbers[:held], numbers[held:]
        self.origin = Origin(data_name(table), f"{digest:08x}")
        self.notes = (*notes, f"Learning {len(self._own):,} numbers, and holding out {held:,} to test on.")

    def _training_examples(self, rng: random.Random) -> Iterator[Labelled]:
        share, made_up = OWN_SHARE * min(len(self._own) / AMPLE_NUMBERS, 1), self._examples(self._stock, rng)
        while True:
            if rng.random() >= share:
                yield next(made_up)
            elif example := _example(rng.choice(self._own), rng):
                yield labelled(example)

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        super().conclude(network, folder)
        taught = Reader(folder).pipeline
        return {
            "test_accuracy_before": float(np.mean([number.before == number.text for number in self._tested])),
            "test_accuracy": float(np.mean([number.read(taught).text == number.text for number in self._tested])),
        }


def _example(number: NumberCrop, rng: random.Random) -> Example | None:
    run = Run([Piece(number.text, number.writing)])
    scene = Scene(number.pixels, [run])
    if rng.random() < 0.6:
        scene = replace(scene, pixels=rephotographed(gray_of(number.pixels), rng))
    if number.is_fixed and rng.random() < 0.8:
        return example_of_cell(scene, Cell(number.box, [run]), number.reference, rng)
    return example_of_run(scene, run, rng)
