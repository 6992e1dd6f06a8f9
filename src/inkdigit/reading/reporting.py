"""Turn a read page into results, with boxes in the pixels of the user's picture."""

import math
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Indel

from inkdigit.pictures.decoding import Picture
from inkdigit.pictures.turning import turn_boxes
from inkdigit.reading.bands import turned
from inkdigit.reading.ctc import align
from inkdigit.reading.deciding import HARD_TO_READ, OK_CONFIDENCE, Decision
from inkdigit.reading.glyphs import Numbers
from inkdigit.reading.grouping import character_box
from inkdigit.reading.page import Found, Page
from inkdigit.reading.results import Alternative, Box, Character, Number, Reading

RUNNERS_UP = 3


def report(page: Page, picture: Picture, file: str | None, page_number: int) -> Reading:
    rows = [
        [_number(found, row, page, picture) for found in members]
        for row, (_, members) in enumerate(groupby(page.numbers, key=lambda found: found.stretch.row), 1)
    ]
    numbers = tuple(number for row in rows for number in row)
    return Reading(
        file=file,
        page=page_number,
        width=picture.width,
        height=picture.height,
        text="\n".join(" ".join(number.text for number in row if number.text) for row in rows),
        status="empty" if not numbers else "ok" if all(number.status == "ok" for number in numbers) else "unsure",
        confidence=round(math.prod(number.confidence for number in numbers), 4),
        numbers=numbers,
    )


def _number(found: Found, row: int, page: Page, picture: Picture) -> Number:
    decision, text = found.decision, found.decision.text
    boxes = _to_picture(_character_boxes(found), found.stretch.angle, page, picture)
    reason = decision.objection or (HARD_TO_READ if decision.confidence < OK_CONFIDENCE else None)
    # The calibrated doubt is shared among the other texts as the recogniser would share its own.
    others = list(decision.chances.items())[1:]
    scale = min((1 - decision.confidence) / max(1 - decision.chances.get(text, 0), 1e-4), 1e3)
    others = [(other, min(p * scale, decision.confidence)) for other, p in others]
    return Number(
        text=text,
        row=row,
        box=Box(*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist()),
        confidence=round(decision.confidence, 4),
        status="unsure" if reason else "ok",
        reason=reason,
        runners_up=tuple(Alternative(other, round(p, 4)) for other, p in others[:RUNNERS_UP] if p >= 1e-4),
        characters=tuple(
            Character(character, Box(*box), round(confidence, 4))
            for character, box, confidence in zip(
                text, boxes.tolist(), _character_confidences(decision, others), strict=False
            )
        ),
    )


def _character_boxes(found: Found) -> Numbers:
    span, view, text = found.decision.span, found.view, found.decision.text
    frames, first = view.between(span.left, span.right), view.frame_at(span.left)
    if not text:  # all crossed out
        return found.stretch.glyphs.between(span.left, span.right).boxes
    places = zip(text, align(frames, text), strict=True)
    return np.array([character_box(character, view.x_of(first + frame), found.stretch) for character, frame in places])


def _character_confidences(decision: Decision, others: list[tuple[str, float]]) -> list[float]:
    """The number's confidence, plus that of the other texts which have this character too."""
    text = decision.text
    confidences = [decision.confidence] * len(text)
    for other, p in others:
        for start, _, length in Indel.editops(text, other).as_matching_blocks():
            for index in range(start, start + length):
                confidences[index] += p
    return [min(confidence, 1.0) for confidence in confidences]


def _to_picture(boxes: Numbers, angle: float, page: Page, picture: Picture) -> np.ndarray:
    centres, half = turned((boxes[:, :2] + boxes[:, 2:]) / 2, angle), (boxes[:, 2:] - boxes[:, :2]) / 2
    boxes = turn_boxes(np.concatenate([centres - half, centres + half], axis=1), page.shape, -page.turns)
    size = np.array([picture.width, picture.height])
    boxes = boxes * np.tile(size / picture.pixels.shape[::-1], 2)
    low = np.clip(np.floor(boxes[:, :2]), 0, size - 1)
    return np.concatenate([low, np.clip(np.ceil(boxes[:, 2:]), low + 1, size)], axis=1).astype(int)
