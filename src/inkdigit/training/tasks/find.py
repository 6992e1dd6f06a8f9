"""Learn where the glyphs on a page are, how large they are and which way up."""

import math
import random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inkdigit.pictures.ink import Floats
from inkdigit.reading import contract
from inkdigit.reading.contract import CELL, CELL_VALUES, IS_DIGIT, IS_LIGHT, LOG_SIZE, OFFSET, SCORE, TURNS
from inkdigit.synthesis.pages import PATCH, Glyph, make_patch
from inkdigit.synthesis.stock import Stock
from inkdigit.training.tasks.made_up import Batch, MadeUpTask

CELLS = PATCH // CELL
CENTRES = (np.arange(CELLS, dtype=np.float32) + 0.5) * CELL


class FindTask(MadeUpTask):
    def _batch(self, stock: Stock, rng: random.Random) -> Batch:
        patches = [make_patch(stock, rng) for _ in range(self._recipe.batch)]
        targets = zip(*(_targets(patch.glyphs) for patch in patches), strict=True)
        parts = ([patch.contrast[None] for patch in patches], *targets)
        return tuple(torch.from_numpy(np.stack(part)) for part in parts)

    def _score(self, logits: Tensor, targets: Batch) -> tuple[Tensor, Tensor]:
        wanted, counted, nearness = targets
        cells = functional.pixel_shuffle(logits, 2).permute(0, 2, 3, 1)
        score, is_centre = cells[..., SCORE], wanted[..., SCORE]
        misses = functional.binary_cross_entropy_with_logits(score, is_centre, reduction="none")
        # Most cells are plainly empty; weighting by the error keeps them from drowning the rest.
        presence = (misses * (score.sigmoid() - is_centre).abs() * counted).sum()

        said, truth, weight = cells[nearness > 0], wanted[nearness > 0], nearness[nearness > 0]
        flags = [IS_DIGIT, IS_LIGHT]
        details = (
            0.7 * functional.smooth_l1_loss(said[:, OFFSET], truth[:, OFFSET], beta=0.3, reduction="none").sum(1)
            + 2 * functional.smooth_l1_loss(said[:, LOG_SIZE], truth[:, LOG_SIZE], beta=0.1, reduction="none").sum(1)
            + 0.5
            * functional.binary_cross_entropy_with_logits(said[:, flags], truth[:, flags], reduction="none").sum(1)
            + 0.5 * functional.cross_entropy(said[:, TURNS], truth[:, TURNS], reduction="none")
        )
        loss = (2 * presence + (details * weight).sum()) / (20 * len(logits))
        found, real = (score > 0) * counted, is_centre * counted
        return loss, 2 * (found * real).sum() / (found.sum() + real.sum()).clamp(min=1)  # F1 over cells


def _targets(glyphs: list[Glyph]) -> tuple[Floats, Floats, Floats]:
    """For each cell: the values wanted, whether its score counts, and how much its other values count."""
    wanted = np.zeros((CELLS, CELLS, CELL_VALUES), np.float32)
    counted, nearness = np.ones((CELLS, CELLS), np.float32), np.zeros((CELLS, CELLS), np.float32)
    closest = np.full((CELLS, CELLS), 1.8, np.float32)  # 1 is the edge of a glyph's core; a ring around it is excused
    for glyph in glyphs:
        left, top, right, bottom = glyph.box
        width, height = max(right - left, 2), max(bottom - top, 2)
        if not contract.POSSIBLE_SIZES[0] <= max(width, height) <= contract.POSSIBLE_SIZES[1]:
            continue
        dx, dy = (left + right) / 2 - CENTRES, (top + bottom) / 2 - CENTRES
        distance = np.maximum(np.abs(dx) / max(0.18 * width, 2.1), np.abs(dy)[:, None] / max(0.18 * height, 2.1))
        rows, columns = np.nonzero(distance < closest)
        closest[rows, columns] = distance[rows, columns]
        is_core = distance[rows, columns] <= 1
        is_sure = glyph.is_whole and contract.SURE_SIZES[0] <= max(width, height) <= contract.SURE_SIZES[1]
        values = np.zeros((len(rows), CELL_VALUES), np.float32)
        values[:, SCORE], values[:, OFFSET] = is_core, np.stack([dx[columns], dy[rows]], 1) / CELL
        values[:, LOG_SIZE] = [math.log(side / contract.TYPICAL_SIZE) for side in (width, height)]
        values[:, IS_DIGIT], values[:, IS_LIGHT] = glyph.label not in (contract.LETTER, contract.SIGN), glyph.is_light
        values[:, TURNS.start + glyph.quarter_turns] = 1
        wanted[rows, columns], counted[rows, columns] = values, is_core & is_sure
        nearness[rows, columns] = np.where(is_core, 1, 0.25) * (1 if is_sure else 0.5)
    return wanted, counted, nearness
