"""Learn to read a region, with connectionist temporal classification (CTC), and to box its characters."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from inkdigit.pictures.ink import Floats, Mask
from inkdigit.reading import contract
from inkdigit.reading.contract import CLASS_OF, CROP_HEIGHT, FRAME_VALUES, FRAME_WIDTH, LETTER, SPACE, WRITING_HEIGHT
from inkdigit.recipes.recipe import Recipe
from inkdigit.synthesis.examples import Example, made_up_examples
from inkdigit.synthesis.stock import Stock
from inkdigit.training.replicas import Replicas
from inkdigit.training.tasks.made_up import ROUND, MadeUpTask

FORBIDDEN = -30.0
STRIPS, SEPARATION, WIDTH_STEP = 4, 8, 64  # few widths, since PyTorch prepares its convolutions anew for each
SOFTENING = 4  # the loss at which an example counts half
HOPELESS = 6  # a loss beyond which an example is more likely illegible than hard
LETTER_WEIGHT = 0.4  # a word has many frames, and is not what the reader is for


class ReadTask(MadeUpTask[Example]):
    def __init__(self, recipe: Recipe, stock: Stock, data: str, seed: int, device: torch.device) -> None:
        super().__init__(recipe, stock, data, seed, device)
        self._replayed = round(recipe.replay * recipe.batch)
        self._fresh = recipe.batch - self._replayed
        self.state["losses"] = torch.zeros(ROUND * self._fresh)  # of the round's examples, until they are replayed

    def _examples(self, stock: Stock, rng: random.Random) -> Iterator[Example]:
        return made_up_examples(stock, rng)

    def learn(self, replicas: Replicas, step: int) -> tuple[Tensor, Tensor]:
        examples, known, start = self._round_of(step, self._fresh), self.state["losses"], step % ROUND * self._fresh
        hardest = known[:start].topk(min(self._replayed, start)).indices
        batch = [*examples[start : start + self._fresh], *(examples[index] for index in hardest.tolist())]
        losses, accuracy = self._learn_from(replicas, batch)
        known[start : start + self._fresh] = losses[: self._fresh] * (losses[: self._fresh] < HOPELESS)
        known[hardest] = 0
        return losses.mean(), accuracy

    def _score(self, network: nn.Module, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        strips, places = _packed(examples)
        outputs = self._outputs(network, torch.from_numpy(strips))
        counts = torch.tensor([example.channels.shape[2] // FRAME_WIDTH for example in examples])
        steps = torch.arange(int(counts.max()))[:, None]
        is_own = steps < counts
        frames = outputs.permute(0, 2, 3, 1).reshape(-1, FRAME_VALUES)[(torch.tensor(places) + steps) * is_own]
        targets = zip(*(_targets(example, len(steps)) for example in examples), strict=True)
        allowed, sides = (torch.from_numpy(np.stack(part, axis=1)) for part in targets)
        labels = [[CLASS_OF[c] for piece in example.pieces for c in piece.label] for example in examples]

        everywhere = frames[..., contract.LOGITS].log_softmax(2)
        in_place = everywhere + FORBIDDEN * ~allowed
        # PyTorch's CTC gradient assumes that each frame sums to 1, so normalise and add the share that was cut.
        kept = in_place.logsumexp(2)
        ctc = nn.functional.ctc_loss(
            in_place - kept[..., None], torch.tensor([c for label in labels for c in label], dtype=torch.long), counts,
            torch.tensor([*map(len, labels)]), reduction="none", zero_infinity=True,
        )  # fmt: skip
        cut = (kept * is_own * torch.where(allowed[..., 0], 1, LETTER_WEIGHT)).sum(0)
        is_known = ~sides.isnan()
        misses = nn.functional.smooth_l1_loss(
            frames[..., contract.SIDES], sides.nan_to_num(), beta=0.05, reduction="none"
        )
        boxes = (misses * is_known).sum((0, 2)) / is_known.sum((0, 2)).clamp(min=1)

        best = (everywhere.argmax(2) * is_own).T
        exact = [[c for c in row.unique_consecutive().tolist() if c] == x for row, x in zip(best, labels, strict=True)]
        # What nobody could read must not outweigh what is merely hard.
        return SOFTENING * torch.log1p((ctc - cut) / SOFTENING) + 6 * boxes, torch.tensor(
            np.mean(exact), dtype=torch.float32
        )


def _packed(examples: Sequence[Example]) -> tuple[Floats, list[int]]:
    """The crops end to end in a few strips, which wastes little on padding; and the first frame of each."""
    used, starts = [0] * STRIPS, {}
    for index in sorted(range(len(examples)), key=lambda index: -examples[index].channels.shape[2]):
        strip = used.index(min(used))
        starts[index] = strip, used[strip]
        used[strip] += examples[index].channels.shape[2] + SEPARATION
    width = -(-max(used) // WIDTH_STEP) * WIDTH_STEP
    strips = np.zeros((STRIPS, contract.CROP_CHANNELS, CROP_HEIGHT, width), np.float32)
    for index, (strip, x) in starts.items():
        strips[strip, :, :, x : x + examples[index].channels.shape[2]] = examples[index].channels
    return strips, [(strip * width + x) // FRAME_WIDTH for _, (strip, x) in sorted(starts.items())]


def _targets(example: Example, frames: int) -> tuple[Mask, Floats]:
    """The classes that each frame may say, and the sides of its character where they are known.

    A character may be said only near its own middle. That speeds learning, and makes its place meaningful.
    """
    allowed, sides = np.zeros((frames, contract.LOGITS.stop), bool), np.full((frames, 4), np.nan, np.float32)
    allowed[:, 0] = True
    middles = (np.arange(frames) + 0.5) * FRAME_WIDTH
    for piece in example.pieces:
        left, top, right, bottom = piece.box
        away, half = np.abs(middles - (left + right) / 2), (right - left) / 2
        is_one = len(piece.label) == 1 and piece.label not in (LETTER, SPACE)
        is_near = away <= max(half * (0.5 if is_one else 1), 2 * FRAME_WIDTH)
        for character in piece.label:
            allowed[is_near, CLASS_OF[character]] = True
        if piece.label == LETTER:  # said all along the word, whose letters nobody has counted
            allowed[away < half - 0.3 * (bottom - top), 0] = False
        if piece.label != SPACE:
            sides[is_near, 1::2] = top - CROP_HEIGHT / 2, bottom - CROP_HEIGHT / 2
        if is_one:
            sides[is_near, ::2] = np.subtract((left, right), middles[is_near, None])
    return allowed, sides / np.float32(WRITING_HEIGHT)
