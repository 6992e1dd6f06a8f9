"""A trained network as an ONNX graph. Written from its plan, which takes milliseconds and no PyTorch."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, assert_never

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from numpy.typing import NDArray
from onnx import compose, helper, numpy_helper

from inkdigit.errors import InkdigitError
from inkdigit.recipes import layers
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.recipes.recipe import Recipe
from inkdigit.training.weights import Weights

OPSET, OPSET_WITH_GELU = 18, 20
INPUT = "input"
ACTIVATIONS: dict[layers.ActivationName, str] = {
    "relu": "Relu",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "leaky-relu": "LeakyRelu",
    "elu": "Elu",
    "gelu": "Gelu",
}
Dimensions = Sequence[int | str]  # a name stands for any size


class Output(NamedTuple):
    value: str
    name: str
    dimensions: Dimensions  # for one image


class Graph:
    """Each method adds to the graph, and returns the name of the value that it computes."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._opset = OPSET

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator.lower()}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, name: str, value: NDArray[Any] | float) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name

    def network(self, recipe: Recipe, plan: list[PlannedLayer], weights: Weights, prefix: str = "") -> str:
        """The logits. Weights keep their names, after the `prefix`, so that they can be trained further."""
        signal = INPUT
        for planned in plan:
            signal = _Layer(self, recipe, planned, weights, prefix).applied_to(signal)
        return signal

    def include(self, path: Path, prefix: str = "") -> str:
        """The logits of a user's own network, from its stored model."""
        stored = compose.add_prefix_graph(_load(path).graph, prefix or "own.")
        if len(stored.input) != 1 or len(stored.output) != 1:
            raise InkdigitError(f"{path} is missing or damaged.")
        self._nodes += [helper.make_node("Identity", [INPUT], [stored.input[0].name]), *stored.node]
        self._constants += stored.initializer
        self._opset = OPSET_WITH_GELU
        return str(stored.output[0].name)

    def to_bytes(self, image: Dimensions, output: Output, metadata: Mapping[str, str] | None = None) -> bytes:
        """A model that takes any number of images."""
        takes = helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, ("batch", *image))
        gives = helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, ("batch", *output.dimensions))
        nodes = [*self._nodes, helper.make_node("Identity", [output.value], [output.name])]
        opset = OPSET_WITH_GELU if any(node.op_type == "Gelu" for node in nodes) else self._opset
        graph = helper.make_graph(nodes, "inkdigit", [takes], [gives], self._constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])
        helper.set_model_props(model, dict(metadata or {}))
        content: bytes = model.SerializeToString()
        return content


class _Layer:
    def __init__(self, graph: Graph, recipe: Recipe, planned: PlannedLayer, weights: Weights, prefix: str) -> None:
        self._graph, self._recipe, self._planned, self._weights, self._prefix = graph, recipe, planned, weights, prefix

    def applied_to(self, signal: str) -> str:
        apply, shape = self._graph.apply, self._planned.input
        match layer := self._planned.layer:
            case layers.Conv():
                return self._convolved(signal, layer)
            case layers.Dense():
                if len(shape) > 1:
                    signal = apply("Flatten", signal)
                return apply("Gemm", signal, *self._weight_and_bias("", math.prod(shape)), transB=1)
            case layers.Residual():
                change = self._normalised(self._convolved(signal, layer.inner(shape), "conv."), "norm.")
                return apply("Add", signal, apply(ACTIVATIONS[self._recipe.activation], change))
            case layers.Pool():
                return apply("MaxPool" if layer.type == "max-pool" else "AveragePool", signal, **self._window(layer))
            case layers.BatchNorm():
                return self._normalised(signal)
            case layers.Activation():
                return apply(ACTIVATIONS[layer.function or self._recipe.activation], signal)
            case layers.Dropout():
                return signal
        assert_never(layer)

    def _convolved(self, signal: str, layer: layers.Conv, part: str = "") -> str:
        filters = self._weight_and_bias(part, self._planned.input[0], *layers.pair(layer.kernel))
        return self._graph.apply("Conv", signal, *filters, dilations=layer.dilations, **self._window(layer))

    def _normalised(self, signal: str, part: str = "") -> str:
        keys = ("weight", "bias", "running_mean", "running_var")
        return self._graph.apply("BatchNormalization", signal, *(self._stored(part + key) for key in keys))

    def _window(self, layer: layers.Sliding) -> dict[str, Sequence[int]]:
        (top, bottom), (left, right) = layer.pads(self._planned.input)
        return {"kernel_shape": layers.pair(layer.kernel), "strides": layer.strides, "pads": (top, left, bottom, right)}

    def _weight_and_bias(self, part: str, *inputs: int) -> list[str]:
        return [self._stored(f"{part}weight", *inputs), *([self._stored("bias")] if self._planned.has_bias else [])]

    def _stored(self, key: str, *inputs: int) -> str:
        name = f"{self._planned.name}.{key}"
        return self._graph.constant(self._prefix + name, self._weights.take(name, (self._planned.output[0], *inputs)))


def weights_in(path: Path) -> Weights:
    """Those of an ONNX file."""
    return Weights(str(path), {tensor.name: numpy_helper.to_array(tensor) for tensor in _load(path).graph.initializer})


def _load(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load(path, load_external_data=False)
    except (OSError, DecodeError):
        raise InkdigitError(f"{path} is missing or damaged.") from None
