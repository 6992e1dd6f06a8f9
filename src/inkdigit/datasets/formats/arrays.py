"""NumPy images and labels, in memory or in an .npz."""

import math
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inkdigit.datasets.dataset import MAX_BYTES
from inkdigit.datasets.labelled import Labelled, PartName, Parts, parts_named
from inkdigit.errors import InkdigitError
from inkdigit.pictures.pixels import as_bytes

Pair = tuple[ArrayLike, ArrayLike]
Arrays = NDArray[Any] | Pair | tuple[Pair, Pair]
IMAGE_WORDS, LABEL_WORDS = {"x", "image", "images", "imgs", "data"}, {"y", "label", "labels", "target", "targets"}
LABEL_HEADINGS = LABEL_WORDS | {"class", "digit", "character", "category"}
MISSING = re.compile(r"(?i)nan|n/?a|null|none|-?inf|\?|#.+")
FEWEST_PIXELS = 16
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read_arrays(data: Any) -> Parts:
    """Images alone, `(images, labels)`, or two such pairs to train and to test as Keras gives them."""
    if not isinstance(data, tuple):
        shape: tuple[int, ...] = getattr(data, "shape", ())
        sides = shape[:2] if shape[2:] == (1,) and _is_flat(shape[1]) else shape
        if (len(sides) == 2 and sides[0] == sides[1] <= 256) or (len(sides) == 3 and sides[2] <= 4):
            raise InkdigitError(
                f"An array of the shape {shape} looks like one image. Give it as a picture, or as [image]."
            )
        return {"train": labelled("The array", data, None)}
    if len(data) != 2:
        raise InkdigitError("Give arrays as (images, labels), or as two such pairs to train and to test.")
    if all(isinstance(pair, tuple) and len(pair) == 2 for pair in data):
        return {"train": labelled("The first pair", *data[0]), "test": labelled("The second pair", *data[1])}
    return {"train": labelled("The data", *data)}


def read_npz(path: Path) -> Parts:
    arrays = _load(path)
    images: dict[PartName, str] = {}
    labels: dict[PartName, str] = {}
    named = parts_named(arrays)
    for key, array in arrays.items():
        words, part = set(re.findall("[a-z]+", key.lower())), named.get(key, "train")
        kind = labels if words & LABEL_WORDS else images if words & IMAGE_WORDS or array.ndim > 2 else {}
        if kind.setdefault(part, key) != key:
            raise InkdigitError(f"{path} has both {kind[part]} and {key}: it is unclear which to use.")
    if "arr_1" in arrays or not images or labels.keys() - images.keys():
        raise InkdigitError(f"{path} needs x and y, or x_train, y_train, x_test and y_test, not {', '.join(arrays)}.")
    parts = {
        part: labelled(f"{path} ({key})", arrays[key], arrays.get(labels.get(part, ""))) for part, key in images.items()
    }
    if "classes" not in arrays:
        return parts
    classes = tuple(arrays["classes"].astype(str).ravel().tolist())
    return {name: part.named(classes) for name, part in parts.items()}


def _load(path: Path) -> dict[str, NDArray[Any]]:
    arrays, key = {}, ""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InkdigitError(f"{path} unpacks to more than the limit of {MAX_BYTES // 10**9} GB.")
            for member in archive.infolist():
                key = member.filename.removesuffix(".npy")
                with archive.open(member) as file:
                    arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InkdigitError(f"{path} is not an .npz file, or is cut short.") from None
    except (ValueError, MemoryError, OverflowError) as error:
        if "pickle" in str(error):
            raise InkdigitError(f"{path}: {key} is pickled, which is unsafe to load. Save plain arrays.") from None
        raise InkdigitError(f"{path}: {key} is damaged, or its header claims more than the file holds.") from None
    return arrays


def labelled(name: str, images: ArrayLike, labels: ArrayLike | None) -> Labelled:
    try:
        pixels, given = np.asarray(images), None if labels is None else np.asarray(labels)
    except ValueError:
        raise InkdigitError(f"{name} has images of different shapes. Labels go with them in a tuple.") from None
    return Labelled(name, _as_images(pixels, name), None if given is None else as_labels(given, name))


