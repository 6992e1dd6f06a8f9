"""Rewrite a network in the operators that the browser's runtime has, and is quick at.

Its convolution is far slower than its matrix product, and it has no 8-bit arithmetic. Floats hold the same
integers exactly, so a quantised network gives what it gives on ONNX Runtime.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Floats
from inkdigit.runtime import open_session
from inkdigit.web.recording import Recorded

AS_THEY_ARE = """Abs Add Clip Concat Conv Div Elu Erf Exp Flatten Gather Gelu Gemm HardSigmoid HardSwish Identity
LayerNormalization LeakyRelu Log LogSoftmax MatMul Max MaxPool Min Mish Mul Neg PRelu Pad Pow Reciprocal ReduceMax
ReduceMean ReduceSum Relu Reshape Selu Sigmoid Slice Softmax Softplus Sqrt Squeeze Sub Tanh Transpose Unsqueeze
Where""".split()  # noqa: SIM905
LARGEST_WEIGHT, FEW_WEIGHTS = 127, 100_000


@dataclass(frozen=True)
class Scaled:
    """A sum of integers, each times its scale. It stays apart until it is rounded, or the last bit could differ."""

    terms: tuple[tuple[Any, Floats], ...]

    def over(self, scale: Any) -> Any:
        return reduce(np.add, (integers * (own / scale) for integers, own in self.terms))


def lowered(path: Path, content: bytes, image: Recorded) -> Recorded:
    """The first output of the ONNX model, for its only input."""
    model = onnx.load_from_string(content)
    values: dict[str, Any] = {x.name: numpy_helper.to_array(x) for x in model.graph.initializer}
    values |= {"": None, model.graph.input[0].name: image}
    samples = _every_value(path, model, image.sample)
    for node in model.graph.node:
        inputs, sample = [values[name] for name in node.input], samples[node.output[0]]
        attributes = {x.name: helper.get_attribute_value(x) for x in node.attribute}
        if (rewrite := _REWRITES.get(node.op_type)) and (value := rewrite(*inputs, **attributes)) is not None:
            values[node.output[0]] = value
        elif node.op_type in ("Shape", "Size") or not any(isinstance(x, Recorded | Scaled) for x in inputs):
            values[node.output[0]] = sample
        elif node.op_type in AS_THEY_ARE and len(node.output) == 1:
            values[node.output[0]] = image.recording.apply(node.op_type, [*map(_floats, inputs)], sample, **attributes)
        else:
            raise InkdigitError(f"The network uses {node.op_type} in a way that a browser's runtime cannot run.")
    output: Recorded = _floats(values[model.graph.output[0].name])
    return output


def _every_value(path: Path, model: onnx.ModelProto, image: Floats) -> dict[str, NDArray[Any]]:
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    del probed.graph.output[:]
    probed.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in model.graph.node)
    results = open_session(path, probed.SerializeToString()).run(None, {model.graph.input[0].name: image})
    return {output.name: result for output, result in zip(probed.graph.output, results, strict=True)}


def _floats(value: Any) -> Any:
    return value.over(np.float32(1)) if isinstance(value, Scaled) else value


def _quantise(value: Any, scale: Floats, zero: NDArray[np.integer]) -> Recorded:
    """Without its zero point, which `_dequantise` would only take off again."""
    low, high = (limit - int(zero) for limit in (np.iinfo(zero.dtype).min, np.iinfo(zero.dtype).max))
    steps = value.over(scale) if isinstance(value, Scaled) else value * np.reciprocal(scale)
    result: Recorded = np.rint(np.minimum(np.maximum(steps, low), high))
    return result


def _dequantise(integers: Any, scale: Floats, *_: Any, **__: Any) -> Scaled:
    if isinstance(integers, Recorded):
        return Scaled(((integers, scale),))
    return Scaled(((integers, scale.reshape(-1, *[1] * (integers.ndim - 1))),))  # weights are symmetric, by filter


def _add(first: Any, second: Any) -> Scaled | None:
    return Scaled(first.terms + second.terms) if isinstance(first, Scaled) and isinstance(second, Scaled) else None


def _product(rows: Recorded, weights: Floats) -> Any:
    """Float weights `[outputs, inputs]` are stored as a byte each. If they are few, a second byte holds the rest."""
    terms = []
    for _ in range(2 if weights.size < FEW_WEIGHTS else 1):
        scales = np.maximum(abs(weights).max(1), np.finfo(np.float32).eps) / LARGEST_WEIGHT
        integers = np.rint(weights / scales[:, None]).astype(np.int8)
        terms.append((rows @ rows.recording.weight(integers).T) * scales)
        weights = weights - integers * scales[:, None]
    return reduce(np.add, terms)


def _gemm(rows: Any, weights: Any, bias: Any = None, **options: Any) -> Any:
    is_plain = options.get("alpha", 1) == options.get("beta", 1) == 1 and not options.get("transA")
    if not is_plain or isinstance(weights, Recorded):
        return None
    product = _product(rows, weights if options.get("transB") else weights.T)
    return product if bias is None else product + bias


def _conv(image: Any, weights: Any, bias: Any = None, **options: Any) -> Any:
    is_integer = isinstance(image, Scaled) and isinstance(weights, Scaled) and len(image.terms) == 1
    (pixels, step), (filters, scales) = (
        (image.terms[0], weights.terms[0]) if is_integer else ((_floats(image), None), (_floats(weights), None))
    )
    if options.get("group", 1) != 1 or isinstance(filters, Recorded) or not _is_plain_window(pixels, options):
        return None
    windows = _windows(pixels, **options | {"kernel_shape": filters.shape[2:]})
    rows, filters = windows.reshape(math.prod(windows.shape[:2]), -1), filters.transpose(0, 2, 3, 1)
    if is_integer:
        product = rows @ rows.recording.weight(filters.reshape(len(filters), -1)).T
        bias = None if bias is None else bias.terms[0][0].astype(np.float32)
    else:
        product, bias = _product(rows, filters.reshape(len(filters), -1)), _floats(bias)
    result = (product if bias is None else product + bias).T.reshape(1, -1, *windows.shape[:2])
    return Scaled(((result, step * scales.reshape(-1, 1, 1)),)) if is_integer else result  # type: ignore[union-attr]


def _average_pool(image: Any, **options: Any) -> Any:
    if not _is_plain_window(image := _floats(image), options):
        return None
    ones = np.ones((1, 1, *image.shape[2:]), np.float32)
    sums = _windows(image, **options).sum(2).transpose(2, 0, 1)[None]
    counts = _windows(ones, **options).sum((2, 3))
    return sums * (1 / (math.prod(options["kernel_shape"]) if options.get("count_include_pad") else counts))


def _is_plain_window(image: Any, options: dict[str, Any]) -> bool:
    is_one_picture = len(image.shape) == 4 and image.shape[0] == 1
    return is_one_picture and options.get("auto_pad", b"NOTSET") == b"NOTSET" and not options.get("ceil_mode")


def _windows(
    image: Any, kernel_shape: Any, strides: Any = (1, 1), dilations: Any = (1, 1), pads: Any = (0,) * 4, **_: Any
) -> Any:
    """`[rows, columns, pixels in a window, channels]`."""
    padded = np.pad(image[0].transpose(1, 2, 0), (pads[::2], pads[1::2], (0, 0)))
    height, width, channels = padded.shape
    (tops, downs), (lefts, acrosses) = (
        (np.arange(0, side - (size - 1) * dilation, stride), np.arange(size) * dilation)
        for side, size, stride, dilation in zip((height, width), kernel_shape, strides, dilations, strict=True)
    )
    # The graph adds the three up, since all the places would take more room than the weights.
    tops, lefts, within = (
        x.astype(np.int32) for x in (tops * width, lefts, (downs[:, None] * width + acrosses).ravel())
    )
    rows: Any = image.recording.apply("Identity", [tops], tops) if isinstance(image, Recorded) else tops
    return _in_memory(padded).reshape(-1, channels)[_in_memory(rows[:, None, None] + lefts[:, None] + within)]


def _in_memory(value: Any) -> Any:
    """The runtime stores what it gathers. Any other value it would work out anew for each use."""
    return value[np.arange(value.shape[0], dtype=np.int32)]


def _batch_norm(image: Any, scale: Floats, bias: Floats, mean: Floats, variance: Floats, **options: Any) -> Any:
    image, factor = _floats(image), scale / np.sqrt(variance + options.get("epsilon", 1e-5))
    shape = (-1, *[1] * (len(image.shape) - 2))
    return image * factor.reshape(shape) + (bias - mean * factor).reshape(shape)


_REWRITES: dict[str, Callable[..., Any]] = {
    "Add": _add,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Conv": _conv,
    "DequantizeLinear": _dequantise,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda image: _average_pool(image, kernel_shape=_floats(image).shape[2:]),
    "Mean": lambda *each: reduce(np.add, each) * (1 / len(each)),
    "QuantizeLinear": _quantise,
}
