"""Learn where the numbers, words and ruling on a page are, how large they are and which way up."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inkdigit.reading.contract import IS_LIGHT, LOG_HEIGHT, NUMBER, POSES, RULE_ACROSS, RULE_DOWN, SLOPE
from inkdigit.synthesis.patches import OF_GEOMETRY, OF_POSE, OF_RULING, OF_WRITING, Patch, make_patch
from inkdigit.synthesis.stock import Stock
from inkdigit.training.replicas import Replicas
from inkdigit.training.tasks.made_up import ROUND, MadeUpTask

REPEATS = 2  # making a patch takes longer than learning from it
GEOMETRY_WEIGHTS = (3.0, 3.0, 1.5, 1.5, 3.0)


class FindTask(MadeUpTask[Patch]):
    def _examples(self, stock: Stock, rng: random.Random) -> Iterator[Patch]:
        while True:
            yield make_patch(stock, rng)

    def _training_examples(self, rng: random.Random) -> Iterator[Patch]:
        return (patch for patch in self._examples(self._stock, rng) for _ in range(REPEATS))

    def learn(self, replicas: Replicas, step: int) -> tuple[Tensor, Tensor]:
        batch, start = self._recipe.batch, step % ROUND * self._recipe.batch
        losses, accuracy = self._learn_from(replicas, self._round_of(step, batch)[start : start + batch])
        return losses.mean(), accuracy

    def _score(self, network: nn.Module, examples: Sequence[Patch]) -> tuple[Tensor, Tensor]:
        inputs, wanted, weights = (
            torch.from_numpy(np.stack(part))
            for part in zip(*((x.contrast, x.wanted, x.weights) for x in examples), strict=True)
        )
        cells = functional.pixel_shuffle(self._outputs(network, inputs), 2).permute(0, 2, 3, 1)
        scores, marked = cells[..., : RULE_DOWN + 1], wanted[..., : RULE_DOWN + 1]
        misses = functional.binary_cross_entropy_with_logits(scores, marked, reduction="none")
        presence = misses[..., :RULE_ACROSS].sum(3) * weights[..., OF_WRITING]
        presence = presence + 0.1 * misses[..., RULE_ACROSS:].sum(3) * weights[..., OF_RULING]

        is_near = weights[..., OF_POSE] > 0
        said, truth, weight = cells[is_near], wanted[is_near], weights[is_near]
        geometry = slice(LOG_HEIGHT, SLOPE + 1)
        errors = functional.smooth_l1_loss(said[:, geometry], truth[:, geometry], beta=0.05, reduction="none")
        looks = functional.cross_entropy(said[:, POSES], truth[:, POSES], reduction="none")
        looks = looks + functional.binary_cross_entropy_with_logits(
            said[:, IS_LIGHT], truth[:, IS_LIGHT], reduction="none"
        )
        details = errors @ torch.tensor(GEOMETRY_WEIGHTS) * weight[:, OF_GEOMETRY] + 0.7 * looks * weight[:, OF_POSE]
        losses = presence.sum((1, 2)).index_add(0, is_near.nonzero()[:, 0], 0.5 * details) / 50

        counted = weights[..., OF_WRITING] > 0
        found, real = (scores[..., NUMBER] > 0) * counted, marked[..., NUMBER] * counted
        return losses, 2 * (found * real).sum() / (found.sum() + real.sum()).clamp(min=1)  # F1 over cells
