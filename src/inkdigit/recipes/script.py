"""A recipe as a PyTorch script that stands alone."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import assert_never

import jinja2

from inkdigit.datasets import mnist
from inkdigit.errors import InkdigitError
from inkdigit.formatting import printable
from inkdigit.recipes import layers
from inkdigit.recipes.library import RecipeSource, load_recipe
from inkdigit.recipes.plan import PlannedLayer, plan_for_task
from inkdigit.recipes.recipe import Recipe, norm_momentum
from inkdigit.recipes.study import study_names
from inkdigit.recipes.summary import shape_text

FUNCTIONS = {"sigmoid": "torch.sigmoid", "tanh": "torch.tanh", "leaky-relu": "F.leaky_relu"}  # the rest are F.NAME
INITIALISERS: dict[layers.Initialisation, str] = {
    "he": 'nn.init.kaiming_uniform_({}, nonlinearity="relu")',
    "glorot": "nn.init.xavier_uniform_({})",
    "truncated": "nn.init.trunc_normal_({}, std=0.1, a=-0.2, b=0.2)",
    "normal": "nn.init.normal_({})",
    "small": "",  # PyTorch's default
    "zeros": "nn.init.zeros_({})",
}
OPTIMISERS = {"sgd": "SGD", "momentum": "SGD", "adam": "Adam", "adamw": "AdamW", "rmsprop": "RMSprop"}


def recipe_script(source: RecipeSource, settings: Mapping[str, object] | None = None) -> str:
    """Return a Python script that trains the recipe's network on MNIST, and needs only PyTorch."""
    if source in study_names():
        raise InkdigitError(f"{source} is a study. A script trains one recipe.")
    recipe = load_recipe(source, settings)
    if recipe.task != "classify":
        raise InkdigitError(f"{source} is part of the reader. Only a classifier can be printed as a script.")
    if not recipe.layers:
        raise InkdigitError(f"{source} has no layers to print. Print a named recipe, and put your own class in it.")
    if recipe.image_size not in (None, mnist.IMAGE_SIZE):
        raise InkdigitError("The script takes MNIST's images as they are. Add --set size=28.")
    if recipe.freeze:
        raise InkdigitError("The script trains a new network, so no layer can be frozen. Add --set freeze=none.")
    if (images := recipe.images or mnist.TRAIN_IMAGES) > mnist.TRAIN_IMAGES:
        raise InkdigitError(f"images is {images:,}, but there are {mnist.TRAIN_IMAGES:,} to train on.")
    steps = recipe.total_steps(images)
    is_by_epochs = bool(recipe.epochs and recipe.epochs % 1 == 0 and recipe.revisit == 1 and recipe.batch <= images)
    text = Path(__file__).with_name("script.py.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    return environment.from_string(text).render(
        name=printable(Path(source).stem).replace("\\", "/").replace('"', "'"),
        recipe=recipe,
        network=_Network(recipe, plan_for_task(recipe), steps),
        steps=steps,
        is_by_epochs=is_by_epochs,
        validate_every=100 if steps >= 500 else math.ceil(steps / 5),
        stage=math.ceil(recipe.stage_steps(steps)),
        optimiser=_optimiser(recipe),
    )


def _optimiser(recipe: Recipe) -> str:
    arguments = ["model.parameters()", "lr=LEARNING_RATE"]
    if recipe.optimiser == "momentum":
        arguments.append(f"momentum={recipe.momentum}")
    if recipe.optimiser in ("adam", "adamw") and recipe.momentum != 0.9:
        arguments.append(f"betas=({recipe.momentum}, 0.999)")
    if recipe.optimiser == "adamw":
        arguments.append(f"weight_decay={recipe.weight_decay}")
    return f"torch.optim.{OPTIMISERS.get(recipe.optimiser, recipe.optimiser.title())}({', '.join(arguments)})"


