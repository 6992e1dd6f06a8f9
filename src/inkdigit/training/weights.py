"""Named arrays, and the safetensors files that hold them. This needs no PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError
from inkdigit.files import write_whole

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