def _as_images(array: NDArray[Any], name: str) -> NDArray[np.uint8]:
    """Bytes `[N, H, W]`, from flat rows or with colour channels first or last, in any range."""
    shape, array = array.shape, _unflattened(array)
    if array.ndim == 4 and array.shape[3] not in (1, 3) and array.shape[1] in (1, 3):
        array = array.transpose(0, 2, 3, 1)
    if array.dtype.kind not in "biuf" or array.ndim < 3 or array.shape[3:] not in ((), (1,), (3,)) or not array.size:
        raise InkdigitError(
            f"{name} must hold numbers as [N, H, W], [N, H, W, 1 or 3] or [N, H * H], not {array.dtype} {shape}."
        )
    if array.dtype.kind == "f" and not (is_finite := np.isfinite(array).all(tuple(range(1, array.ndim)))).all():
        raise InkdigitError(f"{name}, row {int(is_finite.argmin()) + 1:,}: a pixel is not a number.")
    pixels = as_bytes(array)
    return np.rint(pixels @ LUMA).astype(np.uint8) if pixels.shape[3:] == (3,) else pixels.reshape(pixels.shape[:3])


def _unflattened(array: NDArray[Any]) -> NDArray[Any]:
    """A flat row of pixels becomes a square, also where it has an axis for channels, as in `[N, 784, 1]`."""
    sides = [side for side in array.shape[1:] if side != 1]
    if len(sides) == 1:
        rows, side = array.reshape(len(array), sides[0]), math.isqrt(sides[0])
        return rows.reshape(len(array), side, side) if side**2 == sides[0] else rows
    if len(sides) == 2 and min(sides) == 3 and _is_flat(max(sides)):
        rows, side = array.reshape(len(array), *sides), math.isqrt(max(sides))
        return np.moveaxis(rows, 1 + sides.index(3), -1).reshape(len(array), side, side, 3)
    return array


def _is_flat(length: int) -> bool:
    """Whether this could be all the pixels of a square image."""
    return length >= FEWEST_PIXELS and math.isqrt(length) ** 2 == length


def as_labels(array: NDArray[Any], name: str, rows: Sequence[int] = ()) -> NDArray[np.str_] | NDArray[np.int64]:
    """Whole numbers or names. `rows` are the labels' places in their file, for messages."""

    def require(is_fine: NDArray[np.bool_], fault: str) -> None:
        if not is_fine.all():
            index = int(is_fine.argmin())
            raise InkdigitError(f"{name}, row {rows[index] if rows else index + 1:,}: the label is {fault}.")

    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and array.dtype.kind in "biuf":
        require(((array == 1).sum(1) == 1) & ((array != 0).sum(1) == 1), "not one-hot")
        array = array.argmax(1)
    if array.ndim != 1:
        raise InkdigitError(f"{name} needs one label for each image, not {array.shape}.")
    if array.dtype.kind in "biuf":
        require(np.isfinite(array) & (array == np.floor(array * 1)), "not a whole number")
        return array.astype(np.int64)
    if array.dtype.kind == "O":
        require(np.array([isinstance(x, str | int | np.integer) for x in array]), "missing")
    names, places = np.unique(np.strings.strip(array.astype(str)), return_inverse=True)
    require(names[places] != "", "empty")
    # 7, 7.0 and 7.0e+00 are one class. Where any label is a name, or has a leading zero, all stay as written.
    numbers = np.array([math.nan if re.match(r"0\d", text) else number_in(text) for text in names])
    is_whole = np.array([number.is_integer() and abs(number) < 1e15 for number in numbers.tolist()], bool)
    if not (is_whole | [bool(MISSING.fullmatch(text)) for text in names]).all():
        return names[places]
    require(is_whole[places], "missing")
    return numbers[places].astype(np.int64)


def number_in(text: str) -> float:
    """With a decimal point or comma; NaN if it is none."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
