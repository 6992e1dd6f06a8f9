"""TensorBoard events, written directly: PyTorch's writer needs a traced graph and hides disk errors in a thread."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch import nn

HISTOGRAM_BINS = 30


class Board:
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
