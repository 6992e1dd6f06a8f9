"""Characters from font files. Each handwriting font is one more hand, and all fonts give letters."""

from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.errors import InkdigitError
from inkdigit.synthesis.strokes import HEIGHT, Points, points_of, thinned

FONT_SUFFIXES = (".ttf", ".otf", ".woff", ".woff2")
DETAIL = 1.25 * HEIGHT  # a little finer than the drawing, so that a solid glyph has no holes


class Font:
    """A font file, or with no path the one that comes with Pillow."""

    def __init__(self, path: Path | None = None) -> None:
        try:
            self._face = ImageFont.truetype(path, 100) if path else ImageFont.load_default(100)
        except OSError:
            raise InkdigitError(f"{path} is not a font that can be read.") from None
        self._glyphs: dict[tuple[str, bool], Points | None] = {}

    @cached_property
    def _sized(self) -> ImageFont.FreeTypeFont:
        assert isinstance(self._face, ImageFont.FreeTypeFont)
        _, top, _, bottom = self._face.getbbox("8")
        return self._face.font_variant(size=100 * DETAIL / max(bottom - top, 20))

    def glyph(self, character: str, solid: bool) -> Points | None:
        """Every inked point, or only the centre lines. An 8 runs from y = 0 to 1, and the rest keep their place."""
        if (character, solid) not in self._glyphs:
            self._glyphs[character, solid] = self._trace(character, solid)
        return self._glyphs[character, solid]

    def _trace(self, character: str, solid: bool) -> Points | None:
        if not character.isascii() and self._sized.getbbox(character) == self._sized.getbbox("\uffff"):
            return None  # the font lacks it, and would draw a box
        left, top, right, bottom = map(int, self._sized.getbbox(character))
        picture = Image.new("L", (right - left + 4, bottom - top + 4))
        ImageDraw.Draw(picture).text((2 - left, 2 - top), character, font=self._sized, fill=255)
        mask = (np.asarray(picture) > 110).astype(np.uint8)
        x, y = points_of(mask if solid else thinned(mask))
        if not len(x):
            return None
        return np.array([x - x.min(), y + top - 2 - self._sized.getbbox("8")[1]], np.float32) / np.float32(DETAIL)
