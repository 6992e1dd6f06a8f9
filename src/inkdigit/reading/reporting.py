"""Turn a read page into results, with boxes in the pixels of the user's picture."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Indel

from inkdigit.pictures.pixels import Picture
from inkdigit.pictures.thumbnails import thumbnail
from inkdigit.reading.confidence import Verdict
from inkdigit.reading.decoding import SEVERAL
from inkdigit.reading.page import Page
from inkdigit.reading.regions import Points, Region, apply, bounds
from inkdigit.reading.results import PLACES, RUNNERS_UP, Box, Character, Reading, Value
from inkdigit.reading.rules import Rule
from inkdigit.reading.spotting import Found

MOST_ALTERNATIVES = 8
THUMBNAIL_MARGIN = 0.25  # in heights of the box


def report(page: Page, picture: Picture, file: str | None, page_number: int) -> Reading:
    rows = [
        [x for found in row for x in _numbers(found, place, page, picture)] for place, row in enumerate(page.rows, 1)
    ]
    numbers = tuple(number for row in rows for number in row)
    return Reading(
        file=file,
        page=page_number,
        width=picture.width,
        height=picture.height,
        text="\n".join(" ".join(number.text for number in row if number.text) for row in rows),
        status="empty" if not numbers else "ok" if all(number.status == "ok" for number in numbers) else "unsure",
        confidence=round(math.prod(number.confidence for number in numbers), PLACES),
        numbers=numbers,
    )


def box_on(picture: Picture, corners: Points) -> Box:
    """Around points in the picture's working pixels."""
    (left, top, right, bottom), (rows, columns) = bounds(corners), picture.pixels.shape[:2]
    across, down = _span(left, right, columns, picture.width), _span(top, bottom, rows, picture.height)
    return Box(across[0], down[0], across[1], down[1])


def _span(start: float, stop: float, working: int, size: int) -> tuple[int, int]:
    first = min(max(math.floor(start * size / working), 0), size - 1)
    return first, min(max(math.ceil(stop * size / working), first + 1), size)


def unread_value(picture: Picture, region: Region, margin: float = THUMBNAIL_MARGIN) -> Value:
    """Only its place and its thumbnail, with some paper on each side where a missed point or digit would show."""
    left, top, right, bottom = region.box
    margin *= bottom - top
    shown = region.corners((left - 2 * margin, top - margin, right + 2 * margin, bottom + margin))
    corners = np.rint(region.corners() * picture.width / picture.pixels.shape[1]).astype(int).tolist()
    return Value(
        "", "empty", 1.0, None, box_on(picture, region.corners()), thumbnail(picture.pixels, shown), corners=corners
    )


def value_of(verdict: Verdict, picture: Picture, region: Region, rule: Rule) -> Value:
    text, others = rule.spelled(verdict.text), dict[str, float]()
    confidence = verdict.confidence
    for other, p in list(verdict.alternatives().items())[:MOST_ALTERNATIVES]:
        if (other := rule.spelled(other)) != text:
            others[other] = others.get(other, 0) + p
    value = replace(
        unread_value(picture, region),
        text=text,
        status="unsure" if verdict.reason else "ok" if text else "empty",
        confidence=round(confidence, PLACES),
        reason=verdict.reason,
        alternatives=others,
    )
    return value.doubted(SEVERAL) if " " in text else value


def values_of(page: Page, picture: Picture) -> dict[str, Value]:
    """The numbers of a page as a table has them."""
    values = []
    for found in (found for row in page.rows for found in row):
        crop = unread_value(
            picture, page.on_picture(replace(found.region, box=found.verdict.box or found.region.box))
        ).crop
        values += [replace(x, crop=crop, characters=()) for x in _numbers(found, 0, page, picture)]
    return {str(place): value for place, value in enumerate(values, 1)}


def _numbers(found: Found, row: int, page: Page, picture: Picture) -> Iterator[Value]:
    """One for each that the region holds."""
    verdict = found.verdict
    others = sorted(verdict.alternatives().items(), key=lambda item: -item[1])
    corners = [
        apply(page.back, found.region.corners(tuple(verdict.view.boxes[frame].tolist()))) for frame in verdict.frames
    ]
    characters = [
        Character(character, box_on(picture, own), round(confidence, PLACES))
        for character, own, confidence in zip(verdict.text, corners, _confidences(verdict, others), strict=True)
    ]
    texts, start = verdict.text.split(" "), 0
    for text in texts:
        own = slice(start, (start := start + len(text) + 1) - 1)
        yield Value(
            text=text,
            row=row,
            box=box_on(picture, np.array(corners[own]) if text else apply(page.back, found.corners)),
            confidence=round(verdict.confidence, PLACES),
            status="unsure" if verdict.reason else "ok",
            reason=verdict.reason,
            alternatives=dict(others[:RUNNERS_UP]) if len(texts) == 1 else {},
            characters=tuple(characters[own]),
        )


def _confidences(verdict: Verdict, others: list[tuple[str, float]]) -> list[float]:
    """For each character: the value's confidence, plus that of the other texts which have this character too."""
    confidences = [verdict.confidence] * len(verdict.text)
    for other, p in others:
        for start, _, length in Indel.editops(verdict.text, other).as_matching_blocks():
            for index in range(start, start + length):
                confidences[index] += p
    return [min(confidence, 1.0) for confidence in confidences]
