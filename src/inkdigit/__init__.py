"""Read handwritten numbers, and train the networks that do it.

__init__.pyi lists the public names. Each loads its libraries on first use.
"""

import os

import lazy_loader

from inkdigit.errors import naming_missing_extra

# Or ONNX Runtime would report each use to its maker. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# PyTorch's idle threads would spin for milliseconds, and on a busy machine take the core from the one they wait for.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("KMP_BLOCKTIME", "1")

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with naming_missing_extra():
        return _load(name)
