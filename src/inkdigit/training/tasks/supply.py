"""An endless supply of made-up examples. Making one takes far longer than learning from it, so each is used again."""

import os
import random
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, count, islice
from typing import TypeVar

import cv2
import torch
from torch.utils.data import DataLoader, Dataset

LOT_STEPS = 8  # the new examples of this many steps are made at one go, and mixed
WORKER_NICENESS = 10  # so that the loop never waits for a core

Item = TypeVar("Item")


class Lots(Dataset[list[Item]]):
    """The seed and a lot's number decide its examples, so that any process can make any lot."""

    def __init__(self, make: Callable[[random.Random], Iterator[Item]], seed: int, size: int) -> None:
        self._make, self._seed, self._size = make, seed, size

    def __getitem__(self, index: int) -> list[Item]:
        rng = random.Random(f"{self._seed}/{index}")
        return rng.sample([*islice(self._make(rng), self._size)], self._size)


def batches(
    make: Callable[[random.Random], Iterator[Item]],
    seed: int,
    new: int,
    replayed: int,
    pool: int,
    steps: range,
    workers: int,
) -> Iterator[list[Item]]:
    """One for each of the steps, the same wherever they start. The latest `pool` examples may be replayed.

    Workers need Linux, where they share the stock.
    """
    kept_steps = max(pool // new, 1) if replayed else 1
    first = max(steps.start - kept_steps + 1, 0) // LOT_STEPS
    workers = workers if sys.platform == "linux" else 0
    lots = DataLoader(
        Lots(make, seed, new * LOT_STEPS), batch_size=None, sampler=range(first, -(-steps.stop // LOT_STEPS)),
        collate_fn=list, num_workers=workers, multiprocessing_context="fork" if workers else None,
        prefetch_factor=4 if workers else None, worker_init_fn=_start_worker, generator=torch.Generator(),
    )  # fmt: skip
    examples, kept = chain.from_iterable(lots), deque[list[Item]](maxlen=kept_steps)
    for step in count(first * LOT_STEPS):
        kept.append([*islice(examples, new)])
        if step >= steps.start:
            rng = random.Random(f"{seed} {step}")
            yield kept[-1] + [rng.choice(earlier) for earlier in rng.choices(kept, k=replayed)]


def _start_worker(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the loop saves its checkpoint first, and then ends them
    cv2.setNumThreads(0)
    if sys.platform != "win32":
        os.nice(WORKER_NICENESS)
