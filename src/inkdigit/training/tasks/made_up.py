"""What the reader's two tasks share: new pictures for every step, and an ONNX file at the end."""

import random
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn

from inkdigit.classifying.classifier import Origin
from inkdigit.files import write_whole
from inkdigit.reading.contract import ALPHABET
from inkdigit.reading.models import MODEL_FORMAT, model_file
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.shapes import plan_for_task
from inkdigit.synthesis.stock import Stock
from inkdigit.training.graph import Graph, Output
from inkdigit.training.replicas import Replicas
from inkdigit.training.tasks.task import Score
from inkdigit.training.weights import Weights

Batch = tuple[Tensor, ...]  # the network's input, then the targets


class MadeUpTask(ABC):
    classes = tuple(ALPHABET)
    fill: float | None = None
    notes: tuple[str, ...] = ()

    def __init__(self, recipe: Recipe, stock: Stock, data: str, seed: int, device: torch.device) -> None:
        self._recipe, self._seed, self._device = recipe, seed, device
        self._stock, self._held_out = stock.part(held_out=False), stock.part(held_out=True)
        self.plan, self.steps, self.origin = plan_for_task(recipe), recipe.total_steps(0), Origin(data, None)
        self.state: dict[str, Tensor] = {}

    @abstractmethod
    def _batch(self, stock: Stock, rng: random.Random) -> Batch: ...

    @abstractmethod
    def _score(self, logits: Tensor, targets: Batch) -> tuple[Tensor, Tensor]:
        """Loss and accuracy."""

    def _training_batch(self, rng: random.Random) -> Batch:
        return self._batch(self._stock, rng)

    def learn(self, replicas: Replicas, step: int) -> tuple[Tensor, Tensor]:
        batch = self._training_batch(random.Random(f"{self._seed}/{step}"))
        loss, (accuracy,) = replicas.backward(lambda network, _: self._apply(network, batch))
        return loss, accuracy

    @cached_property
    def _validation(self) -> list[Batch]:
        batches = min(self.steps // 50 + 1, 24)
        return [self._batch(self._held_out, random.Random(f"validation/{index}")) for index in range(batches)]

    @torch.no_grad()
    def validate(self, replicas: Replicas, at_most: int | None = None) -> Score:
        scores = torch.stack([torch.stack(self._apply(replicas.network, batch)) for batch in self._validation])
        return Score(*scores.mean(0).tolist())

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        metadata = {"format": str(MODEL_FORMAT), "task": self._recipe.task, "alphabet": ALPHABET}
        graph = Graph()
        logits = graph.network(self._recipe, self.plan, Weights.of(network.state_dict()))
        output = Output(logits, "logits", (self.plan[-1].output[0], "rows", "columns"))
        write_whole(model_file(folder, self._recipe.task), graph.to_bytes((1, "height", "width"), output, metadata))
        return {}

    def _apply(self, network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        # The losses index and mask, which the CPU does quickly and repeatably.
        return self._score(network(batch[0].to(self._device)).cpu(), batch[1:])
