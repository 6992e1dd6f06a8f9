"""The contract between the loop and what it trains."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from torch import Tensor, nn

from inkdigit.recipes.plan import PlannedLayer


@dataclass(frozen=True)
class Score:
    loss: float
    accuracy: float


class Task(Protocol):
    plan: list[PlannedLayer]
    steps: int
    classes: tuple[str, ...]
    data: str  # names the data, so that a run is not resumed on other data

    def loss(self, network: nn.Module, step: int) -> tuple[Tensor, Tensor]:
        """The loss and accuracy on this step's batch, which depends on the seed and the step alone."""

    def validate(self, network: nn.Module, at_most: int | None = None) -> Score:
        """Score examples that are never trained on. `at_most` keeps the points of a curve cheap."""

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        """Called once, after the weights are saved: write any further files, and return figures for run.json."""
