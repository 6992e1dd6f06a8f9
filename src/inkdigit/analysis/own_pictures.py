"""A user's picture of one digit, prepared for a classifier."""

from functools import cache

import numpy as np

from inkdigit.classifying.framing import frame_glyph
from inkdigit.errors import InkdigitError
from inkdigit.pictures.ink import Gray
from inkdigit.pictures.sources import Source, count_pages, load_page
from inkdigit.reading.finder import find_glyphs
from inkdigit.reading.models import BUILTIN, Model, model_file


def framed_digit(source: Source, size: tuple[int, int]) -> Gray:
    """Find the one glyph in a picture, and frame it as MNIST does."""
    if count_pages(source) > 1:
        raise InkdigitError("The file has several pages. A classifier takes one digit; `inkdigit read` takes pages.")
    pixels = load_page(source).pixels
    glyphs = find_glyphs(pixels, _finder())
    if not len(glyphs):
        raise InkdigitError("There is no writing in the picture.")
    main = int(np.argmax(glyphs.scores * np.sqrt(glyphs.sizes)))
    if (peers := int(((glyphs.scores > 0.8) & (glyphs.sizes > 0.6 * glyphs.sizes[main])).sum())) > 1:
        raise InkdigitError(f"The picture has {peers} characters. A classifier takes one; `inkdigit read` takes more.")
    return frame_glyph(pixels, tuple(glyphs.boxes[main]), glyphs.is_light[main] > 0.5, size)


@cache
def _finder() -> Model:
    return Model(model_file(BUILTIN, "find"), "find")
