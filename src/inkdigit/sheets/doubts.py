"""What the shape of a field's writing says against a value, however clearly its digits read."""

import cv2
import numpy as np

from inkdigit.pictures.ink import Floats, Gray
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.grouping import WELL_APART
from inkdigit.reading.layout import typical_height
from inkdigit.sheets.fields import Field
from inkdigit.sheets.stencil import Ruling

EMPTY_CELL = 1.25  # a gap of this many cells
LONGEST_STROKE = 1.45  # in heights of a digit
SLASH_LEAN = 0.6  # across, for each step down; about 30 degrees
SEVERAL = "more than one number"


def doubt_from_shape(text: str, ink: Floats, gap: int, glyphs: Glyphs, field: Field, ruling: Ruling) -> str | None:
    """`gap` is the widest in the writing, in pixels."""
    if ruling.cell_width:
        if gap > EMPTY_CELL * ruling.cell_width:
            return "an empty cell among the digits"
    elif gap > WELL_APART * typical_height(glyphs):
        return SEVERAL
    if text == "1" and abs((moments := cv2.moments(ink))["mu11"]) > SLASH_LEAN * moments["mu02"]:
        return "may be a slash"
    # Two digits may just have a cell each. A pattern or a list says what the number looks like.
    is_unexplained = (
        field.decimals is None and not (field.pattern or field.allowed) and text.isdigit() and len(text) > 2
    )
    if is_unexplained and (x := ruling.divider) and ink[:, :x].any() and ink[:, x:].any():
        return "a printed line parts it: state the field's decimals"
    return None


def has_long_stroke(picture: Gray, glyphs: Glyphs) -> bool:
    """A straight one, which no digit has."""
    height = round(typical_height(glyphs))
    length = round(LONGEST_STROKE * height)
    lines = cv2.HoughLinesP(
        (picture < 170).astype(np.uint8), 1, np.pi / 120, height, minLineLength=length, maxLineGap=1
    )
    return lines is not None and len(lines) > 0


def has_two_rows(glyphs: Glyphs) -> bool:
    boxes = glyphs.boxes[glyphs.scores > 0.7]
    return bool(len(boxes)) and bool(boxes[:, 1].max() > boxes[:, 3].min())
