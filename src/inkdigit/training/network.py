"""Build the PyTorch network that a recipe's plan describes."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from inkdigit.errors import InkdigitError
from inkdigit.recipes import layers
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.recipes.recipe import Recipe, norm_momentum
from inkdigit.training import fourier, im2col
from inkdigit.training.fourier import Axis
from inkdigit.training.weights import Weights

ACTIVATIONS: dict[layers.ActivationName, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "leaky-relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
}
INITIALISERS: dict[layers.Initialisation, Callable[[Tensor], Tensor]] = {
    "he": partial(nn.init.kaiming_uniform_, nonlinearity="relu"),
    "glorot": nn.init.xavier_uniform_,
    "truncated": partial(nn.init.trunc_normal_, std=0.1, a=-0.2, b=0.2),
    "normal": nn.init.normal_,
    "small": partial(nn.init.kaiming_uniform_, a=math.sqrt(5)),
    "zeros": nn.init.zeros_,
}


class Conv(nn.Conv2d):
    """A convolution that can pad one side more than the other, and trains by the quickest of three methods."""

    def __init__(self, layer: layers.Conv, shape: layers.Shape, channels: int, bias: bool) -> None:
        (top, bottom), (left, right) = layer.pads(shape)
        super().__init__(
            shape[0], channels, layers.pair(layer.kernel), layer.strides, (top, left), layer.dilations, bias=bias
        )
        self.pads = (top, bottom), (left, right)
        self.extra = (0, right - left, 0, bottom - top)

    def forward(self, input: Tensor) -> Tensor:
        if self.training and input.is_cpu and (output := self._by_matrices(input)) is not None:
            return output if self.bias is None else output + self.bias[:, None, None]
        return super().forward(nn.functional.pad(input, self.extra) if any(self.extra) else input)

    def _by_matrices(self, images: Tensor) -> Tensor | None:
        if self.dilation != (1, 1):
            return None
        count, _, height, width = images.shape
        axes = Axis(height, self.kernel_size[0], *self.pads[0]), Axis(width, self.kernel_size[1], *self.pads[1])
        is_plain = self.stride == (1, 1) and not torch.is_autocast_enabled("cpu")  # the transform needs float32
        if is_plain and fourier.is_cheaper(axes, count, self.in_channels, self.out_channels):
            return fourier.convolve(images, self.weight, axes)
        outputs = math.prod(math.ceil(axis.outputs / step) for axis, step in zip(axes, self.stride, strict=True))
        if self.pads == ((0, 0), (0, 0)) and outputs <= im2col.MOST_OUTPUTS:
            return im2col.convolve(images, self.weight, self.stride)
        return None


class Pool(nn.Module):
    """Max or average pooling in which padding is never the maximum and never counts towards the average."""

    def __init__(self, layer: layers.Pool, shape: layers.Shape) -> None:
        super().__init__()
        (top, bottom), (left, right) = layer.pads(shape)
        self.pads, self.window = (left, right, top, bottom), (layers.pair(layer.kernel), layer.strides)
        self.is_max = layer.type == "max-pool"

    def forward(self, x: Tensor) -> Tensor:
        pool = nn.functional.max_pool2d if self.is_max else nn.functional.avg_pool2d
        pooled: Tensor
        if not any(self.pads):
            pooled = pool(x, *self.window)
        elif self.is_max:
            pooled = pool(nn.functional.pad(x, self.pads, value=-math.inf), *self.window)
        else:
            inside = pool(nn.functional.pad(torch.ones_like(x[:1, :1]), self.pads), *self.window)
            pooled = pool(nn.functional.pad(x, self.pads), *self.window) / inside
        return pooled


class Dense(nn.Linear):
    is_channels_last = False  # see weights.to_channels_first

    def forward(self, input: Tensor) -> Tensor:
        is_turned = self.is_channels_last and input.ndim == 4
        return super().forward((input.permute(0, 2, 3, 1) if is_turned else input).flatten(1))


class Residual(nn.Module):
    def __init__(self, conv: Conv, activation: nn.Module) -> None:
        super().__init__()
        self.conv = conv
        self.norm = nn.BatchNorm2d(conv.out_channels)
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.activation(self.norm(self.conv(x)))
        return x + change


def build_network(recipe: Recipe, plan: list[PlannedLayer]) -> nn.Sequential:
    """A freshly initialised network from float images `[N, 1, H, W]` to logits."""
    modules = [(planned.name, _build_layer(recipe, planned)) for planned in plan]
    for index in range(len(modules) - 1):
        first, second = modules[index][1], modules[index + 1][1]
        # A rising function keeps the maximum in place, so pooling first gives the same result for less work.
        is_rising = isinstance(first, nn.ReLU | nn.Sigmoid | nn.Tanh | nn.LeakyReLU | nn.ELU)
        if is_rising and isinstance(second, Pool) and second.is_max:
            modules[index], modules[index + 1] = modules[index + 1], modules[index]
    network = nn.Sequential(OrderedDict(modules))
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def network_to_train(recipe: Recipe, plan: list[PlannedLayer]) -> nn.Sequential:
    """As `build_network`, but its dense layers take their inputs channels-last."""
    network = build_network(recipe, plan)
    for module in network:
        if isinstance(module, Dense):
            module.is_channels_last = True
    return network


def network_with(weights: Weights, recipe: Recipe, plan: list[PlannedLayer]) -> nn.Sequential:
    with torch.random.fork_rng([]):  # the starting weights are thrown away, and must not use up the caller's seed
        network = build_network(recipe, plan)
    weights.copy_into({name: tensor for name, tensor in network.state_dict().items() if tensor.is_floating_point()})
    return network


def load_into(module: nn.Module, weights: Weights) -> nn.Module:
    """For a module that a user wrote, which must have exactly these weights."""
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.arrays.items()})
    except RuntimeError as error:
        reason = str(error).splitlines()[:2][-1].strip()
        raise InkdigitError(f"{weights.source} does not fit {type(module).__name__}: {reason}") from None
    return module


def set_norm_momentum(network: nn.Module, steps: int) -> None:
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.momentum = norm_momentum(steps)


def _build_layer(recipe: Recipe, planned: PlannedLayer) -> nn.Module:
    shape, channels = planned.input, planned.output[0]
    match layer := planned.layer:
        case layers.Conv():
            return _initialised(Conv(layer, shape, channels, planned.has_bias), recipe, layer.weights)
        case layers.Dense():
            return _initialised(Dense(math.prod(shape), channels, planned.has_bias), recipe, layer.weights)
        case layers.Residual():
            conv = Conv(layer.inner(shape), shape, channels, bias=False)
            _initialised(conv, recipe)
            return Residual(conv, ACTIVATIONS[recipe.activation]())
        case layers.Pool():
            return Pool(layer, shape)
        case layers.BatchNorm():
            return (nn.BatchNorm1d if len(shape) == 1 else nn.BatchNorm2d)(channels)
        case layers.Activation():
            return ACTIVATIONS[layer.function or recipe.activation]()
        case layers.Dropout():
            return nn.Dropout(recipe.dropout if layer.share is None else layer.share)


def _initialised(module: Conv | Dense, recipe: Recipe, weights: layers.Initialisation | None = None) -> nn.Module:
    INITIALISERS[weights or recipe.weights](module.weight)
    if module.bias is not None:
        nn.init.constant_(module.bias, recipe.bias)
    return module
