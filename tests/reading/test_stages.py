"""Each stage alone, with a fake network where it needs one."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.reading import contract
from inkdigit.reading.confidence import UNFITTED, judge
from inkdigit.reading.contract import ALPHABET, CELL, CLASS_OF, CROP_HEIGHT, FRAME_VALUES, WRITING_HEIGHT
from inkdigit.reading.crops import crop
from inkdigit.reading.decoding import NUMBER, decode, parse
from inkdigit.reading.detection import detections, search
from inkdigit.reading.layout import rows_of
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.poses import righted
from inkdigit.reading.recognition import recognize, refocused
from inkdigit.reading.regions import Region, apply, bounds
from inkdigit.reading.rules import Rule


def frames_of(*characters):
    """Each is a character, or the chances of several. _ is CTC's blank."""
    columns = [x if isinstance(x, dict) else {x: 1} for character in characters for x in (character, "_")]
    return np.array([[column.get(name, 0) for name in "_" + ALPHABET] for column in columns], np.float32)


def bar_detector(contrast):
    """Takes every dark bar of a height that it answers for to be a number."""
    cells = np.full((contract.CELL_VALUES, contrast.shape[1] // CELL, contrast.shape[2] // CELL), -9, np.float32)
    rows, columns = np.nonzero(contrast[0] < -0.2)
    if len(rows) and contract.LEAST_HEIGHT <= (height := np.ptp(rows) + 1) <= contract.SURE_HEIGHTS[1]:
        middle, line = (rows.min() + height / 2), int(rows.mean() // CELL)
        own = np.arange(columns.min() // CELL + 1, columns.max() // CELL)
        x = (own + 0.5) * CELL
        cells[contract.NUMBER, line, own], cells[contract.SLOPE] = 9, 0
        cells[contract.LOG_HEIGHT], cells[contract.TO_MIDDLE] = (
            math.log(height / contract.USUAL_HEIGHT),
            (middle - (line + 0.5) * CELL) / height,
        )
        cells[contract.TO_START, line, own], cells[contract.TO_END, line, own] = (
            (x - columns.min()) / height,
            (columns.max() + 1 - x) / height,
        )
    _, height, width = cells.shape
    return (
        cells.reshape(-1, height // 2, 2, width // 2, 2).transpose(0, 2, 4, 1, 3).reshape(-1, height // 2, width // 2)
    )


@pytest.mark.parametrize("box", [(304, 208, 352, 224), (96, 320, 416, 448), (0, 0, 96, 32)])
def test_the_detector_finds_writing_of_any_size_in_its_place(box):
    page = np.full((800, 1000), 255, np.uint8)
    page[box[1] : box[3], box[0] : box[2]] = 0
    (found,) = detections(search(page, bar_detector))
    assert bounds(found.region.corners()) == pytest.approx(box, abs=(box[3] - box[1]) / 8)


def test_the_finest_level_is_searched_only_around_small_writing():
    page, sizes = np.full((800, 1000), 255, np.uint8), []
    page[208:224, 304:352] = 0
    search(page, lambda contrast: sizes.append(contrast[0].size) or bar_detector(contrast))
    assert 0 < sizes[-1] < page.size / 20
    assert sum(sizes) < page.size / 2


@pytest.mark.parametrize(("paper", "ink", "channel"), [(250, 20, 0), (90, 60, 0), ((20, 150, 40), (230, 40, 40), 1)])
def test_a_crop_shows_ink_at_full_strength_whatever_its_colour(paper, ink, channel):
    page = np.full((200, 300, *np.shape(paper)), paper, np.uint8)
    page[74:126, 140:146] = ink
    channels = crop(page, Region.along((120, 74, 172, 126))).channels
    rows, columns = np.nonzero(channels[channel] > 0.8)
    assert (rows.min(), rows.max() + 1) == ((CROP_HEIGHT - WRITING_HEIGHT) / 2, (CROP_HEIGHT + WRITING_HEIGHT) / 2)
    assert (channels[contract.MASK, rows, columns] == contract.IN_RUN).all()


def ink_recognizer(channels):
    """Says 1 at the middle of all the ink, with its box."""
    frames = np.zeros((channels.shape[2] // contract.FRAME_WIDTH, FRAME_VALUES), np.float32)
    frames[:, 0] = 30
    rows, columns = np.nonzero(channels[contract.INK] > 0.5)
    frame = int(columns.mean() // contract.FRAME_WIDTH)
    middle = ((frame + 0.5) * contract.FRAME_WIDTH, CROP_HEIGHT / 2) * 2
    frames[frame, CLASS_OF["1"]] = 60
    frames[frame, contract.SIDES] = (
        np.subtract((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), middle) / WRITING_HEIGHT
    )
    return frames.reshape(-1, contract.FRAMES_PER_STRIDE * FRAME_VALUES).T[:, None]


@pytest.mark.parametrize("writing", [(150, 190, 156, 220), (150, 70, 160, 260)], ids=["small", "overflowing"])
def test_writing_is_located_and_drawn_to_size_before_it_is_read(writing):
    page = np.full((400, 400), 255, np.uint8)
    page[writing[1] : writing[3], writing[0] : writing[2]] = 0
    region = Region.along((100, 100, 300, 240), is_fixed=True)
    view = refocused(recognize(page, region, ink_recognizer), ink_recognizer)
    assert view.writing == pytest.approx(writing, abs=(writing[3] - writing[1]) / 12)
    assert view.crop.zoom[1] * (writing[3] - writing[1]) == pytest.approx(WRITING_HEIGHT, rel=0.25)


@pytest.mark.parametrize(
    ("labels", "text", "flaw"),
    [
        ("100.-", "100", None), ("-.5", "-.5", None), ("+4", "+4", None),
        ("/10", "10", "follows a slash"), ("3/4/25", "3/4/25", None),
        ("7½", "7½", None), ("? 12 ?", "12", None), ("1 2", "1 2", None), ("50?", "50", "touches letters"),
        ("# 3", "3", "crossed out"), ("?", "", "not a number"), ("", "", None),
    ],
)  # fmt: skip
def test_labels_are_parsed_into_numbers(labels, text, flaw):
    assert parse(labels) == (text, flaw)


@given(
    st.lists(
        st.dictionaries(st.sampled_from("_" + ALPHABET), st.floats(0.01, 1), min_size=1, max_size=3),
        max_size=5,
        min_size=1,
    )
)
def test_any_frames_give_ranked_candidates_that_are_numbers(columns):
    frames = frames_of(*({name: p / sum(column.values()) for name, p in column.items()} for column in columns))
    candidates = decode([frames], Rule(range=(0, 10)))
    chances = [candidate.probability for candidate in candidates]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1.0001
    assert all(NUMBER.fullmatch(number) for candidate in candidates for number in candidate.text.split())


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (Rule(), "71"),
        (Rule(range=(0, 20)), "11"),
        (Rule(pattern=Pattern(r"\d4")), "74"),
        (Rule(allowed=frozenset({"14"})), "14"),
    ],
)
def test_a_rule_chooses_among_the_candidates(rule, text):
    assert decode([frames_of({"7": 0.6, "1": 0.4}, {"1": 0.7, "4": 0.3})], rule)[0].text == text


def test_confidence_covers_the_marks_but_not_their_spelling():
    def verdict(mark):
        return judge(decode([frames_of("7", mark, "5")], Rule()), None, None, Rule(), UNFITTED)

    assert verdict({".": 0.6, ",": 0.4}).reason is None
    assert verdict({".": 0.6, "_": 0.4}).reason == "hard to read"


def test_rows_follow_writing_that_climbs():
    boxes = np.array(
        [(60 * x, 50 * y - 4 * x, 60 * x + 40, 50 * y - 4 * x + 20) for x in range(5) for y in range(2)], float
    )
    assert rows_of(boxes) == [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9]]


@pytest.mark.parametrize("pose", range(5))
def test_a_posed_page_is_righted_and_its_places_lead_back(pose):
    upright = np.arange(12, dtype=np.uint8).reshape(3, 4)
    posed = upright[:, ::-1] if pose == contract.MIRRORED else np.rot90(upright, pose)
    pixels, back = righted(posed, pose)
    x, y = apply(back, np.array([2.5, 0.5])).astype(int)
    assert (pixels.tolist(), posed[y, x]) == (upright.tolist(), upright[0, 2])
