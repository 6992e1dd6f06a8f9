"""A finished run as a classifier. On a CPU it runs on ONNX Runtime, and is done before PyTorch would have loaded."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Framing, Origin
from inkdigit.classifying.exported import score_in_batches
from inkdigit.errors import InkdigitError
from inkdigit.recipes.plan import multiply_adds_per_image
from inkdigit.runtime import open_session
from inkdigit.training.graph import Graph, Output
from inkdigit.training.runs import NETWORK, Run

if TYPE_CHECKING:
    import torch

WORTH_A_GPU = 2e12  # multiply-adds; several CPU cores do fewer in the seconds that it takes to start one


class RunClassifier:
    def __init__(
        self,
        source: Run | str | os.PathLike[str],
        device: str = "auto",
        on_note: Callable[[str], None] = lambda note: None,
    ) -> None:
        self.run = run = Run.open(source)
        if run.recipe.task != "classify":
            raise InkdigitError(f"{run.path} is part of a reader, not a classifier: inkdigit read --model {run.path}")
        self.name, self.classes = str(run.path), run.record.classes
        self.framing = Framing(run.record.image_size, run.record.fill)
        self.origins = {Origin(run.record.data, run.record.data_digest)}
        self._device_name, self._on_note, self._multiply_adds = device, on_note, multiply_adds_per_image(run.layers())
        graph = Graph()
        scores = graph.apply("LogSoftmax", self.add_logits(graph))
        self.model = graph.to_bytes((1, *self.framing.size), Output(scores, "scores", (len(self.classes),)))
        self._session = open_session(run.path, content=self.model)
        if run.record.network and device not in ("auto", "cpu"):
            on_note(f"{run.path} holds no code for PyTorch to run, so it is scored on the CPU.")

    def add_logits(self, graph: Graph, prefix: str = "") -> str:
        self.run.check_has_ended()
        if self.run.record.network:
            logits = graph.include(self.run.path / NETWORK, prefix)
        else:
            logits = graph.network(self.run.recipe, self.run.plan(), self.run.weights(), prefix)
        return graph.apply("Div", logits, graph.constant(f"{prefix}temperature", self.run.record.temperature))

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        is_quick = self._device_name == "auto" and self._multiply_adds * len(images) < WORTH_A_GPU
        if is_quick or self.run.record.network or self._device_name == "cpu" or self._device.type == "cpu":
            return score_in_batches(self._session, images)
        return self.on_pytorch(images, self._device)

    def on_pytorch(self, images: NDArray[np.uint8], device: "torch.device") -> NDArray[np.float32]:
        from inkdigit.training.devices import explaining_gpu_memory
        from inkdigit.training.tasks.classify import logits_for

        with explaining_gpu_memory("Run it again with --device cpu."):
            logits = logits_for(self._network.to(device), images, device)
        return (logits / self.run.record.temperature).log_softmax(1).numpy()

    @cached_property
    def _network(self) -> "torch.nn.Module":
        return self.run.network()

    @cached_property
    def _device(self) -> "torch.device":
        from inkdigit.training.devices import choose_device

        return choose_device(self._device_name, self._on_note)
