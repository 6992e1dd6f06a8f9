"""A classifier in the ONNX file that `inkdigit export` writes. It needs no PyTorch."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inkdigit.classifying.classifier import Classifier, Framing, Origin
from inkdigit.errors import InkdigitError
from inkdigit.machine import usable_cores
from inkdigit.runtime import Session, open_session

FORMAT = 1
BATCH_PIXELS = 32 * 28 * 28  # few enough for a layer's output to stay in the processor's cache
CONTRACT = (
    "input: float32 [N, 1, H, W] from 0 to 1, light ink on dark, for any N. "
    "probabilities: float32 [N, classes], in the order of the metadata's classes. "
    "If the metadata's fill is not null, the glyph is centred by its mass and takes that share of the image's side."
)


def metadata_of(classifier: Classifier, data: str) -> dict[str, str]:
    """`data` is the public set that it was trained on, or empty."""
    described = {"classes": classifier.classes, "size": classifier.framing.size, "fill": classifier.framing.fill}
    digests = " ".join(sorted(origin.digest for origin in classifier.origins if origin.digest))
    fixed = {"format": str(FORMAT), "task": "classify", "contract": CONTRACT, "data": data, "digests": digests}
    return fixed | {key: json.dumps(value, ensure_ascii=False) for key, value in described.items()}


def score_in_batches(session: Session, images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Each core takes whole batches, since a small network's layers are over too soon to be worth sharing."""

    batch = max(BATCH_PIXELS // math.prod(images.shape[1:]), 1)

    def score(start: int) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = session.run(
            None, {"input": images[start : start + batch, None] / np.float32(255)}
        )[0]
        return scores

    if len(images) <= batch:
        return score(0)
    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.concatenate(list(pool.map(score, range(0, len(images), batch))))


class ExportedClassifier:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.name, self._session = str(path), open_session(path, content)
        metadata = self._session.get_modelmeta().custom_metadata_map
        try:
            if (metadata["format"], metadata["task"]) != (str(FORMAT), "classify"):
                raise ValueError
            self.classes = tuple(map(str, json.loads(metadata["classes"])))
            height, width = json.loads(metadata["size"])
            self.framing = Framing((height, width), json.loads(metadata["fill"]))
            self.origins = {Origin(metadata["data"], x) for x in metadata.get("digests", "").split() or [None]}
        except (KeyError, ValueError, TypeError):
            raise InkdigitError(f"{path} is not a classifier that this release of inkdigit exported.") from None

    def log_probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        probabilities = score_in_batches(self._session, images)
        return np.asarray(np.log(np.maximum(probabilities, np.finfo(np.float32).tiny)), np.float32)
