"""Read one picture: find glyphs, settle which way is up, and decide each number."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from inkdigit.pictures.ink import Gray
from inkdigit.pictures.turning import turn_boxes, turn_picture
from inkdigit.reading.contract import TURN_SHARES
from inkdigit.reading.ctc import best_path
from inkdigit.reading.deciding import MISFIT, TOUCHES_LETTERS, Decision, decide
from inkdigit.reading.finder import find_glyphs
from inkdigit.reading.glyphs import Glyphs
from inkdigit.reading.grouping import WELL_APART, Span, find_spans
from inkdigit.reading.layout import Stretch, arrange
from inkdigit.reading.models import Model
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.recognizer import View, recognize

WIDEST_GAP_WITH_PATTERN = 3  # digit heights; a pattern can tell one spread-out number from several
MOST_PIECES = 16
UPRIGHT_BONUS, VOTE_WEIGHT, MANY_LEGIBLE = 1.5, 0.1, 15  # in legible characters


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


def read_page(pixels: Gray, finder: Model, recognizer: Model, pattern: Pattern | None) -> Page:
    page = _best_way_up(pixels, find_glyphs(pixels, finder), recognizer, pattern)
    if page.turns % 2 == 0:
        return page
    # On its side a 1 looks like a dash, so the finder must look again.
    upright = turn_picture(pixels, page.turns)
    return replace(_read_turned(upright, find_glyphs(upright, finder), 0, recognizer, pattern), turns=page.turns)


def _best_way_up(pixels: Gray, glyphs: Glyphs, model: Model, pattern: Pattern | None) -> Page:
    """Upright, unless another way up is clearly better in the view of both networks together."""
    upright = _read_turned(pixels, glyphs, 0, model, pattern)
    if len(glyphs) < 2:
        return upright
    # For each turn that would right the page, the finder's log odds against upright.
    odds = np.log(glyphs.turns / TURN_SHARES + 0.05)[:, [0, 3, 2, 1]]
    odds -= odds[:, :1].copy()
    odds[:, 2] *= glyphs.is_digit  # small letters on their heads look like other letters
    votes = glyphs.scores @ odds
    digits = float(glyphs.scores @ glyphs.is_digit)
    # The finder sees only weakly that a page is on its head, so a poor reading is reason enough to try that.
    votes_needed = (0, 0, -1.5 * len(glyphs) if _legibility(upright) < 0.7 * digits else 0, 0)
    turned = [_read_turned(pixels, glyphs, t, model, pattern) for t in (1, 2, 3) if votes[t] > votes_needed[t]]

    def merit(page: Page) -> float:
        return float(_legibility(page) + VOTE_WEIGHT * votes[page.turns] + UPRIGHT_BONUS * (page.turns == 0))

    # Letters on their side can pass for digits, so a turn needs a very sure finder, or to make many digits legible.
    many = min(0.4 * digits, MANY_LEGIBLE)
    plausible = [x for x in turned if votes[x.turns] > 10 + len(glyphs) or _legibility(x) > many]
    return max([upright, *plausible], key=merit)


def _legibility(page: Page) -> float:
    """How many more characters are likely to be right than wrong."""
    lengths = ((len(found.decision.text), found.decision.confidence) for found in page.numbers)
    return float(sum(length * (2 * confidence ** (1 / length) - 1) for length, confidence in lengths if length))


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

    decisions = _doubting_loose_ends({span: decision_on(span) for span in find_spans(stretch, views[0])}, row)
    # Pieces that do not fit the pattern may fit it together, as 1234 5678 does eight digits.
    for start, first in enumerate(decisions):
        for stop in range(min(len(decisions), start + MOST_PIECES), start + 1, -1):
            if all(piece.objection == MISFIT for piece in decisions[start:stop]):
                joined = decision_on(Span(first.span.left, decisions[stop - 1].span.right))
                if joined and not joined.objection:
                    decisions[start:stop] = [joined]
                    break
    return decisions


def _doubting_loose_ends(said: dict[Span, Decision | None], row: list[tuple[float, str]]) -> list[Decision]:
    """What began like digits but was then left out may be the rest of the number beside it."""
    loose_ends = {
        end
        for span, decision in said.items()
        if not decision and any(character.isdigit() for x, character in row if span.left <= x < span.right)
        for end in (span.left, span.right)
    }
    return [
        replace(x, objection=x.objection or TOUCHES_LETTERS) if loose_ends & {x.span.left, x.span.right} else x
        for x in filter(None, said.values())
    ]
