"""Open a model on ONNX Runtime."""

import os
from pathlib import Path
from typing import TypeAlias

import onnxruntime

from inkdigit.errors import InkdigitError

onnxruntime.disable_telemetry_events()  # for the builds that ignore ORT_DISABLE_TELEMETRY

Session: TypeAlias = onnxruntime.InferenceSession
EXTERNAL_DATA = b"\n\x08location"  # how ONNX encodes the key that names a file of weights


def open_session(path: Path, content: bytes | None = None) -> Session:
    """A model that would read other files is refused. A call uses one core: callers spread their work."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for every picture size ever seen
    options.enable_cpu_mem_arena = False  # and this would keep the memory of the largest
    # Or it would look for them in the current folder. It refuses paths that lead out of this one.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    try:
        content = content or path.read_bytes()
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception:  # ONNX Runtime's errors share no narrower base
        if content and EXTERNAL_DATA in content:
            raise InkdigitError(f"{path} keeps its weights in other files. Save the model as one file.") from None
        raise InkdigitError(f"{path} is missing or damaged.") from None
