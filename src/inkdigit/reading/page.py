"""Read one picture: find glyphs, settle which way is up, and decide each number."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from inkdigit.pictures.ink import Gray
from inkdigit.pictures.turning import turn_boxes, turn_picture
from inkdigit.reading.contract import TURN_SHARES
from inkdigit.reading.ctc import best_path
from inkdigit.reading.deciding import MISFIT, Decision, decide
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.grouping import WELL_APART, Span, find_spans
from inkdigit.reading.layout import Stretch, arrange
from inkdigit.reading.models import Model
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.recognizer import View, recognize

WIDEST_GAP_WITH_PATTERN = 3  # digit heights; a pattern can tell one spread-out number from several
MOST_PIECES = 16


@dataclass(frozen=True)
class Found:
    """A number, with what is needed to place it on the page."""

    decision: Decision
    stretch: Stretch
    view: View


@dataclass(frozen=True)
class Page:
    """Numbers in reading order, on the picture once it has been turned anticlockwise by `turns` to `shape`."""

    numbers: list[Found]
    turns: int
    shape: tuple[int, ...]


def read_page(pixels: Gray, glyphs: Glyphs, model: Model, pattern: Pattern | None) -> Page:
    pages = [_read_turned(pixels, glyphs, turns, model, pattern) for turns in _plausible_turns(glyphs)]
    # Letters on their side can pass for digits, so turning must make most glyphs readable, and clearly more of them.
    needed = max(1.1 * _legible(pages[0]), 0.5 * float((glyphs.scores * glyphs.is_digit).sum()), 1.2)
    return max((page for page in pages[1:] if _legible(page) > needed), key=_legible, default=pages[0])


def _plausible_turns(glyphs: Glyphs) -> list[int]:
    """Upright, then any turn that the finder finds likelier than that."""
    votes = glyphs.scores @ np.log(glyphs.turns / TURN_SHARES + 0.05)
    return [0, *((4 - turns) for turns in (1, 2, 3) if len(glyphs) > 1 and votes[turns] > votes[0])]


def _legible(page: Page) -> float:
    """How many digits are likely to be right."""
    return sum(found.decision.confidence ** (1 / n) * n for found in page.numbers if (n := len(found.decision.text)))


def _read_turned(pixels: Gray, glyphs: Glyphs, turns: int, model: Model, pattern: Pattern | None) -> Page:
    glyphs = glyphs.moved_to(turn_boxes(glyphs.boxes, pixels.shape, turns))
    pixels = turn_picture(pixels, turns)
    stretches = arrange(glyphs, WIDEST_GAP_WITH_PATTERN if pattern else WELL_APART)
    numbers = []
    for _, row in groupby(stretches, key=lambda stretch: stretch.row):
        seen = [(x, recognize(pixels, x, model)) for x in row if (x.glyphs.scores * x.glyphs.is_digit).max() > 0.03]
        said = [(views[0].x_of(s.frame), s.character) for _, views in seen for s in best_path(views[0].frames)]
        for stretch, views in seen:
            numbers += [Found(decision, stretch, views[0]) for decision in _decisions(stretch, views, pattern, said)]
    return Page(numbers, turns, pixels.shape)


def _decisions(
    stretch: Stretch, views: list[View], pattern: Pattern | None, row: list[tuple[float, str]]
) -> list[Decision]:
    """`row` holds the place and character of everything in this stretch's row."""

    def decision_on(span: Span) -> Decision | None:
        company = "".join(character for x, character in row if not span.left <= x < span.right)
        return decide(stretch, views, span, pattern, company)

    decisions = [decision for span in find_spans(stretch, views[0]) if (decision := decision_on(span))]
    # Pieces that do not fit the pattern may fit it together, as 1234 5678 does eight digits.
    for start, first in enumerate(decisions):
        for stop in range(min(len(decisions), start + MOST_PIECES), start + 1, -1):
            if all(piece.objection == MISFIT for piece in decisions[start:stop]):
                joined = decision_on(Span(first.span.left, decisions[stop - 1].span.right))
                if joined and not joined.objection:
                    decisions[start:stop] = [joined]
                    break
    return decisions
