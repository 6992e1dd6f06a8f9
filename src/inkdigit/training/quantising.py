"""The reader's networks in 8-bit integers, which ONNX Runtime runs two to three times as fast."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime import quantization

from inkdigit.pictures.ink import Floats
from inkdigit.training.graph import INPUT, weights_in
from inkdigit.training.weights import Weights

INTEGERS = "_quantized"  # how ONNX Runtime names them
KEPT = "kept."  # before the names of tensors that only further training needs


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: Iterable[Floats]) -> None:
        self._feeds = ({INPUT: each} for each in inputs)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantised(content: bytes, inputs: Iterable[Floats]) -> bytes:
    """`inputs` show what range each layer's values have. The last layer stays in floats, for finer probabilities."""
    original = onnx.load_from_string(content)
    with tempfile.TemporaryDirectory() as folder:
        folded, small = Path(folder, "folded.onnx"), Path(folder, "small.onnx")
        last = [node for node in original.graph.node if node.op_type == "Conv"][-1]
        last.name = "last"
        options = onnxruntime.SessionOptions()  # this level folds each batch norm into its convolution
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(original.SerializeToString(), options, ["CPUExecutionProvider"])
        folded_model = onnx.load(folded)
        quantization.quant_utils.add_pre_process_metadata(folded_model)
        # Weights of 7 bits, since processors without VNNI overflow with 8.
        quantization.quantize_static(
            folded_model, small, _Samples(inputs), per_channel=True, reduce_range=True, nodes_to_exclude=[last.name],
            activation_type=quantization.QuantType.QUInt8,
        )  # fmt: skip
        model, tensors = onnx.load(small), weights_in(small).arrays
    for tensor in original.graph.initializer:
        array = numpy_helper.to_array(tensor)
        if (integers := _integers_of(tensor.name, tensors)) is not None:  # one factor a filter restores it
            array = (array * integers).sum((1, 2, 3), keepdims=True)
            array /= np.square(integers).sum((1, 2, 3), keepdims=True).clip(1)
        model.graph.initializer.append(numpy_helper.from_array(array, KEPT + tensor.name))
    onnx.helper.set_model_props(model, {entry.key: entry.value for entry in original.metadata_props})
    result: bytes = model.SerializeToString()
    return result


def restored(path: Path) -> Weights:
    """The weights of a quantised model, to train further."""
    tensors = weights_in(path).arrays
    kept = {name.removeprefix(KEPT): array for name, array in tensors.items() if name.startswith(KEPT)}
    for name in kept:
        if (integers := _integers_of(name, tensors)) is not None:
            kept[name] = kept[name] * integers
    return Weights(str(path), kept)


def _integers_of(name: str, tensors: dict[str, Floats]) -> Floats | None:
    """Folding a batch norm into a filter puts words before its name."""
    found = (x for key, x in tensors.items() if f"_{key}".endswith(f"_{name}{INTEGERS}") and x.ndim > 1)
    return next((integers.astype(np.float32) for integers in found), None)
