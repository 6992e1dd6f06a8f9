"""Read one page as a form: align it, clean each field, and decide its value."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.pictures.decoding import Picture
from inkdigit.pictures.ink import Floats, Gray, resized, shrunk
from inkdigit.pictures.pages import PageSource, confined_to_page
from inkdigit.reading.reader import Reader
from inkdigit.reading.results import Box
from inkdigit.sheets.aligning import Aligner, scaling
from inkdigit.sheets.blanks import is_blank
from inkdigit.sheets.crops import crop_bytes
from inkdigit.sheets.form import Form
from inkdigit.sheets.printing import find_print
from inkdigit.sheets.results import Value
from inkdigit.sheets.stencil import Cutout, Stencil
from inkdigit.sheets.values import Verdict, read_value
from inkdigit.sheets.writing import Writing, find_writing

WORKING_SIDE = 2339  # A4 at 200 dpi
BOX_HEIGHTS = (48, 110)  # what the fields are scaled to, where the working side would miss it
MOST_SAMPLES = 12
NARROWEST_PAGE = 16  # pixels
LIKE_REFERENCE, HIDDEN = "the reference shows the same, so it may be print", "its box is hidden or cut off"


class FormReader:
    """Safe to call from several threads."""

    def __init__(self, form: Form, reader: Reader, stack: Sequence[PageSource]) -> None:
        """A few pages of the `stack` show which of the marks in the reference's boxes are print."""
        self.form, self._reader = form, reader
        picture, boxes = form.reference, np.array([field.box for field in form.fields], np.float64)
        usual = float(np.median(boxes[:, 3] - boxes[:, 1]))
        zoom = WORKING_SIDE / max(picture.width, picture.height)
        zoom = min(float(np.clip(zoom * usual, *BOX_HEIGHTS)) / usual, 1.5 * zoom)
        reference = resized(picture.pixels, round(picture.width * zoom), round(picture.height * zoom)).astype(np.uint8)
        self._aligner = Aligner(reference, list(boxes * zoom))
        self._stencils = [Stencil(reference, box, boxes * zoom) for box in boxes * zoom]
        found = find_print(self._stencils, self._samples(stack))
        self._prints = found or [stencil.print | stencil.ticks for stencil in self._stencils]
        self._rulings = list(map(Stencil.ruling, self._stencils, self._prints))
        self._is_doubtful = [not found and bool(stencil.pieces.any()) for stencil in self._stencils]

    def read(self, picture: Picture) -> dict[str, Value]:
        """Raises InkdigitError for a page that is not this form. A blank one, such as a sheet's back, has no fields."""
        if min(picture.pixels.shape) < max(NARROWEST_PAGE, max(picture.pixels.shape) / 100):
            raise InkdigitError(f"The page is not this form: it has only {picture.width} x {picture.height} pixels.")
        try:
            cutouts, values = self.cutouts(picture.pixels), {}
        except InkdigitError:
            if is_blank(picture.pixels):
                return {}
            raise
        for index, (field, cutout) in enumerate(zip(self.form.fields, cutouts, strict=True)):
            writing, ruling = self.writing(index, cutout), self._rulings[index]
            verdict = None if writing.ink is None else read_value(writing.ink, field, ruling, self._reader)
            doubt = LIKE_REFERENCE if verdict and self._is_doubtful[index] else writing.doubt
            values[field.name] = _value(verdict, doubt if cutout.is_found else HIDDEN, cutout, picture)
        return values

    def writing(self, index: int, cutout: Cutout) -> Writing:
        return find_writing(self._stencils[index], cutout.ink, self._prints[index])

    def cutouts(self, pixels: Gray) -> list[Cutout]:
        if (transform := self._aligner.align(pixels)) is None:
            raise InkdigitError("The page is not this form.")
        # Warping samples single pixels, and would step over a hairline on a page much finer than the reference.
        zoom = min(1.3 / np.sqrt(abs(np.linalg.det(transform[:2, :2] / transform[2, 2]))), 1)
        small = shrunk(pixels, zoom)
        cutouts = [stencil.cut(small, scaling(zoom, zoom) @ transform) for stencil in self._stencils]
        if 2 * sum(cutout.is_found for cutout in cutouts) <= len(cutouts):
            raise InkdigitError("The page is not this form, or most of its fields are cut off.")
        return [replace(cutout, corners=cutout.corners / zoom) for cutout in cutouts]

    def _samples(self, stack: Sequence[PageSource]) -> Iterator[list[Floats]]:
        """In an order that no layout of fronts and backs is in step with."""
        for index in np.random.default_rng(0).permutation(len(stack))[:MOST_SAMPLES].tolist():
            with suppress(InkdigitError), confined_to_page():
                yield [cutout.ink for cutout in self.cutouts(stack[index].load().pixels)]


def _value(verdict: Verdict | None, doubt: str | None, cutout: Cutout, picture: Picture) -> Value:
    corners = np.rint(cutout.corners * picture.width / picture.pixels.shape[1]).clip(0).astype(int)
    box, crop = Box(*corners.min(0).tolist(), *corners.max(0).tolist()), crop_bytes(cutout.crop)
    if not (verdict or doubt):
        return Value("", "empty", 1.0, None, box, crop)
    verdict = (verdict or Verdict("", 0, None)).doubted(doubt)
    return Value(
        verdict.text, "unsure" if verdict.reason else "ok", round(verdict.confidence, 4), verdict.reason, box, crop
    )
