"""Figures of one network: its layers, its first filters, and its feature maps for one image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from matplotlib.axes import Axes
from numpy.typing import NDArray
from onnx import helper

from inkdigit.analysis.reporting.html_page import Section
from inkdigit.plotting.labels import LINE_HEIGHT, fit_label, fit_labels
from inkdigit.plotting.style import COLOURS, WIDTH, new_canvas
from inkdigit.recipes.summary import shape_text
from inkdigit.runtime import open_session
from inkdigit.training.graph import INPUT
from inkdigit.training.run_classifier import RunClassifier
from inkdigit.training.runs import Run

MOST_FILTERS, MOST_MAPS, MOST_LAYERS, MOST_VALUES, MOST_CLASSES = 48, 8, 8, 128, 3
ROW, STRIP = 16, 14  # points
RESHAPING = ("Flatten", "Reshape", "Identity")


@dataclass(frozen=True)
class LayerTensors:
    """A convolution or dense layer. `received` is channels of pixels, or a row of values."""

    name: str
    weights: NDArray[np.float32]
    received: NDArray[np.float32]


def diagram(run: Run) -> Section:
    layers = run.layers()
    rows = [("input", "", "", (1, *run.record.image_size), 0)]
    rows += [(x.name, x.kind, x.details, x.output, x.parameters) for x in layers]  # type: ignore[misc]
    figure, axes = new_canvas(ROW * len(rows) + 4)
    widths = np.sqrt([math.prod(shape) for *_, shape, _ in rows])
    widths, middles = 2 + 95 * widths / widths.max(), ROW * (np.arange(len(rows)) + 0.5) + 2
    colours = [COLOURS[0] if count else "#bbbbbb" for *_, count in rows]
    axes.barh(middles, widths, 0.7 * ROW, WIDTH / 2 - widths / 2, color=colours)
    for y, (name, *_, shape, _) in zip(middles, rows, strict=True):
        axes.text(1, y, fit_label(name, 80), va="center")
        axes.text(WIDTH - 1, y, fit_label(shape_text(shape), 80), va="center", ha="right")
    caption = (
        f"An image passes from top to bottom. Blue layers hold the {run.record.parameters:,} parameters, and a bar "
        "grows with the number of values that a layer gives. An image's shape is channels x height x width."
    )
    table = [(name, kind, details, shape_text(shape), count) for name, kind, details, shape, count in rows]
    shown = [(x.name, f"{x.kind}: {x.details}" if x.details else x.kind, f"{x.parameters:,}") for x in layers]
    return Section(
        "network", "The network", caption, {"network": figure},
        table=[("layer", "type", "details", "output", "parameters"), *table],
        shown=[("layer", "what it is", "parameters"), *shown],
    )  # fmt: skip


def first_filters(layers: Sequence[LayerTensors]) -> Section | None:
    """Of a first dense layer, each unit's weights, laid out as the image is."""
    if not layers or (first := layers[0]).received.ndim != 3 or len(first.received) != 1:
        return None
    weights = first.weights[:MOST_FILTERS]
    filters = weights[:, 0] if weights.ndim == 4 else weights.reshape(-1, *first.received.shape[1:])
    across = 5 if len(filters) == 10 else 6 if len(filters) <= 24 else 8
    height = WIDTH / across * math.ceil(len(filters) / across) * min(filters.shape[1] / filters.shape[2], 2)
    figure, axes = new_canvas(height)
    scaled = filters / (np.abs(filters).max((1, 2), keepdims=True) + 1e-12)
    _show_tiles(axes, (scaled + 1) / 2, across, "RdBu_r", 0, height)
    count = f"{len(filters)} of the" if len(filters) < len(first.weights) else "the"
    caption = (
        f"The weights of {count} {len(first.weights):,} units of {first.name}. Red is positive and blue is negative. "
        "Each picture is scaled to its own largest weight."
    )
    return Section("filters", "First-layer filters", caption, {"filters": figure})


