"""A finished run as a classifier."""

import os

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Framing, Origin
from inkdigit.errors import InkdigitError
from inkdigit.training.devices import choose_device
from inkdigit.training.runs import Run
from inkdigit.training.tasks.classify import logits_for


class RunClassifier:
    def __init__(self, source: Run | str | os.PathLike[str], device: str = "auto") -> None:
        run = Run.open(source)
        if run.recipe.task != "classify":
            raise InkdigitError(f"{run.path} is part of a reader, not a classifier: inkdigit read --model {run.path}")
        self.name, self.classes = str(run.path), run.record.classes
        self.framing = Framing(run.record.image_size, run.record.fill)
        self.origins = {Origin(run.record.data, run.record.data_digest)}
        self.temperature = run.record.temperature
        self._device = choose_device(device)
        self.network = run.network().to(self._device)

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return (logits_for(self.network, images, self._device) / self.temperature).log_softmax(1).numpy()
