"""Collections of handwritten characters, from the files in which they come."""

import gzip
import json
import string
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray
from inkdigit.synthesis.strokes import Points, trace_bitmap, trace_shape, trace_strokes

# Tracing is put off until a glyph is first drawn, so that training starts at once.
Tracer = Callable[[], Points | None]
GlyphSet = dict[str, list[Tracer]]

GLYPH_SUFFIXES = (".npz", ".json.gz")
VARIANTS_OF_A_SHAPE = 140
OMNIGLOT_ALPHABETS = {"Latin": string.ascii_lowercase, "Greek": "αβγδεζηθικλμνξοπρστυφχψω"}


def from_bitmaps(images: Iterable[Gray], characters: Iterable[str]) -> GlyphSet:
    return _grouped((character, partial(trace_bitmap, x)) for x, character in zip(images, characters, strict=True))


def drawn_shapes() -> GlyphSet:
    shapes = tomllib.loads(Path(__file__).with_name("shapes.toml").read_text(encoding="utf-8"))
    return _grouped(
        (character, partial(trace_shape, form, variant))
        for character, forms in shapes.items()
        for form in forms
        for variant in range(VARIANTS_OF_A_SHAPE)
    )


def load_glyph_set(path: Path) -> GlyphSet:
    """An .npz of images, or a .json.gz of pen strokes. docs/reader-training.md states both."""
    try:
        return _load_images(path) if path.suffix == ".npz" else _load_strokes(path)
    except (OSError, EOFError, ValueError, KeyError, IndexError, TypeError, AttributeError, zipfile.BadZipFile):
        raise InkdigitError(f"{path} is not a set of glyphs: expected .npz images or .json.gz strokes.") from None


def _load_images(path: Path) -> GlyphSet:
    with np.load(path, allow_pickle=False) as arrays:
        images, labels = (arrays[key if key in arrays else f"{key}_train"] for key in "xy")
        classes: Sequence[str] = arrays.get("classes", string.digits)
    if images.ndim != 3 or images.dtype != np.uint8:
        raise ValueError("images must be bytes [N, H, W]")
    return from_bitmaps(images, (_character(str(classes[label])) for label in labels))


def _character(name: str) -> str:
    """The character that a class name stands for, or nothing."""
    alphabet, _, number = name.partition("/character")
    if alphabet in OMNIGLOT_ALPHABETS:
        return OMNIGLOT_ALPHABETS[alphabet][int(number) - 1]
    return name if len(name) == 1 else ""


def _load_strokes(path: Path) -> GlyphSet:
    parts = json.loads(gzip.decompress(path.read_bytes())).values()
    y_down = np.array([1, -1], np.float32)
    return _grouped(
        (str(glyph["label"]), partial(trace_strokes, [np.array(x, np.float32) * y_down for x in glyph["strokes"] if x]))
        for part in parts
        for glyph in part
    )


def _grouped(glyphs: Iterable[tuple[str, Tracer]]) -> GlyphSet:
    groups = defaultdict(list)
    for character, tracer in glyphs:
        if character:
            groups[character].append(tracer)
    return dict(groups)
