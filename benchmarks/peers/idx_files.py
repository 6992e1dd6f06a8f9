"""The peers' loader: the four gzipped IDX files in a folder."""

import gzip
from pathlib import Path

import numpy as np


def load(folder: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    """Images `[N, 28, 28]` from 0 to 1, and labels, of the part "train" or "t10k"."""
    images, labels = (
        np.frombuffer(gzip.decompress(Path(folder, f"{part}-{kind}-ubyte.gz").read_bytes()), np.uint8, offset=header)
        for kind, header in (("images-idx3", 16), ("labels-idx1", 8))
    )
    return images.reshape(-1, 28, 28) / np.float32(255), labels.astype(np.int64)
