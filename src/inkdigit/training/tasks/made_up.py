"""What the reader's two tasks share: made-up examples, and an ONNX file at the end."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from inkdigit.classifying.classifier import Origin
from inkdigit.files import write_whole
from inkdigit.reading.contract import ALPHABET
from inkdigit.reading.models import MODEL_FORMAT, model_file
from inkdigit.recipes.plan import plan_for_task
from inkdigit.recipes.recipe import Recipe
from inkdigit.synthesis.stock import Stock
from inkdigit.training.devices import has_quick_bfloat16
from inkdigit.training.graph import Graph, Output
from inkdigit.training.quantising import quantised
from inkdigit.training.replicas import Replicas
from inkdigit.training.tasks.supply import batches
from inkdigit.training.tasks.task import Score
from inkdigit.training.weights import Weights

MOST_VALIDATION_BATCHES = 10

Item = TypeVar("Item")


class MadeUpTask(ABC, Generic[Item]):
    classes = tuple(ALPHABET)
    fill: float | None = None
    notes: tuple[str, ...] = ()
    pool: int  # the examples that are kept for replay

    def __init__(self, recipe: Recipe, stock: Stock, data: str, seed: int, device: torch.device) -> None:
        self._recipe, self._seed, self._device = recipe, seed, device
        self._stock, self._held_out = stock.part(held_out=False), stock.part(held_out=True)
        self.plan, self.steps, self.origin = plan_for_task(recipe), recipe.total_steps(0), Origin(data, None)
        self.state: dict[str, Tensor] = {}
        self._batches: Iterator[list[Item]] | None = None
        self._has_bfloat16 = has_quick_bfloat16(device)

    @abstractmethod
    def _examples(self, stock: Stock, rng: random.Random) -> Iterator[Item]: ...

    @abstractmethod
    def _inputs(self, examples: Sequence[Item]) -> Tensor: ...

    @abstractmethod
    def _score(self, network: nn.Module, examples: Sequence[Item]) -> tuple[Tensor, Tensor]:
        """The loss and the accuracy."""

    def _training_examples(self, rng: random.Random) -> Iterator[Item]:
        return self._examples(self._stock, rng)

    def learn(self, replicas: Replicas, step: int) -> tuple[Tensor, Tensor]:
        if self._batches is None:
            replayed = int(self._recipe.replay * self._recipe.batch)
            workers = 0 if self._device.type == "cpu" else torch.get_num_threads() - 1  # cores that a GPU leaves idle
            self._batches = batches(
                self._training_examples, self._seed, self._recipe.batch - replayed, replayed, self.pool,
                range(step, self.steps), workers,
            )  # fmt: skip
        examples = next(self._batches)
        loss, (accuracy,) = replicas.backward(lambda network, _: self._score(network, examples))
        return loss, accuracy

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device, non_blocking=True)

    def _outputs(self, network: nn.Module, inputs: Tensor) -> Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._has_bfloat16):
            outputs: Tensor = network(inputs.contiguous(memory_format=torch.channels_last))
        return outputs.float()

    @cached_property
    def _validation(self) -> list[list[Item]]:
        examples = self._examples(self._held_out, random.Random("validation"))
        count = min(self.steps // 50 + 1, MOST_VALIDATION_BATCHES)
        return [[*islice(examples, self._recipe.batch)] for _ in range(count)]

    @torch.no_grad()
    def validate(self, replicas: Replicas, at_most: int | None = None) -> Score:
        scores = [torch.stack(self._score(replicas.network, batch)) for batch in self._validation]
        return Score(*torch.stack(scores).mean(0).tolist())

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        self._batches = None  # which ends the workers
        graph, weights = Graph(), Weights.of(network.state_dict())
        logits = graph.network(self._recipe, self.plan, weights)
        content = graph.to_bytes(
            (self.plan[0].input[0], "height", "width"),
            Output(logits, "logits", (self.plan[-1].output[0], "rows", "columns")),
            {"format": str(MODEL_FORMAT), "task": self._recipe.task, "alphabet": ALPHABET},
        )
        samples = (self._inputs([example]).cpu().numpy() for example in self._validation[0])
        write_whole(model_file(folder, self._recipe.task), quantised(content, samples))
        return {}
