"""Build a user's network and try all that training will ask of it, so that a mistake costs no training."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from inkdigit.datasets.dataset import Dataset
from inkdigit.errors import InkdigitError
from inkdigit.training.devices import repeatable
from inkdigit.training.freezing import evaluating
from inkdigit.training.own.source import NetworkSource, explaining_own_code
from inkdigit.training.own.tracing import Trace
from inkdigit.training.runs import NetworkRecord
from inkdigit.training.tasks.classify import as_input
from inkdigit.training.weights import Weights

TRACED_IMAGES = 11  # a number that no layer is likely to have as a size
CHECKED_IMAGES = 100


@dataclass(frozen=True)
class OwnNetwork:
    """`home` is the device on which the user had the module."""

    module: nn.Module
    record: NetworkRecord
    images: Tensor
    home: torch.device

    def to_onnx(self) -> bytes:
        from inkdigit.training.own.conversion import to_onnx  # ONNX, which a recipe's own layers train without

        return to_onnx(self.module, self.record.name, self.images)


def checked_network(source: NetworkSource, dataset: Dataset, batch: int, seed: int, device: torch.device) -> OwnNetwork:
    name, classes = source.name, len(dataset.classes)
    some = as_input(torch.tensor(dataset.train.images.take(np.arange(CHECKED_IMAGES), 0, mode="wrap"), device=device))
    images = some[:TRACED_IMAGES]
    with repeatable(device, seed, torch.get_num_threads()):
        module = source.build(classes, seed)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise InkdigitError(f"{name} has no weights to train. Keep its layers as attributes, or in nn.ModuleList.")
        home = next(module.parameters()).device
        with explaining_own_code(f"{name} cannot take images of shape {_shape_of(images)}"):
            with evaluating(module.to(device)):
                _check_logits(name, module(images), images, classes)  # lazy layers make their weights now
            before = Weights.of({key: tensor.clone() for key, tensor in module.state_dict().items()})
            trace = Trace(module.train(), images)
            for tried, logits in ((images, trace.output), (images[:batch], module(images[:batch]))):
                _check_logits(name, logits, tried, classes)
            torch.autograd.grad(logits.sum(), [x for x in module.parameters() if x.requires_grad], allow_unused=True)
            before.copy_into(module.state_dict())  # batch norm's statistics have moved
        record = NetworkRecord(name=name, file=source.typed, digest=trace.digest, layers=trace.layers)
        own = OwnNetwork(module, record, some, home)
        own.to_onnx()
    return own


def _check_logits(name: str, output: object, images: Tensor, classes: int) -> None:
    wanted = f"one logit for each of the {classes} classes, of shape [N, {classes}]"
    if not isinstance(output, Tensor):
        raise InkdigitError(f"{name} returns a {type(output).__name__}. It must return {wanted}.")
    if output.shape != (len(images), classes):
        raise InkdigitError(f"{name} turns {[*images.shape]} into {[*output.shape]}. It must return {wanted}.")
    if output.min() >= 0 and (output.sum(1) - 1).abs().max() < 1e-4:
        raise InkdigitError(f"{name} returns probabilities. Remove its softmax: the loss applies one to the logits.")


def _shape_of(images: Tensor) -> str:
    return f"[N, {', '.join(map(str, images.shape[1:]))}]"
