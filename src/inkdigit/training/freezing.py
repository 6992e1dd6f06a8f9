"""`freeze`: layers that training leaves as they are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from torch import nn

from inkdigit.errors import InkdigitError, suggest
from inkdigit.recipes.summary import LayerSummary


def frozen_parameters(patterns: Sequence[str], layers: Sequence[LayerSummary]) -> list[str]:
    """Those that the patterns name. A layer's name stands for all that is inside it."""
    names, chosen = [name for layer in layers for name in layer.tensors], list[str]()
    for pattern in patterns:
        if not (found := [name for name in names if fnmatchcase(f"{name.lower()}.", f"{pattern.lower()}.*")]):
            weighted = dict.fromkeys(name.rpartition(".")[0] or name for name in names)
            raise InkdigitError(f"freeze: no layer with weights is called {pattern!r}. {suggest(pattern, weighted)}")
        chosen += found
    if patterns and set(chosen) == set(names):
        raise InkdigitError("freeze names every layer, so nothing would be trained.")
    return chosen


@contextmanager
def freezing(network: nn.Module, parameters: Sequence[str]) -> Iterator[None]:
    """Only for a while, since the network may be the user's own."""
    trainable = [x for x in network.parameters() if x.requires_grad]
    for name in parameters:
        network.get_parameter(name).requires_grad_(False)
        if getattr(layer := network.get_submodule(name.rpartition(".")[0]), "track_running_stats", False):
            layer.eval()  # or batch norm's statistics would still move
    try:
        yield
    finally:
        for parameter in trainable:
            parameter.requires_grad_()


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Afterwards each layer is in the mode that it was in, since `train()` would thaw a frozen norm."""
    modes = {module: module.training for module in network.modules()}
    network.eval()
    try:
        yield
    finally:
        for module, mode in modes.items():
            module.training = mode