def feature_maps(
    layers: Sequence[LayerTensors],
    image: NDArray[np.uint8],
    true: str,
    probabilities: NDArray[np.float32],
    classes: Sequence[str],
) -> Section:
    stages = {"the image": image[None].astype(np.float32)}
    later = [x for x in layers if x is not layers[0] or x.received.shape != (1, *image.shape)]
    stages |= {f"into {x.name}": x.received for x in later[:MOST_LAYERS]}
    heights = [WIDTH / MOST_MAPS * min(x.shape[1] / x.shape[2], 2) if x.ndim == 3 else STRIP for x in stages.values()]
    tops = np.cumsum([LINE_HEIGHT + 3, *(height + LINE_HEIGHT + 7 for height in heights)])
    likeliest = np.argsort(-probabilities, kind="stable")[:MOST_CLASSES]
    figure, axes = new_canvas(tops[-1] + ROW * len(likeliest))
    for (name, values), top, height in zip(stages.items(), tops, heights, strict=False):
        tiles = values[:MOST_MAPS] if values.ndim == 3 else values[None, None, :MOST_VALUES]
        tiles = tiles - tiles.min((1, 2), keepdims=True)
        across = MOST_MAPS if values.ndim == 3 else 1
        _show_tiles(axes, tiles / (tiles.max((1, 2), keepdims=True) + 1e-12), across, "magma", top, height)
        axes.text(1, top - 3, fit_label(f"{name}: {shape_text(values.shape)}", WIDTH - 2))
    axes.text(1, tops[-1] - 3, "the likeliest classes")
    middles = tops[-1] + ROW * (np.arange(len(likeliest)) + 0.5)
    axes.barh(middles, 95 * probabilities[likeliest], 0.7 * ROW, WIDTH - 96, color=COLOURS[0])
    for y, index, label in zip(middles, likeliest, fit_labels([classes[x] for x in likeliest], 115), strict=True):
        axes.text(6, y, label, va="center")
        axes.text(WIDTH - 100, y, f"{probabilities[index]:.1%}", va="center", ha="right")
    caption = f"A test image of the class {true}, and the network's answer."
    if later:
        cut = [f"{MOST_MAPS} channels"] * any(x.ndim == 3 and len(x) > MOST_MAPS for x in stages.values())
        cut += [f"{MOST_VALUES} values"] * any(x.ndim == 1 and len(x) > MOST_VALUES for x in stages.values())
        caption += (
            " Between them is what later layers receive; each picture runs from dark for its lowest value to bright."
        )
        caption += f" A row shows at most the first {' or '.join(cut)}." if cut else ""
    return Section("feature-maps", "One image, layer by layer", caption, {"feature-maps": figure})


def _show_tiles(axes: Axes, tiles: NDArray[np.floating], across: int, colours: str, top: float, height: float) -> None:
    """Small pictures with values from 0 to 1 as one, which draws far sooner than one axes for each."""
    zoom = math.ceil(24 / max(tiles.shape[1:]))  # so that the gap is thin beside a few large pixels
    tiles = tiles.astype(np.float32).repeat(zoom, 1).repeat(zoom, 2)
    gap = int(across > 1) * math.ceil(tiles.shape[2] / 8)
    padded = np.pad(tiles, ((0, -len(tiles) % across), (0, gap), (0, gap)), constant_values=np.nan)
    sheet = padded.reshape(-1, across, *padded.shape[1:]).swapaxes(1, 2).reshape(-1, across * padded.shape[2])
    extent = (0, WIDTH, top + height, top)
    axes.imshow(sheet, colours, vmin=0, vmax=1, interpolation="nearest", extent=extent, aspect="auto")


def layer_tensors(classifier: RunClassifier, image: NDArray[np.uint8]) -> list[LayerTensors]:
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
        LayerTensors(_layer_name(name), weights, earlier[0] if earlier.ndim == 4 else direct[0].ravel())
        for name, weights, direct, earlier in zip(wanted, arrays[::3], arrays[1::3], arrays[2::3], strict=True)
        if len(direct) <= 2  # a stored network may add one image; more rows are no images but, say, tokens
    ]


def _layer_name(weights: str) -> str:
    return weights.removeprefix("own.").removeprefix("network.").removesuffix(".weight")
