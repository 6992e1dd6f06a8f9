"""SGD, momentum, Adam, AdamW, RMSprop, Adagrad and Muon, and the schedules of their rate.

These call PyTorch's update functions directly: its optimiser classes import the compiler, which takes longer
than a whole fast run.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.optim.adagrad import adagrad
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop
from torch.optim.sgd import sgd

from inkdigit.recipes.recipe import Recipe
from inkdigit.training.devices import has_quick_bfloat16

# Beside Muon, Adam trains the last layer, biases and norms, at this share of the rate and with a short memory.
ADAM_SHARE_BESIDE_MUON = 0.25
NEWTON_SCHULZ_STEPS = 3

Spread = Callable[[Callable[[int], None], Sequence[int]], Iterable[None]]  # like map, perhaps across cores


class Optimiser:
    """Updates a network's parameters from their gradients. `state` holds all that a checkpoint must keep."""

    def __init__(self, recipe: Recipe, network: nn.Module, spread: Spread = map) -> None:
        self.recipe, self._spread = recipe, spread
        self.state: dict[str, Tensor] = {}
        named = dict(network.named_parameters())
        is_halved = recipe.bfloat16 and all(map(has_quick_bfloat16, {p.device for p in named.values()}))
        self._precision = torch.bfloat16 if is_halved else torch.float32
        hidden = [name for name, p in named.items() if p.ndim > 1][:-1] if recipe.optimiser == "muon" else []
        named = {name: p for name, p in named.items() if p.requires_grad}
        hidden = [name for name in hidden if name in named]
        hidden.sort(key=lambda name: -named[name].numel())  # so that dealing them out to cores shares the work evenly
        by_muon = {name: named.pop(name) for name in hidden}
        self._hidden, self._rest = list(by_muon.values()), list(named.values())
        # As in PyTorch, AdamW also shrinks the biases and norms.
        self._decaying = [p for p in self._hidden + self._rest if p.ndim > 1 or recipe.optimiser == "adamw"]
        self._hidden_means = self._slots("mean", by_muon)
        self._means = self._slots("mean", named) if "momentum" not in recipe.idle_settings() else []
        if recipe.optimiser not in ("sgd", "momentum"):
            self._squares = self._slots("square", named)
            self._counts = self._slots("count", {name: p.new_zeros(()) for name, p in named.items()})

    def _slots(self, kind: str, like: dict[str, Tensor] | dict[str, nn.Parameter]) -> list[Tensor]:
        slots = {f"{kind}.{name}": torch.zeros_like(tensor) for name, tensor in like.items()}
        self.state |= slots
        return list(slots.values())

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients and clear them."""
        if self.recipe.weight_decay:
            for parameter in self._decaying:
                parameter.mul_(1 - rate * self.recipe.weight_decay)
        match self.recipe.optimiser:
            case "sgd":
                self._sgd(rate, momentum=0)
            case "momentum":
                self._sgd(rate, self.recipe.momentum)
            case "adam" | "adamw":
                self._adam(rate, memory=0.999)
            case "rmsprop":
                rmsprop(
                    list(self._rest), _gradients(self._rest), self._squares, [], [], self._counts, foreach=False,
                    lr=rate, alpha=0.99, eps=1e-8, weight_decay=0, momentum=0, centered=False,
                )  # fmt: skip
            case "adagrad":
                adagrad(
                    list(self._rest), _gradients(self._rest), self._squares, self._counts, foreach=False,
                    lr=rate, eps=1e-10, weight_decay=0, lr_decay=0, maximize=False,
                )  # fmt: skip
            case "muon":
                self._muon(rate)
                self._adam(rate * ADAM_SHARE_BESIDE_MUON, memory=0.95)
        for parameter in self._hidden + self._rest:
            parameter.grad = None

    def _sgd(self, rate: float, momentum: float) -> None:
        sgd(
            list(self._rest), _gradients(self._rest), list(self._means) or [None] * len(self._rest), fused=True,
            lr=rate, momentum=momentum, weight_decay=0, dampening=0, nesterov=False, maximize=False,
        )  # fmt: skip

    def _adam(self, rate: float, memory: float) -> None:
        adam(
            list(self._rest), _gradients(self._rest), self._means, self._squares, [], self._counts, fused=True,
            lr=rate, beta1=self.recipe.momentum, beta2=memory, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip

    def _muon(self, rate: float) -> None:
        momentum, gradients = self.recipe.momentum, _gradients(self._hidden)

        @torch.no_grad()  # again, since each thread has its own setting
        def update(index: int) -> None:
            weight, gradient, mean = self._hidden[index], gradients[index], self._hidden_means[index]
            torch.add(gradient, mean, alpha=momentum, out=mean)
            look_ahead = gradient.add_(mean, alpha=momentum)
            _as_matrix(weight).sub_(orthogonalise(_as_matrix(look_ahead).to(self._precision)), alpha=rate)

        list(self._spread(update, range(len(self._hidden))))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1 by Newton-Schulz iteration, with Keller Jordan's coefficients for Muon."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / (torch.linalg.vector_norm(matrix) + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    result: Tensor = x
    return result


def rate_at(recipe: Recipe, step: int, steps: int) -> float:
    """The learning rate for a step, counted from 0: a straight warm-up, a hold, then the schedule's fall."""
    warmup = recipe.warmup * steps
    if step + 1 < warmup:
        return recipe.peak_rate * (step + 1) / warmup
    if recipe.schedule == "step":
        return recipe.peak_rate * recipe.gamma ** int(step // recipe.stage_steps(steps))
    left = min(1.0, (steps - step) / (steps - warmup - recipe.hold * steps))
    shares = {"constant": 1, "linear": left, "cosine": math.sin(left * math.pi / 2) ** 2}
    return recipe.peak_rate * (recipe.floor + (1 - recipe.floor) * shares[recipe.schedule])


def _gradients(parameters: list[nn.Parameter]) -> list[Tensor]:
    return [parameter.grad for parameter in parameters if parameter.grad is not None]


def _as_matrix(weight: Tensor) -> Tensor:
    """A view with one row for each output. The filters of a recipe's layers are channels-last."""
    return (weight if weight.is_contiguous() else weight.movedim(1, -1)).view(len(weight), -1)
