"""The layers that a recipe may declare. Each knows the shapes of its output and its parameters."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

ActivationName = Literal["relu", "sigmoid", "tanh", "leaky-relu", "elu", "gelu"]
Initialisation = Literal["he", "glorot", "truncated", "normal", "small", "zeros"]
Share = Annotated[float, Field(ge=0, lt=1)]
Width = Annotated[int, Field(ge=1, le=65_536)]
Extent = Annotated[int, Field(ge=1, le=256)]
Window = Extent | Annotated[list[Extent], Field(min_length=2, max_length=2)]
Shape = tuple[int, ...]  # (channels, height, width), or (units,) after a dense layer


class Table(BaseModel):
    """A TOML table with exact types and no unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class BaseLayer(Table):
    def output_shape(self, shape: Shape, outputs: int) -> Shape:
        """Raises ValueError if the layer cannot take `shape`. `outputs` is how many values the task needs."""
        return shape

    def tensors(self, shape: Shape, output: Shape) -> dict[str, Shape]:
        """The shapes of its parameters, without the bias of a conv or dense layer."""
        return {}


def pair(window: int | list[int]) -> tuple[int, int]:
    return (window, window) if isinstance(window, int) else (window[0], window[1])


class Sliding(BaseLayer):
    """A window that slides over an image. Same padding follows TensorFlow: an odd pixel goes below or right."""

    kernel: Window
    stride: Window | None = None
    padding: Literal["same", "valid"] = "same"

    @property
    def dilations(self) -> tuple[int, int]:
        return 1, 1

    @property
    def extents(self) -> tuple[int, int]:
        """How far the kernel reaches."""
        height, width = ((size - 1) * step + 1 for size, step in zip(pair(self.kernel), self.dilations, strict=True))
        return height, width

    @property
    def strides(self) -> tuple[int, int]:
        return pair(self.stride or 1)

    def pads(self, shape: Shape) -> list[tuple[int, int]]:
        """Pixels added (above, below) and (left, right)."""
        if self.padding == "valid":
            return [(0, 0), (0, 0)]
        windows = zip(shape[1:], self.extents, self.strides, strict=True)
        totals = [max((math.ceil(size / stride) - 1) * stride + kernel - size, 0) for size, kernel, stride in windows]
        return [(total // 2, total - total // 2) for total in totals]

    def output_shape(self, shape: Shape, outputs: int) -> Shape:
        if len(shape) == 1:
            raise ValueError("it needs an image, but a dense layer before it has flattened that")
        kernel = self.extents
        windows = zip(shape[1:], self.pads(shape), kernel, self.strides, strict=True)
        sizes = [(size + sum(pad) - extent) // stride + 1 for size, pad, extent, stride in windows]
        if min(sizes) < 1:
            raise ValueError(f"its {kernel[0]}x{kernel[1]} kernel is larger than its {shape[1]}x{shape[2]} input")
        return shape[0], *sizes


class Conv(Sliding):
    type: Literal["conv"]
    channels: Width | None = None  # left out on the last layer, where the task decides
    weights: Initialisation | None = None
    dilation: Window | None = None

    @property
    def dilations(self) -> tuple[int, int]:
        return pair(self.dilation or 1)

    def output_shape(self, shape: Shape, outputs: int) -> Shape:
        return self.channels or outputs, *super().output_shape(shape, outputs)[1:]

    def tensors(self, shape: Shape, output: Shape) -> dict[str, Shape]:
        return {"weight": (output[0], shape[0], *pair(self.kernel))}


class Pool(Sliding):
    type: Literal["max-pool", "average-pool"]

    @property
    def strides(self) -> tuple[int, int]:
        return pair(self.stride or self.kernel)


class Residual(BaseLayer):
    """Adds a convolution, batch norm and activation of its input to that input."""

    type: Literal["residual"]
    kernel: Window
    dilation: Window | None = None

    def inner(self, shape: Shape) -> Conv:
        return Conv(type="conv", channels=shape[0], kernel=self.kernel, dilation=self.dilation)

    def output_shape(self, shape: Shape, outputs: int) -> Shape:
        return self.inner(shape).output_shape(shape, outputs)

    def tensors(self, shape: Shape, output: Shape) -> dict[str, Shape]:
        filters = self.inner(shape).tensors(shape, output)["weight"]
        return {"conv.weight": filters, "norm.weight": shape[:1], "norm.bias": shape[:1]}


class Dense(BaseLayer):
    type: Literal["dense"]
    units: Width | None = None  # left out on the last layer, where the task decides
    weights: Initialisation | None = None

    def output_shape(self, shape: Shape, outputs: int) -> Shape:
        return (self.units or outputs,)

    def tensors(self, shape: Shape, output: Shape) -> dict[str, Shape]:
        return {"weight": (output[0], math.prod(shape))}


class BatchNorm(BaseLayer):
    type: Literal["batch-norm"]

    def tensors(self, shape: Shape, output: Shape) -> dict[str, Shape]:
        return {"weight": shape[:1], "bias": shape[:1]}


class Activation(BaseLayer):
    type: Literal["activation"]
    function: ActivationName | None = None


class Dropout(BaseLayer):
    type: Literal["dropout"]
    share: Share | None = None


Layer = Annotated[Conv | Pool | Residual | Dense | BatchNorm | Activation | Dropout, Field(discriminator="type")]

LAYER_TYPES: dict[str, type[BaseLayer]] = {
    "conv": Conv,
    "max-pool": Pool,
    "average-pool": Pool,
    "residual": Residual,
    "dense": Dense,
    "batch-norm": BatchNorm,
    "activation": Activation,
    "dropout": Dropout,
}


def layer_names(types: list[str]) -> list[str]:
    """conv1, pool1, conv2 and so on: the names in messages, weight files and TensorBoard."""
    stems = [kind.rpartition("-")[2] for kind in types]
    return [f"{stem}{stems[: index + 1].count(stem)}" for index, stem in enumerate(stems)]
