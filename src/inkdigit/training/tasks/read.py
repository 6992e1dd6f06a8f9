"""Learn to read a region, with connectionist temporal classification (CTC), and to box its characters."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from inkdigit.pictures.ink import Floats, Mask
from inkdigit.reading import contract
from inkdigit.reading.contract import CLASS_OF, CROP_HEIGHT, FRAME_VALUES, FRAME_WIDTH, LETTER, SPACE, WRITING_HEIGHT
from inkdigit.synthesis.examples import Example, made_up_examples
from inkdigit.synthesis.stock import Stock
from inkdigit.training.tasks.made_up import MadeUpTask

FORBIDDEN = -30.0
LEVELS = 126  # examples are kept as signed bytes
SEPARATION, WIDTH_STEP = 8, 256  # few widths, since PyTorch prepares its convolutions anew for each
SOFTENING = 4  # the loss at which an example counts half: what nobody could read must not outweigh what is hard
LETTER_WEIGHT = 0.4  # a word has many frames, and is not what the reader is for
BOX_WEIGHT = 6
WARP_PITCH, WARP, SHEAR, GAMMA = 12, 0.8, 0.12, 0.2  # pixels between knots; then standard deviations


@dataclass(frozen=True)
class Labelled:
    """A crop with its targets. Columns and frames come first, so that crops are quickly joined into one strip."""

    columns: NDArray[np.int8]  # [W + SEPARATION, CROP_HEIGHT, channels]
    allowed: Mask  # the classes that each frame may say
    sides: Floats  # of each frame's character, or NaN
    labels: list[int]


class ReadTask(MadeUpTask[Labelled]):
    pool = 160_000

    def _examples(self, stock: Stock, rng: random.Random) -> Iterator[Labelled]:
        return map(labelled, made_up_examples(stock, rng))

    def _inputs(self, examples: Sequence[Labelled]) -> Tensor:
        """The crops end to end in one strip, which wastes little on padding."""
        columns = self._tensor(np.concatenate([example.columns for example in examples]))
        return functional.pad(columns.permute(2, 1, 0)[None] / LEVELS, (0, -len(columns) % WIDTH_STEP))

    def _score(self, network: nn.Module, examples: Sequence[Labelled]) -> tuple[Tensor, Tensor]:
        strip = self._inputs(examples)
        outputs = self._outputs(network, _distorted(strip) if network.training else strip)
        room = np.array([len(example.allowed) for example in examples])
        counts, steps = room - SEPARATION // FRAME_WIDTH, np.arange(room.max())[:, None]
        places, is_own = self._tensor((room.cumsum() - room + steps).ravel() % room.sum()), self._tensor(steps < counts)
        frames, allowed, sides = (
            part.index_select(0, places).unflatten(0, is_own.shape)
            for part in (
                outputs.permute(0, 2, 3, 1).reshape(-1, FRAME_VALUES),
                self._tensor(np.concatenate([example.allowed for example in examples])),
                self._tensor(np.concatenate([example.sides for example in examples])),
            )
        )
        labels = self._tensor(np.array([label for example in examples for label in example.labels], np.int64))

        in_place = frames[..., contract.LOGITS].log_softmax(2) + FORBIDDEN * ~allowed
        # PyTorch's CTC gradient assumes that each frame sums to 1, so normalise and add the share that was cut.
        kept = in_place.logsumexp(2)
        losses = functional.ctc_loss(
            in_place - kept[..., None], labels, torch.from_numpy(counts),
            torch.tensor([len(example.labels) for example in examples]), reduction="none", zero_infinity=True,
        ) - (kept * is_own * torch.where(allowed[..., 0], 1, LETTER_WEIGHT)).sum(0)  # fmt: skip
        is_known = ~sides.isnan() & is_own[..., None]
        misses = functional.smooth_l1_loss(frames[..., contract.SIDES], sides.nan_to_num(), beta=0.05, reduction="none")
        boxes = (misses * is_known).sum((0, 2)) / is_known.sum((0, 2)).clamp(min=1)
        is_right = losses < math.log(2)  # likelier than all other texts together
        return (SOFTENING * torch.log1p(losses / SOFTENING) + BOX_WEIGHT * boxes).mean(), is_right.float().mean()


def labelled(example: Example) -> Labelled:
    """A character may be said only near its own middle. That speeds learning, and makes its place meaningful."""
    columns = np.zeros((example.channels.shape[2] + SEPARATION, CROP_HEIGHT, contract.CROP_CHANNELS), np.int8)
    columns[:-SEPARATION] = np.rint(example.channels.T * LEVELS)
    frames = len(columns) // FRAME_WIDTH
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
    labels = [CLASS_OF[character] for piece in example.pieces for character in piece.label]
    return Labelled(columns, allowed, sides / np.float32(WRITING_HEIGHT), labels)


def _distorted(strip: Tensor) -> Tensor:
    """Bent, leant and darkened a little, so that an example is never the same twice. Parts stay as they are."""
    (height, width), device = strip.shape[2:], strip.device

    def smooth(channels: int, rows: int, pitch: int) -> Tensor:
        knots = torch.randn(1, channels, rows, width // pitch, device=device)
        return functional.interpolate(knots, (height, width), mode="bilinear")[0]

    amount, shear, gamma = smooth(3, 1, WIDTH_STEP)
    y, x = (torch.arange(size, device=device) + 0.5 - size / 2 for size in (height, width))
    across, down = WARP * smooth(2, height // WARP_PITCH, WARP_PITCH)
    amount = (1 + 1.5 * amount).clamp(0, 1.5)
    x, y = x + amount * (across + SHEAR * shear * y[:, None]), y[:, None] + amount * down
    grid = torch.stack([2 * x / width, 2 * y / height], 2)[None]
    bent = functional.grid_sample(strip, grid, "bicubic", "border", align_corners=False).clamp(0, 1)
    bent = bent ** (GAMMA * gamma).exp()
    bent[:, contract.MASK] = strip[:, contract.MASK]
    return torch.where(strip[:, contract.MASK] >= 0, bent, strip)
