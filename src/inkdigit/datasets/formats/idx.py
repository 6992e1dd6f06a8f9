"""The IDX format that MNIST comes in: a type, the size of each dimension, then the values."""

import gzip
import math
import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.dataset import MAX_BYTES
from inkdigit.errors import InkdigitError

File = Path | zipfile.Path
TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
CHUNK = 2**22


def read_idx(file: File) -> NDArray[Any]:
    """The contents decide whether it is gzipped: browsers unzip a download and keep its name."""
    try:
        with file.open("rb") as stream:
            is_zipped = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            return parse_idx(gzip.open(stream) if is_zipped else stream, str(file))  # type: ignore[arg-type]
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise InkdigitError(f"{file} is cut short or damaged.") from None


def parse_idx(stream: IO[bytes], name: str) -> NDArray[Any]:
    """`name` is for messages."""
    magic = stream.read(4)
    if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in TYPES or not 1 <= magic[3] <= 4:
        raise InkdigitError(f"{name} is not an IDX file.")
    if len(header := stream.read(4 * magic[3])) < 4 * magic[3]:
        raise InkdigitError(f"{name} ends inside its header.")
    shape, kind = struct.unpack(f">{magic[3]}I", header), np.dtype(TYPES[magic[2]])
    if not 0 < (size := math.prod(shape) * kind.itemsize) <= MAX_BYTES:
        raise InkdigitError(f"{name}: its header claims {size:,} bytes, and the limit is 1 to {MAX_BYTES:,}.")
    content = bytearray()  # grown as it comes, since the header may lie
    while len(content) <= size and (chunk := stream.read(CHUNK)):
        content += chunk
    if len(content) > size:
        raise InkdigitError(f"{name} holds more than the {shape[0]:,} rows that its header claims.")
    if len(content) < size:
        row = len(content) * shape[0] // size + 1
        raise InkdigitError(f"{name} ends in row {row:,} of the {shape[0]:,} that its header claims.")
    return np.frombuffer(content, kind).reshape(shape)
