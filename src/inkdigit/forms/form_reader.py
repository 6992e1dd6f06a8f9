"""Read one page as a form: find each copy on it, and read its fields where they landed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.forms.alignment import AREA, WINDOW, Aligner, Alignment, Sketch
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.doubts import FAINTER, doubt_of, fainter
from inkdigit.forms.fields import Field
from inkdigit.forms.printing import Changes, Print
from inkdigit.forms.surroundings import Surroundings, has_glare
from inkdigit.pictures.blanks import is_blank
from inkdigit.pictures.ink import gray_of
from inkdigit.pictures.pixels import Picture
from inkdigit.reading.confidence import HARD_TO_READ, OK_CONFIDENCE, Verdict
from inkdigit.reading.layout import rows_of
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.regions import (
    Points,
    Reference,
    Region,
    Sides,
    bounds,
    boxes_around,
    corners_of,
    fitted_affine,
    rotation,
)
from inkdigit.reading.reporting import unread_value, value_of
from inkdigit.reading.results import Value
from inkdigit.reading.sheets import Sheet

MAX_COPIES = 12  # on one page
CHANGE_COST = 0.1  # in agreement: of two pages with one layout, that with the same words is taken
OFF_PAGE_SLACK = 0.12  # how far a box may reach over the edge, in its heights
HIDDEN, GLARE, OUTSIDE = "its box is hidden or cut off", "glare hides it", "writing outside the box"
DIVIDED = "a line divides the box: give the field its decimals"
OTHER_LABELS = "the printed labels differ from the reference: is this another form or page?"


@dataclass(frozen=True)
class Copy:
    """One page of the form, found on a picture."""

    layout: "Layout"
    alignment: Alignment
    changes: Changes

    @property
    def outline(self) -> Points:
        return self.alignment.to_page(self.layout.outline)

    def region(self, box: Sides, located: Sides | None = None) -> Region:
        """`located` is where on the flattened page it was found, if not in its own place."""
        reference = Reference(self.layout.reference, rotation(0))
        return Region(
            box,
            fitted_affine(box, self.alignment.to_page(corners_of(located or box))),
            is_fixed=True,
            reference=reference,
        )


class Layout:
    """What is known of one page of the form. Boxes are in its reference's working pixels."""

    def __init__(self, page: FormPage, number: int, pipeline: Pipeline) -> None:
        self.number, self.fields, self.reference = number, page.fields, page.reference.pixels
        zoom = self.reference.shape[1] / page.reference.width
        self.boxes = [bounds(corners_of(field.box) * zoom) for field in page.fields]
        self.aligner = Aligner(self.reference, self.boxes)
        self.outline = self.aligner.outline()
        self.surroundings = Surroundings(self.aligner.sketch, self.boxes)
        self.print = Print(self.reference, self.aligner.sketch, self.boxes, pipeline)


