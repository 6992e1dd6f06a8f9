"""Hand a network to ONNX Runtime, and take its weights back."""

import logging
import warnings
from pathlib import Path

import torch
from torch import nn

from inkdigit.errors import InkdigitError
from inkdigit.training.runs import copy_tensors


def to_onnx(
    network: nn.Module,
    example: torch.Tensor,
    free_axes: dict[int, str],
    metadata: dict[str, str],
    output: str = "logits",
) -> bytes:
    """Unoptimised, so that every weight keeps its name and can be trained further. ONNX Runtime optimises it."""
    from onnxscript.optimizer import remove_unused_nodes  # slow to import, and most runs export nothing

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, (example,), dynamic_shapes=(free_axes,), input_names=["input"], output_names=[output],
            dynamo=True, optimize=False, verbose=False, opset_version=18,
        )  # fmt: skip
    assert program is not None
    model = program.model_proto
    # For a convolution without a bias the exporter computes zeros, which stops ONNX Runtime from fusing layers.
    weights = {tensor.name for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and node.input[-1] not in weights:
            node.input.pop()
    remove_unused_nodes(model)
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # type: ignore[attr-defined]
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=value)
    content: bytes = model.SerializeToString()
    return content


def load_onnx_weights(path: Path, network: nn.Module) -> None:
    import onnx  # a fifth of a second that most runs need not spend
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

    try:
        stored = onnx.load(path, load_external_data=False).graph.initializer
    except (OSError, DecodeError):
        raise InkdigitError(f"{path} is missing or damaged.") from None
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored}
    wanted = {name: tensor for name, tensor in network.state_dict().items() if tensor.is_floating_point()}
    copy_tensors(weights, wanted, str(path))
