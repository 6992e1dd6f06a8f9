"""What a network's layers hold and receive. It comes from the ONNX model, so it needs no code of the user's."""

from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from inkdigit.runtime import open_session
from inkdigit.training.graph import INPUT
from inkdigit.training.run_classifier import RunClassifier

RESHAPING = ("Flatten", "Reshape", "Identity")


@dataclass(frozen=True)
class Inside:
    """A convolution or dense layer. `received` is channels of pixels, or a row of values."""

    name: str
    weights: NDArray[np.float32]
    received: NDArray[np.float32]


def look_inside(classifier: RunClassifier, image: NDArray[np.uint8]) -> list[Inside]:
    model = onnx.load_from_string(classifier.model)
    graph = model.graph
    constants, makers = {x.name for x in graph.initializer}, {x: node for node in graph.node for x in node.output}
    wanted: dict[str, tuple[str, str, str]] = {}
    for node in graph.node:
        is_dense = node.op_type == "Gemm" and any(x.name == "transB" and x.i for x in node.attribute)
        if (is_dense or node.op_type == "Conv") and node.input[1] in constants:
            unflattened = node.input[0]
            while is_dense and unflattened in makers and makers[unflattened].op_type in RESHAPING:
                unflattened = makers[unflattened].input[0]
            wanted.setdefault(node.input[1], (node.input[1], node.input[0], unflattened))
    for index, value in enumerate(value for values in wanted.values() for value in values):
        graph.node.append(helper.make_node("Identity", [value], [f"inside {index}"]))
        graph.output.append(helper.make_empty_tensor_value_info(f"inside {index}"))
    session = open_session(classifier.run.path, model.SerializeToString())
    arrays = [np.nan_to_num(x) for x in session.run(None, {INPUT: image[None, None] / np.float32(255)})[1:]]
    return [
        Inside(_layer_name(name), weights, earlier[0] if earlier.ndim == 4 else direct[0].ravel())
        for name, weights, direct, earlier in zip(wanted, arrays[::3], arrays[1::3], arrays[2::3], strict=True)
        if len(direct) <= 2  # a stored network may add one image; more rows are no images but, say, tokens
    ]


def _layer_name(weights: str) -> str:
    return weights.removeprefix("own.").removeprefix("network.").removesuffix(".weight")
