"""What training logs as it goes: TensorBoard's events and graph, and the lines of `--log-every`."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch import Tensor, nn

from inkdigit.recipes.layers import Shape
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.summary import INPUT, LayerSummary
from inkdigit.training.tasks.task import Score

HISTOGRAM_BINS = 30
SCOPE_OF = {"weight": "weights", "bias": "biases"}  # as in the TensorFlow tutorials


class Board:
    """Writes events directly: PyTorch's writer needs a traced graph, and hides disk errors in a thread."""

    def __init__(self, folder: Path, graph: GraphDef, first_step: int) -> None:
        # TensorBoard reads a folder's files in the order of their names.
        self._file = (folder / f"events.out.tfevents.{time.time():.6f}").open("wb")
        self._records = RecordWriter(self._file)
        self._write(file_version="brain.Event:2")
        # Tells readers to forget what an interrupted run logged from this step on.
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))
        self._write(graph_def=graph.SerializeToString())

    def add_scalars(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(step=step, summary=Summary(value=values))

    def add_parameters(self, step: int, network: nn.Module) -> None:
        """The histogram, mean, deviation, minimum and maximum of each weight and bias."""
        values = []
        for name, parameter in network.named_parameters():
            tag, array = name.replace(".", "/"), parameter.detach().cpu().numpy().astype(np.float64).ravel("K")
            figures = {"mean": array.mean(), "deviation": array.std(), "minimum": array.min(), "maximum": array.max()}
            values += [Summary.Value(tag=f"{tag}/{key}", simple_value=value) for key, value in figures.items()]
            counts, edges = np.histogram(array, HISTOGRAM_BINS)
            histogram = HistogramProto(
                min=figures["minimum"],
                max=figures["maximum"],
                num=array.size,
                sum=figures["mean"] * array.size,
                sum_squares=(figures["deviation"] ** 2 + figures["mean"] ** 2) * array.size,
                bucket_limit=edges[1:].tolist(),
                bucket=counts.tolist(),
            )
            values.append(Summary.Value(tag=tag, histo=histogram))
        self._write(step=step, summary=Summary(value=values))

    def close(self) -> None:
        with suppress(OSError):  # every record was flushed, so a failure here repeats one already raised
            self._file.close()

    def _write(self, **fields: object) -> None:
        self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._file.flush()


def training_graph(recipe: Recipe, image: Shape, layers: Sequence[LayerSummary], frozen: Sequence[str]) -> GraphDef:
    """TensorBoard draws one box for all nodes whose names share the part before a slash."""
    graph = GraphDef()

    def add(name: str, operation: str, inputs: Sequence[str] = (), shape: Shape = (), **facts: object) -> str:
        node = graph.node.add(name=name, op=operation, input=inputs)
        dimensions = node.attr["_output_shapes"].list.shape.add().dim
        for size in shape:
            dimensions.add(size=size)
        for key, fact in facts.items():
            node.attr[key].s = str(fact).encode()
        return name

    outputs, trained = {INPUT: add("input/images", "Placeholder", shape=(-1, *image))}, []
    labels = add("input/labels", "Placeholder", shape=(-1,))
    for layer in layers:
        scope, variables = layer.name.replace(".", "/"), []
        for name, shape in layer.tensors.items():
            *inner, last = name.removeprefix(f"{layer.name}.").split(".")
            place = "/".join([scope, *inner, SCOPE_OF.get(last, last)])
            variables.append(add(f"{place}/values", "Variable", shape=shape))
            add(f"{place}/histogram", "HistogramSummary", variables[-1:])
            if name not in frozen:
                trained.append(variables[-1])
        inputs, facts = [*map(outputs.__getitem__, layer.inputs), *variables], {"settings": layer.details}
        outputs[layer.name] = add(f"{scope}/{layer.kind}", layer.kind, inputs, (-1, *layer.output), **facts)
    logits = outputs[layers[-1].name] if layers else outputs[INPUT]

    kind = "cross_entropy" if recipe.task == "classify" else f"{recipe.task}_loss"
    loss = add("loss/mean", "Mean", [add(f"loss/{kind}", kind, [logits, labels], (-1,))])
    guesses = add("accuracy/prediction", "ArgMax", [logits], (-1,))
    add("accuracy/mean", "Mean", [add("accuracy/is_right", "Equal", [guesses, labels], (-1,))])
    rate = add("optimiser/learning_rate", "Schedule", schedule=recipe.schedule, rate=recipe.peak_rate)
    gradients = add("optimiser/gradients", "Gradients", [loss])
    add(f"optimiser/{recipe.optimiser}", recipe.optimiser, [gradients, rate, *trained])
    return graph


class StepLog:
    """A line's loss and accuracy are means over the steps since the line before."""

    def __init__(self, every: int, write: Callable[[str], None]) -> None:
        self._every, self._write, self._count = every, write, 0
        self._loss: Tensor | float = 0
        self._accuracy: Tensor | float = 0

    def add_step(self, step: int, steps: int, loss: Tensor, accuracy: Tensor) -> None:
        self._loss, self._accuracy, self._count = self._loss + loss, self._accuracy + accuracy, self._count + 1
        if step % self._every == 0 or step == steps:
            loss_mean, accuracy_mean = float(self._loss) / self._count, float(self._accuracy) / self._count
            self._write(f"step {step:{len(str(steps))}}  loss {loss_mean:.4f}  accuracy {accuracy_mean:.2%}")
            self._loss = self._accuracy = self._count = 0

    def add_epoch(self, epoch: int, score: Score, sample: int | None) -> None:
        part = f" (first {sample:,} images)" if sample else ""
        self._write(f"epoch {epoch}  validation loss {score.loss:.4f}  validation accuracy {score.accuracy:.2%}{part}")
