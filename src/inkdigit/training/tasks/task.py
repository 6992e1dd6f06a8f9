"""The contract between the loop and what it trains."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from torch import Tensor, nn

from inkdigit.classifying.classifier import Origin
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.training.replicas import Replicas


@dataclass(frozen=True)
class Score:
    loss: float
    accuracy: float


class Task(Protocol):
    plan: list[PlannedLayer]
    steps: int
    classes: tuple[str, ...]
    origin: Origin  # so that a run is not resumed on other data
    fill: float | None
    notes: tuple[str, ...]  # what was done to the data
    state: dict[str, Tensor]  # what a checkpoint must keep of it

    def learn(self, replicas: Replicas, step: int) -> tuple[Tensor, Tensor]:
        """Set the gradients, and give loss and accuracy, for a batch that the seed, the step and `state` decide."""

    def validate(self, replicas: Replicas, at_most: int | None = None) -> Score:
        """Score examples that are never trained on. `at_most` keeps the points of a curve cheap."""

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        """Called once, after the weights are saved: write any further files, and return figures for run.json."""
