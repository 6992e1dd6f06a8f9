"""What reports and TensorBoard say of a layer, whether a recipe declares it or a user's module runs it."""

import math
from dataclasses import dataclass
from typing import assert_never

from inkdigit.recipes import layers
from inkdigit.recipes.layers import Shape
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.recipes.recipe import Recipe

INPUT = ""  # among a layer's inputs, the images


@dataclass(frozen=True)
class LayerSummary:
    """`inputs` are the layers that feed it. `tensors` are its parameters' shapes, by their stored names."""

    name: str
    kind: str
    details: str
    inputs: tuple[str, ...]
    output: Shape
    tensors: dict[str, Shape]

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.tensors.values()))


def summarise(recipe: Recipe, plan: list[PlannedLayer]) -> list[LayerSummary]:
    return [
        LayerSummary(x.name, x.layer.type, _details(recipe, x.layer), (before,), x.output, x.tensors)
        for x, before in zip(plan, [INPUT, *(x.name for x in plan)], strict=False)
    ]


def shape_text(shape: Shape) -> str:
    return " x ".join(map(str, shape))


def _details(recipe: Recipe, layer: layers.Layer) -> str:
    match layer:
        case layers.Conv() | layers.Pool() | layers.Residual():
            keys = layer.model_dump(exclude_none=True, exclude={"type", "kernel", "channels", "weights"})
            words = [f"kernel {shape_text(layers.pair(layer.kernel))}", *(f"{key} {x}" for key, x in keys.items())]
            return ", ".join([*words, "batch norm", recipe.activation] if isinstance(layer, layers.Residual) else words)
        case layers.Activation():
            return layer.function or recipe.activation
        case layers.Dropout():
            return f"share {recipe.dropout if layer.share is None else layer.share:g}"
        case layers.Dense() | layers.BatchNorm():
            return ""
    assert_never(layer)
