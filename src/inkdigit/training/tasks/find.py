"""Learn where the numbers, words and ruling on a page are, how large they are and which way up."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inkdigit.reading.contract import CELL, IS_LIGHT, LOG_HEIGHT, NUMBER, POSES, RULE_ACROSS, RULE_DOWN, SLOPE
from inkdigit.synthesis.patches import CELLS, OF_GEOMETRY, OF_POSE, OF_RULING, OF_WRITING, Patch, make_patch
from inkdigit.synthesis.stock import Stock
from inkdigit.training.tasks.made_up import MadeUpTask

GEOMETRY_WEIGHTS = np.array([3, 3, 1.5, 1.5, 3], np.float32)
SHOWN_CELLS, GAIN = CELLS - 2, 0.15  # a patch is shifted and its contrast changed, so that it is never the same twice


class FindTask(MadeUpTask[Patch]):
    pool = 20_000

    def _examples(self, stock: Stock, rng: random.Random) -> Iterator[Patch]:
        while True:  # half precision, since many are kept
            yield Patch(*(torch.from_numpy(part).half().numpy() for part in make_patch(stock, rng)))

    def _inputs(self, examples: Sequence[Patch]) -> Tensor:
        return self._tensor(np.stack([patch.contrast for patch in examples])).float()

    def _score(self, network: nn.Module, examples: Sequence[Patch]) -> tuple[Tensor, Tensor]:
        inputs, targets = self._inputs(examples), zip(*((x.wanted, x.weights) for x in examples), strict=True)
        wanted, weights = (self._tensor(np.stack(part)).float() for part in targets)
        if network.training:
            for axis, start in enumerate(torch.randint(CELLS - SHOWN_CELLS + 1, (2,)).tolist(), 1):
                wanted, weights = (part.narrow(axis, start, SHOWN_CELLS) for part in (wanted, weights))
                inputs = inputs.narrow(axis + 1, start * CELL, SHOWN_CELLS * CELL)
            inputs[:, 0] *= (GAIN * torch.randn(len(inputs), 1, 1, device=self._device)).exp()
        cells = functional.pixel_shuffle(self._outputs(network, inputs), 2).permute(0, 2, 3, 1)
        scores, marked = cells[..., : RULE_DOWN + 1], wanted[..., : RULE_DOWN + 1]
        misses = functional.binary_cross_entropy_with_logits(scores, marked, reduction="none")
        presence = misses[..., :RULE_ACROSS].sum(3) * weights[..., OF_WRITING]
        presence = presence + 0.1 * misses[..., RULE_ACROSS:].sum(3) * weights[..., OF_RULING]

        geometry = slice(LOG_HEIGHT, SLOPE + 1)
        errors = functional.smooth_l1_loss(cells[..., geometry], wanted[..., geometry], beta=0.05, reduction="none")
        looks = functional.binary_cross_entropy_with_logits(
            cells[..., IS_LIGHT], wanted[..., IS_LIGHT], reduction="none"
        ) - (cells[..., POSES].log_softmax(3) * wanted[..., POSES]).sum(3)
        details = (errors * self._tensor(GEOMETRY_WEIGHTS)).sum(3) * weights[..., OF_GEOMETRY]
        loss = (presence + 0.5 * details + 0.35 * looks * weights[..., OF_POSE]).sum() / (50 * len(inputs))

        counted = weights[..., OF_WRITING] > 0
        found, real = (scores[..., NUMBER] > 0) * counted, marked[..., NUMBER] * counted
        return loss, 2 * (found * real).sum() / (found.sum() + real.sum()).clamp(min=1)  # F1 over cells
