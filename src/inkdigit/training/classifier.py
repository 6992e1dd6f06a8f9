"""A finished run as a classifier."""

import os

import numpy as np
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError
from inkdigit.training.devices import choose_device
from inkdigit.training.runs import Run
from inkdigit.training.tasks.classify import logits_for

RunSource = Run | str | os.PathLike[str]


class RunClassifier:
    def __init__(self, source: RunSource, device: str = "auto") -> None:
        run = Run.open(source)
        if run.recipe.task != "classify":
            raise InkdigitError(f"{run.path} is part of a reader, not a classifier: inkdigit read --model {run.path}")
        self.classes, self.image_size = run.record.classes, run.record.image_size
        self._temperature = run.record.temperature
        self._device = choose_device(device)
        self._network = run.network().to(self._device)

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return (logits_for(self._network, images, self._device) / self._temperature).log_softmax(1).numpy()
