"""Open a model on ONNX Runtime."""

from pathlib import Path
from typing import TypeAlias

import onnxruntime

from inkdigit.errors import InkdigitError

onnxruntime.disable_telemetry_events()  # for the builds that ignore ORT_DISABLE_TELEMETRY

Session: TypeAlias = onnxruntime.InferenceSession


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
