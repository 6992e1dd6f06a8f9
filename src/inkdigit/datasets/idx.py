"""The IDX format that MNIST comes in: a type, the size of each dimension, then the values."""

import math
import struct

import numpy as np
from numpy.typing import NDArray

from inkdigit.errors import InkdigitError

UNSIGNED_BYTES = b"\0\0\x08"


def parse_idx(content: bytes, name: str) -> NDArray[np.uint8]:
    """The array in an IDX file of unsigned bytes. `name` is for messages."""
    if len(content) < 4 or content[:3] != UNSIGNED_BYTES or not 1 <= content[3] <= 4:
        raise InkdigitError(f"{name} is not an IDX file of bytes.")
    start = 4 + 4 * content[3]
    if len(content) < start:
        raise InkdigitError(f"{name} ends inside its header.")
    shape = struct.unpack(f">{content[3]}I", content[4:start])
    if 0 in shape or math.prod(shape) != len(content) - start:
        raise InkdigitError(f"{name} promises {math.prod(shape):,} values but holds {len(content) - start:,}.")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)
