"""Learn to name the class of a whole image."""

import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inkdigit.classifying.classifier import Origin
from inkdigit.datasets import mnist
from inkdigit.datasets.dataset import Dataset
from inkdigit.errors import InkdigitError
from inkdigit.recipes.plan import plan_for_task
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.augmentation import distort, draw_distortions
from inkdigit.training.devices import has_quick_bfloat16
from inkdigit.training.replicas import Replicas
from inkdigit.training.tasks.sampler import ImageOrder
from inkdigit.training.tasks.task import Score

SCORING_BATCH = 125  # small enough for a layer's output to stay in the processor's cache
CALIBRATION_IMAGES = 2_000
TEMPERATURES = [twentieths / 20 for twentieths in range(3, 21)]


class ClassifyTask:
    def __init__(self, recipe: Recipe, dataset: Dataset, seed: int, device: torch.device) -> None:
        if recipe.images and recipe.images > len(dataset.train):
            raise InkdigitError(f"images is {recipe.images:,}, but there are {len(dataset.train):,} to train on.")
        self._recipe, self.dataset, self._device = recipe, dataset, device
        train = dataset.train[: recipe.images]
        self.train_images = len(train)
        self._images = torch.tensor(train.images, device=device)
        self._labels = torch.tensor(train.labels, device=device)
        self._order = ImageOrder(len(train), recipe.revisit, seed, device)
        self.state = self._order.state
        self.plan = plan_for_task(recipe, dataset.image_size, len(dataset.classes)) if recipe.layers else []
        self.steps = recipe.total_steps(len(train))
        self._augmented_steps = recipe.augment.until * self.steps if recipe.augment.distorts else 0
        self.classes, self.origin = dataset.classes, Origin(dataset.name, dataset.digest)
        self.fill, self.notes = dataset.fill, dataset.notes
        if len(train) > mnist.TRAIN_IMAGES and (seen := self.steps * recipe.batch) < len(train):
            self.notes += (f"Training sees only {seen:,} of the {len(train):,} images. For more, use --set epochs=3.",)
        self._has_bfloat16 = recipe.bfloat16 and has_quick_bfloat16(device)
        self._validated = torch.empty(0)  # the logits of the latest validation

    def learn(self, replicas: Replicas, step: int) -> tuple[Tensor, Tensor]:
        recipe = self._recipe
        rows = self._order.between(step * recipe.batch, (step + 1) * recipe.batch)
        knots = draw_distortions(len(rows), recipe.augment, self._device) if step < self._augmented_steps else None
        labels = self._labels.index_select(0, rows)

        def loss_of(network: nn.Module, part: int) -> tuple[Tensor, Tensor]:
            own = slice(part * len(rows) // replicas.count, (part + 1) * len(rows) // replicas.count)
            images = as_input(self._images.index_select(0, rows[own]))
            images = images if knots is None else distort(images, knots[own])
            with torch.autocast(self._device.type, torch.bfloat16, self._has_bfloat16):
                logits = network(images).float()
            total = nn.functional.cross_entropy(
                logits, labels[own], reduction="sum", label_smoothing=recipe.label_smoothing
            )
            return total / len(rows), logits

        loss, parts = replicas.backward(loss_of)
        logits = torch.cat(parts)
        if recipe.revisit < 1:
            self._order.remember(rows, nn.functional.cross_entropy(logits, labels, reduction="none"))
        return loss, (logits.argmax(1) == labels).float().mean()

    def validate(self, replicas: Replicas, at_most: int | None = None) -> Score:
        split = self.dataset.validation[:at_most]
        parts = [images for images in np.array_split(split.images, replicas.count) if len(images)]
        logits = replicas.map(lambda images: logits_for(replicas.network, images, self._device), parts)
        self._validated = torch.cat(logits)
        return _score(self._validated, torch.tensor(split.labels))

    def conclude(self, network: nn.Module, folder: Path) -> dict[str, float]:
        # The curve's last point has scored the first images, unless early stopping went back to other weights.
        validation, logits = self.dataset.validation, self._validated[: 0 if self._recipe.patience else None]
        if len(logits) < len(validation):
            logits = torch.cat([logits, logits_for(network, validation.images[len(logits) :], self._device)])
        labels, test = torch.tensor(validation.labels), self.dataset.test
        figures = {
            "validation_accuracy": _score(logits, labels).accuracy,
            "test_accuracy": _score(logits_for(network, test.images, self._device), torch.tensor(test.labels)).accuracy,
        }
        if self._recipe.label_smoothing:
            # Label smoothing makes a network underconfident, and temperature scaling corrects that.
            logits, labels = logits[:CALIBRATION_IMAGES], labels[:CALIBRATION_IMAGES]
            figures["temperature"] = min(TEMPERATURES, key=lambda value: _score(logits / value, labels).loss)
        return figures


def _score(logits: Tensor, labels: Tensor) -> Score:
    right = int((logits.argmax(1) == labels).sum())
    return Score(nn.functional.cross_entropy(logits, labels).item(), right / len(labels))


@torch.no_grad()
def logits_for(network: nn.Module, images: NDArray[np.uint8], device: torch.device) -> Tensor:
    """Logits `[N, classes]` on the CPU for images `[N, H, W]`, from a network in evaluation mode."""
    batches = np.array_split(images, math.ceil(len(images) / SCORING_BATCH))  # even, so no image is left alone
    return torch.cat([network(as_input(torch.tensor(batch, device=device))) for batch in batches]).cpu()


def as_input(images: Tensor) -> Tensor:
    """Bytes `[N, H, W]` as floats `[N, 1, H, W]` from 0 to 1."""
    return images.unsqueeze(1) / 255
