"""Learn to read a line of writing, with connectionist temporal classification (CTC)."""

import random

import numpy as np
import torch
from torch import Tensor, nn

from inkdigit.reading.contract import ALPHABET, COLUMN_OF, FRAME_WIDTH, FRAMES_PER_STRIDE
from inkdigit.synthesis.lines import Line, make_line, pack_strips
from inkdigit.synthesis.stock import Stock
from inkdigit.training.tasks.made_up import Batch, MadeUpTask

FORBIDDEN = -30.0


class ReadTask(MadeUpTask):
    def _batch(self, stock: Stock, rng: random.Random) -> Batch:
        return as_batch(pack_strips(lambda: make_line(stock, rng), rng, self._recipe.batch))

    def _score(self, logits: Tensor, targets: Batch) -> tuple[Tensor, Tensor]:
        characters, lengths, allowed = targets
        count, _, _, columns = logits.shape
        frames = logits.permute(0, 2, 3, 1).reshape(count, columns * FRAMES_PER_STRIDE, -1).transpose(0, 1)
        everywhere = frames.log_softmax(2)
        in_place = everywhere + FORBIDDEN * ~allowed
        # PyTorch's CTC gradient assumes that each frame sums to 1, so normalise and add the share that was cut.
        kept = in_place.logsumexp(2, keepdim=True)
        frame_counts = torch.full((count,), len(frames))
        ctc = nn.functional.ctc_loss(
            in_place - kept, characters, frame_counts, lengths, reduction="sum", zero_infinity=True
        )
        loss = (ctc - kept.sum()) / max(len(characters), 1)
        return loss, _share_read(everywhere.argmax(2), allowed, len(characters))


def as_batch(strips: list[Line]) -> Batch:
    frames = int(strips[0].ink.shape[1] / FRAME_WIDTH)
    # A character may be said only near its own middle. That speeds learning, and makes its place meaningful.
    allowed = np.zeros((frames, len(strips), 1 + len(ALPHABET)), bool)
    allowed[..., 0] = True
    for row, strip in enumerate(strips):
        for character, (left, right, share) in zip(strip.text, strip.spans, strict=True):
            middle, reach = (left + right) / 2 / FRAME_WIDTH, max(share * (right - left) / FRAME_WIDTH, 2)
            allowed[max(round(middle - reach), 0) : round(middle + reach), row, COLUMN_OF[character]] = True
    return (
        torch.from_numpy(np.stack([strip.ink for strip in strips])[:, None]),
        torch.tensor([COLUMN_OF[character] for strip in strips for character in strip.text]),
        torch.tensor([len(strip.text) for strip in strips]),
        torch.from_numpy(allowed),
    )


def _share_read(said: Tensor, allowed: Tensor, characters: int) -> Tensor:
    """Characters said in their right place, over those written or, if they are more, those said."""
    is_new = (said != 0) & (said != said.roll(1, 0))
    right = (is_new & allowed.gather(2, said[..., None])[..., 0]).sum()
    return right / is_new.sum().clamp(min=max(characters, 1))
