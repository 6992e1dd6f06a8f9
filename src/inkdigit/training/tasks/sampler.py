"""Which images each step trains on."""

import math

import numpy as np
import torch
from torch import Tensor

LIKELY_MISLABELLED = 0.001  # the hardest of all, which would be learned by heart


def first_pass(count: int, seed: int) -> Tensor:
    """The rows of `count` images, in the order in which a run first sees them."""
    return ImageOrder(count, 1, seed, torch.device("cpu")).between(0, count)


class ImageOrder:
    """An endless run of passes over the images, each in its own order. A batch may span two, so none is ever short.

    The first pass holds every image. Later ones hold the share `revisit`, and favour those with a high recent loss.
    """

    def __init__(self, count: int, revisit: float, seed: int, device: torch.device) -> None:
        self._count, self._revisit, self._seed = count, revisit, seed
        self._revisited = math.ceil(revisit * count)
        self._rows = torch.zeros(count, dtype=torch.int64, device=device)
        self._losses = torch.zeros(count, device=device)
        self._pass = -1
        # Without revisiting, the order follows from the seed, and a checkpoint need not keep it.
        self.state = {"rows": self._rows, "losses": self._losses} if revisit < 1 else {}

    def between(self, start: int, stop: int) -> Tensor:
        parts = []
        while start < stop:
            later, offset = divmod(start - self._count, self._revisited)
            number, offset, length = (0, start, self._count) if later < 0 else (later + 1, offset, self._revisited)
            if offset == 0 or (number != self._pass and not self.state):
                self._begin(number)
            parts.append(self._rows[offset : min(offset + stop - start, length)].clone())
            start += len(parts[-1])
        return parts[0] if len(parts) == 1 else torch.cat(parts)

    def remember(self, rows: Tensor, losses: Tensor) -> None:
        earlier = self._losses[rows]
        recent = torch.where(earlier > 0, (earlier + losses) / 2, losses)  # one distortion says little
        self._losses.scatter_reduce_(0, rows, recent, "amax", include_self=False)

    def _begin(self, number: int) -> None:
        rng = np.random.default_rng([self._seed, number])
        order = rng.permutation(self._count)
        if number and self.state:
            by_loss = order[self._losses.cpu().numpy()[order].argsort(kind="stable")]
            # An image's chance is a power of its rank, the one whose mean is the share to revisit.
            log_chances = (1 / self._revisit - 1) * np.log(np.arange(1, self._count + 1))
            log_chances[self._count - int(LIKELY_MISLABELLED * self._count) :] = -np.inf
            drawn = (np.log1p(-rng.random(self._count)) - log_chances).argsort()[: self._revisited]
            order = rng.permutation(by_loss[drawn])
        self._pass = number
        self._rows[: len(order)] = torch.from_numpy(order)
