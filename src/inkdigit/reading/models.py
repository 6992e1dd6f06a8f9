"""The reader's two ONNX networks: the shipped ones, or those of a training run."""

import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Floats
from inkdigit.runtime import open_session

MODEL_FORMAT = 2
SHIPPED = Path(__file__).with_name("weights")
FILE_NAMES = {"read": "reader.onnx", "find": "finder.onnx"}

Network = Callable[[Floats], Floats]  # from the channels of one picture to its outputs, as the contract states them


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
    return {task: model_file(SHIPPED, task) for task in FILE_NAMES} | chosen


class Model:
    """One network, safe to call from several threads."""

    def __init__(self, path: Path, task: str) -> None:
        self._session = open_session(path)
        self.checksum = zlib.crc32(path.read_bytes())
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if self.metadata.get("task") != task or self.metadata.get("format") not in ("1", str(MODEL_FORMAT)):
            raise InkdigitError(f"{path} is not a model that this release of inkdigit can use.")

    def __call__(self, channels: Floats) -> Floats:
        outputs: Floats = self._session.run(None, {"input": channels[None]})[0][0]
        return outputs
