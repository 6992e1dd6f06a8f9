"""Copies of one network that share its weights, each working on its part of a batch on a core of its own.

A small network's layers are over too soon to be worth spreading across cores one by one.
"""

import copy
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor, nn

from inkdigit.recipes.plan import PlannedLayer, values_in_batch
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.devices import set_threads

SMALLEST_PART = 64  # images; each part has its own batch-norm statistics
MOST_VALUES = 6_000_000  # in a batch's layer outputs; larger layers spread well by themselves

Item = TypeVar("Item")
Result = TypeVar("Result")


class Replicas:
    def __init__(self, network: nn.Module, count: int, pool: ThreadPoolExecutor) -> None:
        self.network, self.count, self._pool = network, count, pool
        self._parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._copies = [
            network,
            *(copy.deepcopy(network, {id(p): p for p in network.parameters()}) for _ in range(count - 1)),
        ]
        self._statistics = [[x for x in each.buffers() if x.is_floating_point()] for each in self._copies]

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Items are dealt out to the cores in turn. The calling thread takes the first share."""

        def share(first: int) -> list[Result]:
            return [work(item) for item in items[first :: self.count]]

        others = [self._pool.submit(share, first) for first in range(1, self.count)]
        shares = [share(0), *(other.result() for other in others)]
        return [shares[index % self.count][index // self.count] for index in range(len(items))]

    def backward(self, loss_of: Callable[[nn.Module, int], tuple[Tensor, Tensor]]) -> tuple[Tensor, list[Tensor]]:
        """Give each weight the gradient of the sum of all parts' losses. Returns that sum, and what else each gave."""

        def work(part: int) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
            loss, extra = loss_of(self._copies[part], part)
            # A user's module may hold a layer that it never calls.
            return loss.detach(), extra.detach(), torch.autograd.grad(loss, self._parameters, materialize_grads=True)

        own, *others = self._statistics
        if others and own:
            for theirs in others:
                torch._foreach_copy_(theirs, own)
        losses, extras, (gradients, *more) = zip(*self.map(work, range(self.count)), strict=True)
        for count, (further, theirs) in enumerate(zip(more, others, strict=True), 2):
            torch._foreach_add_(gradients, further)
            if own:
                torch._foreach_lerp_(own, theirs, 1 / count)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            # The optimisers walk a weight and its gradient through memory side by side.
            is_alike = gradient.stride() == parameter.stride()
            parameter.grad = gradient if is_alike else torch.empty_like(parameter).copy_(gradient)
        return torch.stack(losses).sum(), list(extras)


@contextmanager
def replicated(
    network: nn.Module, recipe: Recipe, plan: list[PlannedLayer], device: torch.device
) -> Iterator[Replicas]:
    """Shares PyTorch's threads among as many copies as suit the recipe. On macOS they cannot be shared out anew."""
    threads = torch.get_num_threads()
    # Dropout draws from one generator, in whatever order the threads reach it, so a seed would not decide the run.
    has_dropout = any(isinstance(module, nn.Dropout) and module.p for module in network.modules())
    suits = device.type == "cpu" and recipe.task == "classify" and not has_dropout and sys.platform != "darwin"
    is_small = bool(plan) and values_in_batch(plan, recipe.batch) <= MOST_VALUES  # a user's own module has no plan
    count = max(min(threads, recipe.batch // SMALLEST_PART), 1) if suits and is_small else 1
    set_threads(threads // count)
    try:
        with ThreadPoolExecutor(count) as pool:
            yield Replicas(network, count, pool)
    finally:
        set_threads(threads)
