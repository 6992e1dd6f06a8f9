"""A recipe's layers laid out for its task and input size: names, shapes and parameter counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from inkdigit.datasets import mnist
from inkdigit.errors import InkdigitError
from inkdigit.reading import contract
from inkdigit.recipes.layers import BatchNorm, Conv, Dense, Layer, Pool, Shape, layer_names
from inkdigit.recipes.recipe import Recipe

if TYPE_CHECKING:
    from inkdigit.recipes.summary import LayerSummary

MAX_PARAMETERS = 200_000_000
MAX_BATCH_VALUES = 2_000_000_000  # the layers' outputs for one batch, which training keeps in memory
SIDE = 128  # the reader's networks take any width; shapes are shown for this one
READER_SHAPES = {
    "read": (
        (contract.CROP_CHANNELS, contract.CROP_HEIGHT, SIDE),
        (contract.FRAMES_PER_STRIDE * contract.FRAME_VALUES, 1, SIDE // contract.CROP_STRIDE),
    ),
    "find": (
        (contract.DETECTOR_CHANNELS, SIDE, SIDE),
        (4 * contract.CELL_VALUES, SIDE // contract.DETECTOR_STRIDE, SIDE // contract.DETECTOR_STRIDE),
    ),
}
# Runs of release 0.3.0 still open. Their 17 classes tell them apart.
FORMAT_1_CLASSES = 17
FORMAT_1_SHAPES = {"read": ((1, 32, SIDE), (36, 1, SIDE // 4)), "find": ((1, SIDE, SIDE), (44, SIDE // 8, SIDE // 8))}


@dataclass(frozen=True)
class PlannedLayer:
    name: str
    layer: Layer
    input: Shape
    output: Shape
    has_bias: bool

    @property
    def tensors(self) -> dict[str, Shape]:
        """The shapes of its parameters, by their stored names."""
        shapes = self.layer.tensors(self.input, self.output) | ({"bias": self.output[:1]} if self.has_bias else {})
        return {f"{self.name}.{key}": shape for key, shape in shapes.items()}

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.tensors.values()))


def plan_layers(recipe: Recipe, shape: Shape, outputs: int) -> list[PlannedLayer]:
    """Follow `shape` through the layers to a last one with `outputs` values. An impossible layer is named."""
    check_has_layers(recipe)
    plan = []
    names = layer_names([layer.type for layer in recipe.layers])
    for index, (name, layer) in enumerate(zip(names, recipe.layers, strict=True)):
        later = recipe.layers[index + 1 :]
        try:
            output = layer.output_shape(shape, outputs)
            _check_place(recipe, layer, output, None if later else outputs)
        except ValueError as error:
            raise InkdigitError(f"Layer {name} is impossible: {error}.") from None
        # Batch norm subtracts the mean, so a bias just before it would do nothing.
        is_normalised = isinstance(next((x for x in later if not isinstance(x, Pool)), None), BatchNorm)
        plan.append(PlannedLayer(name, layer, shape, output, isinstance(layer, Conv | Dense) and not is_normalised))
        shape = output
    _check_size(plan, recipe.batch)
    return plan


def check_has_layers(recipe: Recipe) -> None:
    if not recipe.layers:
        raise InkdigitError("The recipe has no layers. Add some, or name your own network: --network FILE.py:Name.")


def multiply_adds_per_image(plan: Sequence["PlannedLayer | LayerSummary"]) -> int:
    """An estimate of the work of one forward pass. Writing a value counts as twenty multiply-adds."""
    return sum(layer.parameters * math.prod(layer.output[1:]) + 20 * math.prod(layer.output) for layer in plan)


def values_in_batch(plan: list[PlannedLayer], batch: int) -> int:
    return batch * sum(math.prod(layer.output) for layer in plan)


def _check_place(recipe: Recipe, layer: Layer, output: Shape, final_outputs: int | None) -> None:
    if isinstance(layer, BatchNorm) and recipe.batch * math.prod(output[1:]) == 1:
        raise ValueError("batch norm needs a batch of at least 2 here")
    if final_outputs is None:
        if isinstance(layer, Conv) and not layer.channels:
            raise ValueError("it needs channels")
        if isinstance(layer, Dense) and not layer.units:
            raise ValueError("it needs units")
        return
    kind = "dense" if recipe.task == "classify" else "conv"
    if layer.type != kind or output[0] != final_outputs:
        raise ValueError(f'the last layer must be type = "{kind}" with {final_outputs} outputs')


def _check_size(plan: list[PlannedLayer], batch: int) -> None:
    if (parameters := sum(layer.parameters for layer in plan)) > MAX_PARAMETERS:
        largest = max(plan, key=lambda layer: layer.parameters).name
        raise InkdigitError(f"{parameters:,} parameters, most in {largest}, are over the limit of {MAX_PARAMETERS:,}.")
    if (values := values_in_batch(plan, batch)) > MAX_BATCH_VALUES:
        raise InkdigitError(f"A batch of {batch:,} makes {values:,} values, over the limit of {MAX_BATCH_VALUES:,}.")


def plan_for_task(
    recipe: Recipe, image_size: tuple[int, int] | None = None, classes: int = len(mnist.CLASSES)
) -> list[PlannedLayer]:
    """The recipe's layers, laid out for its task. The image size and classes apply to classifiers."""
    if recipe.task == "classify":
        return plan_layers(recipe, (1, *(image_size or recipe.image_size or mnist.IMAGE_SIZE)), classes)
    given, wanted = (FORMAT_1_SHAPES if classes == FORMAT_1_CLASSES else READER_SHAPES)[recipe.task]
    plan = plan_layers(recipe, given, wanted[0])
    if (last := plan[-1]).output != wanted:
        raise InkdigitError(f"Layer {last.name} gives {last.output}, but the {recipe.task} task needs {wanted}.")
    return plan
