"""Collections of single handwritten characters, from the files in which they come."""

import gzip
import json
import string
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.synthesis.strokes import Points, ink_of, trace_glyph_ink, trace_path, trace_shape, trace_strokes

VARIANTS_OF_A_SHAPE = 140
OMNIGLOT_ALPHABETS = {"Latin": string.ascii_lowercase, "Greek": "αβγδεζηθικλμνξοπρστυφχψω"}


class Glyph:
    """Traced when it is first drawn, so that training starts at once. A glyph of pen strokes has no ink of its own."""

    def __init__(
        self,
        writer: str,
        picture: Callable[[], Floats | None] | None = None,
        strokes: Callable[[], Points | None] | None = None,
    ) -> None:
        self.writer, self._picture, self._strokes = writer, picture, strokes

    @cached_property
    def path(self) -> Points | None:
        return self._strokes() if self._strokes else self._traced(trace_path)

    @cached_property
    def ink(self) -> Points | None:
        return self._traced(trace_glyph_ink)

    def _traced(self, trace: Callable[[Floats], Points | None]) -> Points | None:
        picture = self._picture() if self._picture else None
        return None if picture is None else trace(picture)


GlyphSet = dict[str, list[Glyph]]


def from_bitmaps(images: Iterable[Gray], characters: Iterable[str], writers: Iterable[object]) -> GlyphSet:
    return grouped(
        (character, Glyph(str(writer), partial(ink_of, image)))
        for image, character, writer in zip(images, characters, writers, strict=False)
    )


def drawn_shapes() -> GlyphSet:
    shapes = tomllib.loads(Path(__file__).with_name("shapes.toml").read_text(encoding="utf-8"))
    return grouped(
        (character, Glyph(str(variant), strokes=partial(trace_shape, form, variant)))
        for character, forms in shapes.items()
        for form in forms
        for variant in range(VARIANTS_OF_A_SHAPE)
    )


def from_arrays(arrays: "np.lib.npyio.NpzFile") -> GlyphSet:
    images, labels = (arrays[key if key in arrays else f"{key}_train"] for key in "xy")
    classes = arrays.get("classes", string.digits)
    if images.ndim != 3 or images.dtype != np.uint8:
        raise ValueError("images must be bytes [N, H, W]")
    characters = (_character(str(classes[label])) for label in labels)
    return from_bitmaps(images, characters, arrays.get("writer", range(len(labels))))


def _character(name: str) -> str:
    """The character that a class name stands for, or nothing."""
    alphabet, _, number = name.partition("/character")
    if alphabet in OMNIGLOT_ALPHABETS:
        return OMNIGLOT_ALPHABETS[alphabet][int(number) - 1]
    return name if len(name) == 1 else ""


def from_strokes(path: Path) -> GlyphSet:
    glyphs = [glyph for part in json.loads(gzip.decompress(path.read_bytes())).values() for glyph in part]
    y_down = np.array([1, -1], np.float32)
    return grouped(
        (
            str(glyph["label"]),
            Glyph(
                str(glyph.get("writer", index)),
                strokes=partial(trace_strokes, [np.array(x, np.float32) * y_down for x in glyph["strokes"] if x]),
            ),
        )
        for index, glyph in enumerate(glyphs)
    )


def grouped(glyphs: Iterable[tuple[str, Glyph]]) -> GlyphSet:
    groups = defaultdict(list)
    for character, glyph in glyphs:
        if character:
            groups[character].append(glyph)
    return dict(groups)
