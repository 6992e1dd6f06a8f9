"""What the reader's two tasks share: rounds of new pictures, and an ONNX file at the end."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from inkdigit.classifying.classifier import Origin
from inkdigit.files import write_whole
from inkdigit.reading.contract import ALPHABET
from inkdigit.reading.models import MODEL_FORMAT, model_file
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.shapes import plan_for_task
from inkdigit.synthesis.stock import Stock
from inkdigit.training.devices import has_quick_bfloat16
from inkdigit.training.graph import Graph, Output
from inkdigit.training.replicas import Replicas
from inkdigit.training.tasks.task import Score
from inkdigit.training.weights import Weights

ROUND = 60  # steps whose examples are made at one go, and mixed
MOST_VALIDATION_BATCHES = 40

Example = TypeVar("Example")


class MadeUpTask(ABC, Generic[Example]):
    classes = tuple(ALPHABET)
    fill: float | None = None
    notes: tuple[str, ...] = ()

    def __init__(self, recipe: Recipe, stock: Stock, data: str, seed: int, device: torch.device) -> None:
        self._recipe, self._seed, self._device = recipe, seed, device
        self._stock, self._held_out = stock.part(held_out=False), stock.part(held_out=True)
        self.plan, self.steps, self.origin = plan_for_task(recipe), recipe.total_steps(0), Origin(data, None)
        self.state: dict[str, Tensor] = {}
        self._round: tuple[int, list[Example]] = -1, []

    @abstractmethod
    def _examples(self, stock: Stock, rng: random.Random) -> Iterator[Example]: ...

    @abstractmethod
    def _score(self, network: nn.Module, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Each example's loss, and the accuracy."""

    def _training_examples(self, rng: random.Random) -> Iterator[Example]:
        return self._examples(self._stock, rng)

    def _round_of(self, step: int, per_step: int) -> list[Example]:
        """The seed and the round decide them, so that a run can go on from any step."""
        if self._round[0] != (number := step // ROUND):
            rng = random.Random(f"{self._seed}/{number}")
            self._round = number, []  # first, so that two rounds are never in memory
            self._round[1].extend(
                islice(self._training_examples(rng), per_step * min(ROUND, self.steps - number * ROUND))
            )
            rng.shuffle(self._round[1])
        return self._round[1]

    def _learn_from(self, replicas: Replicas, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Each example's loss, and the accuracy."""

        def loss_of(network: nn.Module, _: int) -> tuple[Tensor, Tensor]:
            losses, accuracy = self._score(network, examples)
            return losses.mean(), torch.cat([losses, accuracy[None]])

        _, (figures,) = replicas.backward(loss_of)
        return figures[:-1], figures[-1]

    def _outputs(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """On the CPU: the losses index and mask, which it does quickly and repeatably."""
        inputs = inputs.to(self._device, memory_format=torch.channels_last)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=has_quick_bfloat16(self._device)):
            outputs: Tensor = network(inputs)
        return outputs.float().cpu()

    @cached_property
    def _validation(self) -> list[list[Example]]:
        examples = self._examples(self._held_out, random.Random("validation"))
        return [
            [*islice(examples, self._recipe.batch)] for _ in range(min(self.steps // 50 + 1, MOST_VALIDATION_BATCHES))
        ]

    @torch.no_grad()
    def validate(self, replicas: Replicas, at_most: int | None = None) -> Score:
        scores = [self._score(replicas.network, batch) for batch in self._validation]
        return Score(*torch.tensor([(losses.mean(), accuracy) for losses, accuracy in scores]).mean(0).tolist())

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        write_model(self._recipe, Weights.of(network.state_dict()), folder)
        return {}


def write_model(recipe: Recipe, weights: Weights, folder: Path) -> None:
    graph, plan = Graph(), plan_for_task(recipe)
    output = Output(graph.network(recipe, plan, weights), "logits", (plan[-1].output[0], "rows", "columns"))
    metadata = {"format": str(MODEL_FORMAT), "task": recipe.task, "alphabet": ALPHABET}
    write_whole(
        model_file(folder, recipe.task), graph.to_bytes((plan[0].input[0], "height", "width"), output, metadata)
    )