class FormReader:
    """Safe to call from several threads. What it makes of a page does not depend on any other page."""

    def __init__(self, form: Form, pipeline: Pipeline) -> None:
        self.form, self._pipeline = form, pipeline
        self._layouts = [Layout(page, number, pipeline) for number, page in enumerate(form.pages, 1)]

    def read(self, picture: Picture, file: str | None, page: int) -> list[Sheet]:
        """Raises InkdigitError for a page that is not this form. A blank one, such as a sheet's back, has no fields."""
        return [self._sheet(picture, copy, file, page) for copy in self.copies(picture)] or [Sheet(file, page)]

    def copies(self, picture: Picture) -> list[Copy]:
        """Top to bottom and left to right."""
        height, width = picture.pixels.shape[:2]
        if min(height, width) * min(math.sqrt(AREA / (height * width)), 1) < 2 * WINDOW:
            raise InkdigitError(f"The page is not this form: it has only {picture.width} x {picture.height} pixels.")
        sketch, copies = Sketch(picture.pixels), list[Copy]()
        while len(copies) < MAX_COPIES and (copy := self._best_copy(picture, sketch)):
            copies.append(copy)
            if not (sketch := sketch.without(copy.outline)).could_hold(copy.alignment):
                break
        if not copies and not is_blank(gray_of(picture.pixels)):
            raise InkdigitError("The page is not this form.")
        return [copies[index] for row in rows_of(boxes_around([copy.outline for copy in copies])) for index in row]

    def _best_copy(self, picture: Picture, sketch: Sketch) -> Copy | None:
        copies = [
            Copy(layout, alignment, layout.print.changes(picture.pixels, alignment))
            for layout in self._layouts
            if (alignment := layout.aligner.align(sketch))
        ]
        return max(copies, key=lambda x: x.alignment.agreement - CHANGE_COST * math.log1p(x.changes.runs), default=None)

    def _sheet(self, picture: Picture, copy: Copy, file: str | None, page: int) -> Sheet:
        layout, values, verdicts = copy.layout, dict[str, Value](), dict[str, Verdict]()
        for index, (field, box) in enumerate(zip(layout.fields, layout.boxes, strict=True)):
            region = copy.region(box, located := layout.surroundings.located(box, copy.alignment))
            if field.crop_only:
                values[field.name] = unread_value(picture, region)
                continue
            verdicts[field.name] = verdict = self._verdict(picture, copy, region, field)
            value = self._value(picture, copy, index, region, verdict)
            if not located or _is_cut_off(region, picture):
                value = replace(value, status="unsure", confidence=0, reason=HIDDEN, alternatives={})
            values[field.name] = value
        values |= {name: values[name].doubted(FAINTER) for name in fainter(verdicts) if not values[name].reason}
        if values and all(value.reason == HIDDEN for value in values.values()):
            raise InkdigitError("The page is not this form, or all of its fields are hidden or cut off.")
        doubt = OTHER_LABELS if copy.changes.labels >= min(2, len(values) or 1) else None
        return Sheet(
            file, page, values, form_page=copy.layout.number, has_other_print=bool(copy.changes.runs), doubt=doubt
        )

    def _verdict(self, picture: Picture, copy: Copy, region: Region, field: Field) -> Verdict:
        verdict = self._pipeline.read(picture.pixels, region, field)
        if verdict.text:
            return verdict
        if not (ink := copy.layout.surroundings.new_ink(region.box, copy.alignment)):
            return _as_blank(verdict) if verdict.reason == HARD_TO_READ else verdict
        if 2 * (ink[3] - ink[1]) > region.box[3] - region.box[1]:
            return verdict
        enlarged = self._pipeline.read(picture.pixels, region, field, ink)  # it may be too small to see in the box
        return enlarged if enlarged.text else verdict

    def _value(self, picture: Picture, copy: Copy, index: int, region: Region, verdict: Verdict) -> Value:
        """With any doubt that the box and what lies around it raise."""
        page, layout = picture.pixels, copy.layout
        field, box = layout.fields[index], region.box
        may_be_cents = len(verdict.text) > 2 and verdict.text.isdigit() and field.decimals is None and not field.pattern
        doubt = DIVIDED if may_be_cents and layout.surroundings.is_divided(box) else doubt_of(verdict, field)
        value = value_of(verdict, picture, region, field).doubted(None if verdict.reason else doubt)
        if has_glare(page, region.corners()):
            return value.doubted(GLARE)
        for place in layout.surroundings.written_beside(index, copy.alignment):
            beside = self._pipeline.read(page, copy.region(place), field)
            if (
                beside.text
                and beside.text != verdict.text
                and (not beside.reason or (not verdict.text and 2 * beside.candidates[0].probability > 1))
            ):
                around = bounds(np.array([corners_of(box), corners_of(place)]))
                shown = verdict if verdict.text and not verdict.reason else beside
                return value_of(shown, picture, replace(region, box=around), field).doubted(OUTSIDE)
        return value


def _as_blank(verdict: Verdict) -> Verdict:
    """A box with no new ink is doubtful only as far as the recogniser names a number for it."""
    confidence = 1 - sum(candidate.probability for candidate in verdict.candidates if candidate.text)
    return replace(verdict, confidence=confidence, reason=None) if confidence >= OK_CONFIDENCE else verdict


def _is_cut_off(region: Region, picture: Picture) -> bool:
    corners = region.corners()
    slack = np.linalg.norm(corners[3] - corners[0]) * OFF_PAGE_SLACK
    return bool(corners.min() < -slack or (corners > np.add(picture.pixels.shape[1::-1], slack)).any())
