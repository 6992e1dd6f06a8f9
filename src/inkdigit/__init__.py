"""Read handwritten numbers, and train the networks that do it.

__init__.pyi lists the public names. Each loads its libraries on first use.
"""

import os

import lazy_loader

from inkdigit.errors import naming_missing_extra

# Or ONNX Runtime would report each use to its maker. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with naming_missing_extra():
        return _load(name)
