"""`freeze`: layers that training leaves as they are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from torch import nn

from inkdigit.errors import InkdigitError, suggest


def frozen_layers(patterns: Sequence[str], weighted: Sequence[str]) -> list[str]:
    """Those of the `weighted` layers that the patterns name. A name also stands for the layers inside it."""
    chosen: list[str] = []
    for pattern in patterns:
        if not (found := [name for name in weighted if fnmatchcase(f"{name.lower()}.", f"{pattern.lower()}.*")]):
            raise InkdigitError(f"freeze: no layer with weights is called {pattern!r}. {suggest(pattern, weighted)}")
        chosen += found
    if patterns and set(chosen) == set(weighted):
        raise InkdigitError("freeze names every layer, so nothing would be trained.")
    return chosen


def freeze(network: nn.Module, layers: Sequence[str]) -> None:
    for layer in map(network.get_submodule, layers):
        layer.requires_grad_(False)
        if getattr(layer, "track_running_stats", False):
            layer.eval()  # or batch norm's statistics would still move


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
