"""The reader's two ONNX networks: the shipped ones, or those of a training run."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Floats
from inkdigit.reading.contract import ALPHABET

onnxruntime.disable_telemetry_events()  # for the builds that ignore ORT_DISABLE_TELEMETRY

Session: TypeAlias = onnxruntime.InferenceSession
MODEL_FORMAT = 1
BUILTIN = Path(__file__).with_name("weights")
FILE_NAMES = {"read": "reader.onnx", "find": "finder.onnx"}


def model_file(folder: Path, task: str) -> Path:
    return folder / FILE_NAMES[task]


def choose_models(runs: Iterable[str | os.PathLike[str]]) -> dict[str, Path]:
    """The file for each task: from the runs where they hold one, and otherwise the shipped one."""
    chosen: dict[str, Path] = {}
    for run in map(Path, runs):
        if not run.is_dir():
            raise InkdigitError(f"There is no folder {run}.")
        held = {task: path for task in FILE_NAMES if (path := model_file(run, task)).is_file()}
        if not held:
            raise InkdigitError(
                f"{run} is not a finished reader or finder run. A classifier goes to `inkdigit predict`."
            )
        if twice := held.keys() & chosen.keys():
            raise InkdigitError(f"Two runs hold a {FILE_NAMES[twice.pop()]}; give one.")
        chosen |= held
    return {task: model_file(BUILTIN, task) for task in FILE_NAMES} | chosen


def open_session(path: Path, content: bytes | None = None) -> Session:
    """From the file's bytes, so that it cannot pull in other files. A call uses one core: callers spread their work."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for every picture size ever seen
    try:
        return onnxruntime.InferenceSession(content or path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception:  # ONNX Runtime's errors share no narrower base
        raise InkdigitError(f"{path} is missing or damaged.") from None


class Model:
    """One network, safe to call from several threads."""

    def __init__(self, path: Path, task: str) -> None:
        self._session = open_session(path)
        self.checksum = zlib.crc32(path.read_bytes())
        metadata = self._session.get_modelmeta().custom_metadata_map
        if [metadata.get(key) for key in ("format", "task", "alphabet")] != [str(MODEL_FORMAT), task, ALPHABET]:
            raise InkdigitError(f"{path} is not a model that this release of inkdigit can use.")

    def __call__(self, batch: Floats) -> Floats:
        """Logits `[N, C, H', W']` for pictures `[N, H, W]`."""
        logits: Floats = self._session.run(None, {"input": np.ascontiguousarray(batch[:, None], np.float32)})[0]
        return logits
