"""Record NumPy code as an ONNX graph, so that logic which Python runs is not written again for the browser."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

OPSET = 20
OPERATORS: dict[np.ufunc, str] = {
    np.absolute: "Abs",
    np.add: "Add",
    np.equal: "Equal",
    np.less: "Less",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.multiply: "Mul",
    np.reciprocal: "Reciprocal",
    np.rint: "Round",
    np.sqrt: "Sqrt",
    np.subtract: "Sub",
}


class Recording:
    """All shapes are fixed. The browser's runtime has no bytes, so `weights` stay outside and come in as inputs."""

    def __init__(self) -> None:
        self.weights: dict[str, NDArray[np.int8]] = {}
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[tuple[str, tuple[int, ...], bytes], onnx.TensorProto] = {}

    def input(self, name: str, sample: NDArray[Any]) -> "Recorded":
        self._inputs.append(_described(name, sample))
        return Recorded(self, name, sample)

    def weight(self, integers: NDArray[np.int8]) -> "Recorded":
        self.weights[name := f"w{len(self.weights)}"] = integers
        return self.input(name, integers.astype(np.float32))

    def apply(self, operator: str, inputs: Sequence[Any], sample: Any, **attributes: Any) -> "Recorded":
        """`sample` is what the operator gives for the samples of its inputs."""
        name = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, [*map(self._name_of, inputs)], [name], **attributes))
        return Recorded(self, name, np.asarray(sample))

    def to_bytes(self, outputs: Mapping[str, "Recorded"], metadata: Mapping[str, str]) -> bytes:
        nodes = [*self._nodes, *(helper.make_node("Identity", [x.name], [name]) for name, x in outputs.items())]
        gives = [_described(name, x.sample) for name, x in outputs.items()]
        graph = helper.make_graph(nodes, "inkdigit", self._inputs, gives, list(self._constants.values()))
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        helper.set_model_props(model, dict(metadata))
        content: bytes = model.SerializeToString()
        return content

    def _name_of(self, value: Any) -> str:
        if value is None or isinstance(value, Recorded):
            return "" if value is None else value.name
        array = np.asarray(value, np.int64 if isinstance(value, int | list | tuple) else None)
        tensor = numpy_helper.from_array(array, f"c{len(self._constants)}")
        return str(self._constants.setdefault((array.dtype.str, array.shape, array.tobytes()), tensor).name)


class Recorded(NDArrayOperatorsMixin):
    """Stands in for an array. NumPy works each step out on a `sample`, which settles its shape and type."""

    def __init__(self, recording: Recording, name: str, sample: NDArray[Any]) -> None:
        self.recording, self.name, self.sample, self.shape = recording, name, sample, sample.shape

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> "Recorded":
        samples = [*map(_sample_of, inputs)]
        typed = [x if isinstance(x, Recorded) else np.asarray(x, np.result_type(*samples)) for x in inputs]
        with np.errstate(all="ignore"):
            return self.recording.apply(OPERATORS[ufunc], typed, ufunc(*samples))

    def __array_function__(self, function: Callable[..., Any], _: Any, arguments: Any, options: Any) -> "Recorded":
        if function is np.pad:
            sample = np.pad(self.sample, arguments[1])
            return self.recording.apply("Pad", [self, np.transpose(arguments[1]).ravel().tolist()], sample)
        if function is np.concatenate and len(arguments) == 1 and not options:
            return self.recording.apply("Concat", arguments[0], np.concatenate([*map(_sample_of, *arguments)]), axis=0)
        raise NotImplementedError(f"{function.__name__} cannot be recorded")

    def __getitem__(self, key: Any) -> "Recorded":
        if isinstance(key, Recorded | np.ndarray):
            return self.recording.apply("Gather", [self, key], self.sample[_sample_of(key)])
        parts = [part for part in (key if isinstance(key, tuple) else [key]) if part is not None]
        spans = [slice(part, part + 1) if isinstance(part, int) else part for part in parts]
        whole, kept = self, self.sample[tuple(spans)]
        if kept.shape != self.shape:
            starts, stops, steps = np.transpose(
                [x.indices(n) for x, n in zip(spans, self.shape, strict=False)]
            ).tolist()
            whole = self.recording.apply("Slice", [self, starts, stops, [*range(len(spans))], steps], kept)
        return whole.reshape(*self.sample[key].shape)

    def reshape(self, *shape: int) -> "Recorded":
        sample = self.sample.reshape(shape)
        return self if sample.shape == self.shape else self.recording.apply("Reshape", [self, sample.shape], sample)

    def transpose(self, *axes: int) -> "Recorded":
        return self.recording.apply("Transpose", [self], self.sample.transpose(axes), perm=axes)

    @property
    def T(self) -> "Recorded":
        return self.transpose(1, 0)

    def astype(self, dtype: DTypeLike) -> "Recorded":
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.recording.apply("Cast", [self], self.sample.astype(dtype), to=to)

    def argmax(self, axis: int) -> "Recorded":
        return self.recording.apply("ArgMax", [self], self.sample.argmax(axis), axis=axis, keepdims=0)

    def cumsum(self, axis: int) -> "Recorded":
        return self.recording.apply("CumSum", [self, axis], self.sample.cumsum(axis))

    def min(self, axis: int) -> "Recorded":
        return self._reduced("ReduceMin", np.minimum, axis)

    def max(self, axis: int) -> "Recorded":
        return self._reduced("ReduceMax", np.maximum, axis)

    def sum(self, axis: int) -> "Recorded":
        return self._reduced("ReduceSum", np.add, axis)

    def prod(self, axis: int) -> "Recorded":
        return self._reduced("ReduceProd", np.multiply, axis)

    def _reduced(self, operator: str, ufunc: np.ufunc, axis: int) -> "Recorded":
        sample = ufunc.reduce(self.sample, axis, self.sample.dtype)
        return self.recording.apply(operator, [self, [axis]], sample, keepdims=0)


def _sample_of(value: Any) -> Any:
    return value.sample if isinstance(value, Recorded) else value


def _described(name: str, sample: NDArray[Any]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(sample.dtype), sample.shape)
