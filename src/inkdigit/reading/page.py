"""Read a page that nobody has described: detect its numbers, settle which way is up, and put them in order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkdigit.pictures.ink import Pixels, gray_of
from inkdigit.reading.contract import NUMERALS, RULE_DOWN
from inkdigit.reading.detection import Detection, Level, detections, search
from inkdigit.reading.layout import rows_of
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.poses import POSE_SAMPLE, righted, votes
from inkdigit.reading.recognition import recognize
from inkdigit.reading.regions import Affine, Region, apply, boxes_around, rotation, whole
from inkdigit.reading.rules import Rule, digits_of
from inkdigit.reading.spotting import NUMBER_ODDS, Found, first_readings, number_odds, spanning, spot_numbers

SNIPPET = 0.35  # the share of its height that its writing fills
THUMBNAIL = 48  # pixels on the longer side of a data set's picture, which is taken to hold a number
UPRIGHT_BONUS, VOTE_WEIGHT = 3.5, 0.25  # in legible digits; and for each of the detector's log odds
LEAST_VOTE, NEAR_VOTE = 2, 0.8  # with which a pose is tried: in log odds, and as a share of the best
WIDEST_GROUP_GAP = 3  # in heights; a pattern can tell one spread-out number from several
MAX_GROUPS = 16
SHOW_THROUGH = 0.25  # how dark the back of a sheet shows at most, beside black ink or the ink on its front
TURNED = "may be turned or mirrored"


@dataclass(frozen=True)
class Page:
    """The numbers on the upright `pixels`, and all that the detector saw. `back` leads to the page as it came."""

    numbers: list[Found]
    pixels: Pixels
    back: Affine
    levels: list[Level]
    detections: list[Detection]

    @cached_property
    def skew(self) -> float:
        angles = [np.arctan2(x.region.to_page[1, 0], x.region.to_page[0, 0]) for x in self.detections]
        lengths = [x.score * x.length for x in self.detections]
        return float(np.average(angles, weights=lengths)) if angles else 0.0

    @cached_property
    def rows(self) -> list[list[Found]]:
        boxes = boxes_around([apply(rotation(-self.skew), found.corners) for found in self.numbers])
        return [[self.numbers[index] for index in row] for row in rows_of(boxes)]

    def on_picture(self, region: Region) -> Region:
        return replace(region, to_page=self.back @ np.vstack([region.to_page, (0, 0, 1)]))


def read_page(pixels: Pixels, pipeline: Pipeline, rule: Rule) -> Page:
    page, doubt = _best_way_up(_searched(pixels, 0, pipeline), pipeline, rule)
    numbers = spot_numbers(page.pixels, page.detections, pipeline, rule)
    page = replace(page, numbers=[found.doubted(doubt) for found in numbers])
    if _shows_through(page):
        return replace(page, numbers=[])
    page = replace(page, numbers=_read_as_snippet(page, pipeline, rule) or page.numbers)
    if not rule.pattern:
        return page
    return replace(
        page, numbers=[x for row in page.rows for x in _with_groups_joined(page.pixels, row, pipeline, rule)]
    )


def _searched(pixels: Pixels, pose: int, pipeline: Pipeline) -> Page:
    """With no numbers yet."""
    upright, back = righted(pixels, pose)
    detected = detections(levels := search(upright, pipeline.detector))
    levels = [replace(level, cells=level.cells[: RULE_DOWN + 1].copy()) for level in levels]  # all that tables need
    return Page([], upright, back, levels, detected)


def _best_way_up(upright: Page, pipeline: Pipeline, rule: Rule) -> tuple[Page, str | None]:
    """The detector proposes, and the recogniser decides on a sample. A lone digit is always upright.

    Also any doubt that is left.
    """
    odds = votes(upright.detections)
    if not (poses := [pose for pose, vote in enumerate(odds) if vote > max(NEAR_VOTE * max(odds), LEAST_VOTE)]):
        return upright, None
    sample = first_readings(upright.pixels, upright.detections, pipeline, rule, POSE_SAMPLE)
    if len(sample) == 1 and len(sample[0].verdict.text) == 1 and not sample[0].verdict.reason:
        return upright, None
    vote, gain, best = 0.0, 0.0, upright
    for pose in poses:
        page = _searched(upright.pixels, pose, pipeline)
        legibility = _legibility(first_readings(page.pixels, page.detections, pipeline, rule, POSE_SAMPLE))
        own = VOTE_WEIGHT * odds[pose], legibility - _legibility(sample)
        if (len(page.detections) > 1 or legibility > 1) and (best is upright or sum(own) > vote + gain):
            (vote, gain), best = own, page
        del page  # before the next one is made
    return (best, None) if vote + gain > UPRIGHT_BONUS else (upright, TURNED if gain > 0 else None)


def _legibility(numbers: list[Found]) -> float:
    """How many digits are likely to be right."""
    return sum(found.merit**2 * sum(c in NUMERALS for c in found.verdict.text) for found in numbers)


def _shows_through(page: Page) -> bool:
    """Faint writing in a mirror is on the back of the sheet."""
    is_mirrored = page.back[0, 0] < 0 < page.back[1, 1]
    return bool(is_mirrored and all(found.verdict.view.crop.strength < SHOW_THROUGH for found in page.numbers))


def _read_as_snippet(page: Page, pipeline: Pipeline, rule: Rule) -> list[Found]:
    """A picture that was cut out around one number is a box like any other, if the detector missed some of it."""
    is_settled = len(page.numbers) == 1 and not page.numbers[0].verdict.reason and len(page.detections) == 1
    if is_settled or len(page.numbers) > 2:
        return []
    (height, width), seen = page.pixels.shape[:2], np.reshape([x.box for x in page.detections], (-1, 4))
    is_thumbnail = max(height, width) <= THUMBNAIL and not page.numbers
    if not (is_thumbnail or (seen[:, 3] - seen[:, 1]).max(initial=0) > SNIPPET * height):
        return []
    region = whole_picture(page.pixels)
    verdict = pipeline.judged(recognize(page.pixels, region, pipeline.recognizer), rule, None, is_number=True)
    known = sum(len(digits_of(found.verdict.text)) for found in page.numbers)
    is_number = is_thumbnail or number_odds(verdict) > NUMBER_ODDS
    if not (is_number and verdict.view.crop.strength and len(digits_of(verdict.text)) > known):
        return []
    verdict = pipeline.settled(verdict, rule, None, is_number=True)
    return [Found(region, verdict)] * (len(digits_of(verdict.text)) > known)


def whole_picture(pixels: Pixels) -> Region:
    """As one box. Its sides are paper."""
    gray = gray_of(pixels)
    is_light = gray[:, [0, -1]].mean() < (int(gray.min()) + int(gray.max())) / 2
    return Region.along(whole(gray), is_fixed=True, is_light=bool(is_light))


def _with_groups_joined(pixels: Pixels, row: list[Found], pipeline: Pipeline, rule: Rule) -> list[Found]:
    """Numbers that do not fit the pattern may fit it together, as 1234 5678 does eight digits."""
    row = list(row)
    for start in range(len(row)):
        for stop in range(min(len(row), start + MAX_GROUPS), start + 1, -1):
            texts = [found.verdict.text for found in row[start:stop]]
            if not all(map(rule.objection, texts)) or rule.objection("".join(texts).replace(" ", "")):
                continue
            boxes = boxes_around([found.corners for found in row[start:stop]])
            if (boxes[1:, 0] - boxes[:-1, 2]).max() < WIDEST_GROUP_GAP * (boxes[:, 3] - boxes[:, 1]).max():
                region = replace(spanning(row[start:stop]), is_fixed=True)
                if not rule.objection((verdict := pipeline.read(pixels, region, rule)).text):
                    row[start:stop] = [Found(region, verdict)]
                    break
    return row