class _Network:
    """The lines of the script's module. Its layers have a run's names, so a run's weights load into it."""

    def __init__(self, recipe: Recipe, plan: list[PlannedLayer], steps: int) -> None:
        self._recipe, self._momentum = recipe, round(norm_momentum(steps), 3)
        self.attributes: dict[str, str] = {}
        self.forward: list[str] = []
        self.starts: dict[tuple[str, ...], list[str]] = defaultdict(list)  # ways to start, with their layers
        self.weighted: list[str] = []
        signal = "x"
        for planned, following in zip(plan, [*plan[1:], None], strict=True):
            signal = self._applied(planned, signal)
            if following and (len(signal) > 60 or self._begins_a_line(following)):
                self.forward.append(f"x = {signal}  # {shape_text(planned.output)}")
                signal = "x"
        self.forward.append(f"return {signal}  # logits: the loss applies the softmax")

    @property
    def has_norm(self) -> bool:
        return any("BatchNorm" in code for code in self.attributes.values())

    def _begins_a_line(self, planned: PlannedLayer) -> bool:
        """Each block has a line, and so does a layer that takes its input twice."""
        layer = planned.layer
        is_padded_pool = isinstance(layer, layers.Pool) and any(map(any, layer.pads(planned.input)))
        return is_padded_pool or isinstance(layer, layers.Conv | layers.Dense | layers.Residual)

    def _applied(self, planned: PlannedLayer, signal: str) -> str:
        name, shape, channels = planned.name, planned.input, planned.output[0]
        match layer := planned.layer:
            case layers.Conv():
                code, signal = _convolution(layer, shape, channels, planned.has_bias, signal)
                self._start(name, layer.weights, planned.has_bias)
            case layers.Dense():
                code = f"nn.Linear({' * '.join(str(x) for x in shape if x > 1) or 1}, {channels}"
                code += ")" if planned.has_bias else ", bias=False)"
                signal += ".flatten(1)" if len(shape) > 1 else ""
                self._start(name, layer.weights, planned.has_bias)
            case layers.Residual():
                conv, signal = _convolution(layer.inner(shape), shape, channels, False, signal)
                self.attributes[name] = f'nn.ModuleDict({{"conv": {conv}, "norm": {self._norm(shape)}}})'
                self._start(f"{name}.conv", None, False)
                return f"x + {self._function(None)}(self.{name}.norm(self.{name}.conv({signal})))"
            case layers.Pool():
                return _pooled(layer, shape, signal)
            case layers.BatchNorm():
                code = self._norm(shape)
            case layers.Activation():
                return f"{self._function(layer.function)}({signal})"
            case layers.Dropout():
                code = f"nn.Dropout({self._recipe.dropout if layer.share is None else layer.share})"
            case _:
                assert_never(layer)
        self.attributes[name] = code
        return f"self.{name}({signal})"

    def _function(self, own: str | None) -> str:
        name = own or self._recipe.activation
        return FUNCTIONS.get(name, f"F.{name}")

    def _norm(self, shape: layers.Shape) -> str:
        return f"nn.BatchNorm{1 if len(shape) == 1 else 2}d({shape[0]}, momentum={self._momentum})"

    def _start(self, name: str, own: layers.Initialisation | None, has_bias: bool) -> None:
        bias = f"nn.init.constant_({{}}.bias, {self._recipe.bias})" if self._recipe.bias else "nn.init.zeros_({}.bias)"
        lines = INITIALISERS[own or self._recipe.weights].format("{}.weight"), bias if has_bias else ""
        self.starts[tuple(filter(None, lines))].append(f"self.{name}")
        self.weighted.append(name)


def _convolution(layer: layers.Conv, shape: layers.Shape, channels: int, bias: bool, signal: str) -> tuple[str, str]:
    """The module, and its input. PyTorch pads opposite sides alike, so uneven padding goes before it."""
    (top, bottom), (left, right) = layer.pads(shape)
    options = {"kernel_size": layer.kernel} | layer.model_dump(
        exclude_none=True, exclude={"type", "kernel", "channels", "padding", "weights"}
    )
    if (top, left) != (bottom, right):
        signal = f"F.pad({signal}, {left, right, top, bottom})"
    elif top or left:
        options["padding"] = [top, left]
    words = [f"{key}={_window(value)}" for key, value in options.items()] + ([] if bias else ["bias=False"])
    return f"nn.Conv2d({shape[0]}, {channels}, {', '.join(words)})", signal


def _pooled(layer: layers.Pool, shape: layers.Shape, signal: str) -> str:
    (top, bottom), (left, right) = layer.pads(shape)
    pads, window = (left, right, top, bottom), _window(layer.kernel)
    window += f", stride={_window(layer.stride)}" if layer.stride else ""
    if layer.type == "max-pool":
        return f"F.max_pool2d({f'F.pad({signal}, {pads}, value=-torch.inf)' if any(pads) else signal}, {window})"
    if not any(pads):
        return f"F.avg_pool2d({signal}, {window})"
    return " / ".join(f"F.avg_pool2d(F.pad({each}, {pads}), {window})" for each in ("x", "torch.ones_like(x)"))


def _window(window: int | list[int]) -> str:
    height, width = layers.pair(window)
    return str(height if height == width else (height, width))
