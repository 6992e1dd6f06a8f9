"""Learn to name the class of a whole image."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inkdigit.datasets.dataset import Dataset, Split
from inkdigit.errors import InkdigitError
from inkdigit.recipes.recipe import Augmentation, Recipe
from inkdigit.recipes.shapes import plan_for_task
from inkdigit.training.augmentation import augment
from inkdigit.training.tasks.task import Score

SCORING_BATCH = 250  # small enough for a layer's output to stay in the processor's cache
CALIBRATION_IMAGES = 2_000
TEMPERATURES = [twentieths / 20 for twentieths in range(3, 21)]


class ClassifyTask:
    def __init__(self, recipe: Recipe, dataset: Dataset, seed: int, device: torch.device) -> None:
        if recipe.images and recipe.images > len(dataset.train):
            raise InkdigitError(f"images is {recipe.images:,}, but there are {len(dataset.train):,} to train on.")
        self._recipe, self._dataset, self._device = recipe, dataset, device
        train = dataset.train[: recipe.images]
        self._images = torch.tensor(train.images, device=device)
        self._labels = torch.tensor(train.labels, device=device)
        self._order = ShuffledRows(len(train), seed, device)
        self._augments = recipe.augment != Augmentation()
        self.plan = plan_for_task(recipe, dataset.image_size, len(dataset.classes))
        self.steps = recipe.total_steps(len(train))
        self.classes, self.data = dataset.classes, dataset.name

    def loss(self, network: nn.Module, step: int) -> tuple[Tensor, Tensor]:
        rows = self._order.between(step * self._recipe.batch, (step + 1) * self._recipe.batch)
        images, labels = _as_input(self._images.index_select(0, rows)), self._labels.index_select(0, rows)
        logits = network(augment(images, self._recipe.augment) if self._augments else images)
        loss = nn.functional.cross_entropy(logits, labels, label_smoothing=self._recipe.label_smoothing)
        return loss, (logits.argmax(1) == labels).float().mean()

    def validate(self, network: nn.Module, at_most: int | None = None) -> Score:
        return _score(*self._logits_and_labels(network, self._dataset.validation[:at_most]))

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        figures = {"test_accuracy": _score(*self._logits_and_labels(network, self._dataset.test)).accuracy}
        if self._recipe.label_smoothing:
            # Smoothing teaches a network to say 90% where it is right 99.9% of the time; scaling mends that.
            logits, labels = self._logits_and_labels(network, self._dataset.validation[:CALIBRATION_IMAGES])
            figures["temperature"] = min(TEMPERATURES, key=lambda value: _score(logits / value, labels).loss)
        return figures

    def _logits_and_labels(self, network: nn.Module, split: Split) -> tuple[Tensor, Tensor]:
        return logits_for(network, split.images, self._device), torch.tensor(split.labels)


def _score(logits: Tensor, labels: Tensor) -> Score:
    right = int((logits.argmax(1) == labels).sum())
    return Score(nn.functional.cross_entropy(logits, labels).item(), right / len(labels))


class ShuffledRows:
    """An endless run of epochs, each in its own order. A batch may span two, so none is ever short."""

    def __init__(self, count: int, seed: int, device: torch.device) -> None:
        self._count, self._seed, self._device = count, seed, device
        self._epoch, self._rows = -1, torch.empty(0)

    def between(self, start: int, stop: int) -> Tensor:
        parts = []
        while start < stop:
            epoch, offset = divmod(start, self._count)
            if epoch != self._epoch:
                order = np.random.default_rng([self._seed, epoch]).permutation(self._count)
                self._epoch, self._rows = epoch, torch.from_numpy(order).to(self._device)
            parts.append(self._rows[offset : offset + stop - start])
            start += len(parts[-1])
        return parts[0] if len(parts) == 1 else torch.cat(parts)


@torch.no_grad()
def logits_for(network: nn.Module, images: NDArray[np.uint8], device: torch.device) -> Tensor:
    """Logits `[N, classes]` on the CPU for images `[N, H, W]`, from a network in evaluation mode."""
    batches = (images[start : start + SCORING_BATCH] for start in range(0, len(images), SCORING_BATCH))
    return torch.cat([network(_as_input(torch.tensor(batch, device=device))) for batch in batches]).cpu()


def _as_input(images: Tensor) -> Tensor:
    """Bytes `[N, H, W]` as floats `[N, 1, H, W]` from 0 to 1."""
    return images.unsqueeze(1) / 255
