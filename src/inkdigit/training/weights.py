"""Named arrays, and the safetensors files that hold them. This needs no PyTorch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError
from inkdigit.files import write_whole
from inkdigit.recipes.layers import Dense
from inkdigit.recipes.plan import PlannedLayer

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Weights:
    """`source` is for messages."""

    source: str
    arrays: dict[str, NDArray[Any]]
    metadata: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                return cls(str(path), arrays, file.metadata() or {})
        except (OSError, TypeError, safetensors.SafetensorError):
            raise InkdigitError(f"{path} is missing or damaged.") from None

    @classmethod
    def of(cls, tensors: Mapping[str, "Tensor"], **metadata: str) -> Self:
        return cls(
            "The network", {name: x.detach().cpu().contiguous().numpy() for name, x in tensors.items()}, metadata
        )

    def save(self, path: Path) -> None:
        write_whole(path, safetensors.numpy.save(self.arrays, self.metadata or None))

    def take(self, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        if name not in self.arrays or self.arrays[name].shape != shape:
            raise InkdigitError(f"{self.source} does not fit the recipe: its {name} is missing or has another shape.")
        return self.arrays[name]

    def copy_into(self, tensors: Mapping[str, "Tensor"]) -> None:
        for name, tensor in tensors.items():
            tensor.copy_(tensor.new_tensor(self.take(name, tuple(tensor.shape))))


def to_channels_first(weights: Weights, plan: list[PlannedLayer]) -> Weights:
    """PyTorch flattens an image as channel, height, width, and dense weights are stored in that order.

    Training, its checkpoints and runs of format 1 use height, width, channel, where flattening copies nothing.
    """
    return _transposed(weights, plan, is_channels_first=False)


def to_channels_last(weights: Weights, plan: list[PlannedLayer]) -> Weights:
    return _transposed(weights, plan, is_channels_first=True)


def _transposed(weights: Weights, plan: list[PlannedLayer], is_channels_first: bool) -> Weights:
    arrays = dict(weights.arrays)
    for planned in plan:
        if isinstance(planned.layer, Dense) and len(planned.input) == 3:
            name, units, channels = f"{planned.name}.weight", planned.output[0], planned.input[0]
            matrix = weights.take(name, (units, math.prod(planned.input)))
            grid = matrix.reshape(units, channels, -1) if is_channels_first else matrix.reshape(units, -1, channels)
            arrays[name] = grid.swapaxes(1, 2).copy().reshape(units, -1)
    return replace(weights, arrays=arrays)
