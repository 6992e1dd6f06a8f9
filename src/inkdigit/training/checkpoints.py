"""Everything that training needs to go on from a step as if it had never stopped."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from inkdigit.errors import InkdigitError
from inkdigit.training.devices import random_state, set_random_state
from inkdigit.training.optimisers import Optimiser
from inkdigit.training.replicas import Replicas
from inkdigit.training.runs import History
from inkdigit.training.weights import Weights


@dataclass
class TrainingState:
    replicas: Replicas
    optimiser: Optimiser
    task: dict[str, Tensor]
    device: torch.device
    step: int = 0  # updates made so far
    seconds: float = 0
    history: History = field(default_factory=list)
    keeps_best: bool = False  # whether `kept` holds the best validated weights, and not just the latest

    def __post_init__(self) -> None:
        self.network = self.replicas.network
        self.totals = torch.zeros(2, device=self.device)  # loss and accuracy, summed since the last row of history
        self.keep_weights()

    def keep_weights(self) -> None:
        """Remember the present weights as those to go back to."""
        self.kept = {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def save(self, path: Path) -> None:
        progress = json.dumps([self.step, self.seconds, self.history])
        Weights.of(self._tensors(), progress=progress).save(path)

    def restore(self, path: Path) -> None:
        tensors, stored = self._tensors(), Weights.load(path)
        # A run that has moved between CPU and GPU draws from another kind of generator, which starts from the seed.
        if "random" in stored.arrays and stored.arrays["random"].shape != tensors["random"].shape:
            stored.arrays["random"] = tensors["random"].numpy()
        stored.copy_into(tensors)
        if not self.keeps_best:
            self.keep_weights()
        try:
            self.step, self.seconds, self.history = json.loads(stored.metadata["progress"])
            set_random_state(self.device, tensors["random"])
        except (KeyError, ValueError, RuntimeError):
            raise InkdigitError(f"{path} is damaged.") from None

    def _tensors(self) -> dict[str, Tensor]:
        return {
            **{f"network.{name}": tensor for name, tensor in self.network.state_dict().items()},
            **{f"optimiser.{name}": tensor for name, tensor in self.optimiser.state.items()},
            **{f"task.{name}": tensor for name, tensor in self.task.items()},
            **{f"best.{name}": tensor for name, tensor in self.kept.items() if self.keeps_best},
            "totals": self.totals,
            "random": random_state(self.device),
        }
