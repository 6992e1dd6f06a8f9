"""A user's module as an ONNX model. That holds no code, so the run can be scored without its source."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from inkdigit.errors import InkdigitError
from inkdigit.runtime import open_session
from inkdigit.training.freezing import evaluating
from inkdigit.training.graph import INPUT, OPSET_WITH_GELU

TOLERANCE = 0.01  # of the largest logit; a GPU rounds its convolutions more coarsely


def to_onnx(network: nn.Module, name: str, images: Tensor) -> bytes:
    """By the first of PyTorch's exporters whose model gives the module's own answers on other batches."""
    with evaluating(network), _quiet():
        for exporter in (_by_tracing, _by_compiling):
            try:
                content = exporter(network, images[:3])
                if all(_agrees(content, network, batch) for batch in (images[3:], *images[:5, None])):
                    return content
                reason = "its answers would differ"
            except Exception as error:  # they share no narrower base
                reason = str(error.__cause__ or error).strip().partition("\n")[0].partition(". ")[0][:200].rstrip(".")
    raise InkdigitError(
        f"{name} cannot be stored as ONNX ({reason}). Outside training, its forward must take any number of images, "
        "draw no random numbers (give F.dropout training=self.training), and have no `if` on values."
    )


def _by_tracing(network: nn.Module, images: Tensor) -> bytes:
    """Some twenty times as quick as the other, but it lacks some operators and takes `len(x)` for a constant."""
    file = io.BytesIO()
    torch.onnx.export(
        network, (images,), file, dynamo=False, input_names=[INPUT], dynamic_axes={INPUT: {0: "batch"}},  # type: ignore[arg-type]
        opset_version=OPSET_WITH_GELU, do_constant_folding=False,  # folding would rename the weights
    )  # fmt: skip
    return file.getvalue()


def _by_compiling(network: nn.Module, images: Tensor) -> bytes:
    program = torch.onnx.export(
        _PaddedBatch(network).eval(), (images,), input_names=[INPUT], dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
        opset_version=OPSET_WITH_GELU, verbose=False,
    )  # fmt: skip
    assert program
    model = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # they quote the user's code and folders
    content: bytes = model.SerializeToString()
    return content


class _PaddedBatch(nn.Module):
    """Many modules call `squeeze()`, which would take the batch's axis from a single image."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.network(torch.cat([images, images[:1]]))
        return logits[: images.shape[0]]


@torch.no_grad()
def _agrees(content: bytes, network: nn.Module, images: Tensor) -> bool:
    expected = _PaddedBatch(network)(images).cpu().numpy()
    try:
        given = open_session(Path(), content).run(None, {INPUT: images.cpu().numpy()})[0]
    except Exception:
        return False
    slack = TOLERANCE * np.abs(expected).max()
    return given.shape == expected.shape and np.allclose(given, expected, atol=slack, equal_nan=True)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporters warn and log at length about what `_agrees` settles."""
    logging.disable(logging.CRITICAL)
    sys.stdout.flush()
    output = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)  # a failed trace is printed from C++
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        os.dup2(output, 1)
        os.close(output)
        logging.disable(logging.NOTSET)
