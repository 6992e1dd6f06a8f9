import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inkdigit
from inkdigit.pictures.pen_strokes import KEPT_POINTS, packed
from inkdigit.reading.contract import ALPHABET
from inkdigit.reading.ctc import text_probabilities
from inkdigit.reading.drawings import spelled

from writing import ones_and_slashes, pen_strokes, two_lines


@pytest.mark.parametrize("text", ["7", "1", "111", "40", "-7.4", "100", "4170417041"])
def test_strokes_are_read_as_one_number(text):
    reading = inkdigit.read(pen_strokes(text))
    assert (reading.text, [x.text for x in reading.numbers[0].characters]) == (text, list(text))


def test_size_place_and_the_number_of_points_do_not_matter():
    strokes = [np.array(stroke) for stroke in pen_strokes("740")]
    dense = [np.concatenate(np.linspace(x[:-1], x[1:], 500, axis=1)) for x in strokes]
    for each in ([x / 1000 for x in strokes], tuple(x * 30 - 5000 for x in strokes), dense, [[], *strokes]):
        assert inkdigit.read(each).text == "740"


def test_boxes_are_in_the_strokes_coordinates():
    strokes = pen_strokes("74")
    seven, four = inkdigit.read(strokes).numbers[0].characters
    for character, points in ((seven, np.array(strokes[0])), (four, np.concatenate(strokes[1:]))):
        assert np.abs(np.subtract(character.box, [*points.min(0), *points.max(0)])).max() < 20


def test_digits_far_apart_are_still_one_number():
    assert inkdigit.read(pen_strokes("7  4")).text == "74"


@pytest.mark.parametrize("strokes", [[], [[]], [[(3, 3)]], [[(0, 0), (90, 0)]]])
def test_nothing_a_dot_or_a_dash_is_empty(strokes):
    assert (inkdigit.read(strokes).status, inkdigit.read(strokes).text) == ("empty", "")


def test_two_lines_are_unsure():
    assert inkdigit.read(two_lines()).numbers[0].reason == "more than one number"


def test_a_crossed_out_number_and_a_misfit_are_unsure():
    zigzag = [(20 + 12 * index, 20 + index % 2 * 100) for index in range(14)]
    assert inkdigit.read([*pen_strokes("74"), zigzag]).numbers[0].reason == "crossed out"
    assert inkdigit.read(pen_strokes("74"), pattern=r"\d\d").status == "ok"
    assert inkdigit.read(pen_strokes("74"), pattern=r"\d").status == "unsure"


@pytest.mark.parametrize(
    ("strokes", "message"),
    [
        ([(1, 2), (3, 4)], "list of points"),
        ([1, 2], "list of points"),
        (["a.png"], "list of points"),
        ([[("1", "2")]], "list of points"),
        ([[(1, 2), (1, 2, 3)]], "list of points"),
        ([[(1, float("nan"))]], "must lie between"),
        ([[(1, 1e39)]], "must lie between"),
        ([[(1, 2)]] * 201, "limit of 200 strokes"),
        ([[(1, 2)] * 100_001], "100,000 points"),
    ],
)
def test_bad_strokes_give_an_error(strokes, message):
    reading = inkdigit.read(strokes)
    assert reading.status == "error"
    assert message in reading.message


@given(st.lists(st.integers(1, 500), min_size=1, max_size=200))
def test_packing_keeps_both_ends_of_every_stroke(counts):
    points = packed([np.c_[np.full(count, index), np.arange(count)] for index, count in enumerate(counts)])
    assert points.shape == (KEPT_POINTS, 3)
    assert points[points[:, 2] == 0, :2].tolist() == [[index, 0] for index in range(len(counts))]
    assert {(index, count - 1) for index, count in enumerate(counts)} <= {*map(tuple, points[:, :2].tolist())}


def test_the_chance_of_the_likeliest_path_is_near_that_of_its_text():
    frames = np.zeros((9, 1 + len(ALPHABET)), np.float32)
    frames[1:3, 8], frames[5, [8, 2]], frames[6, 8] = (0.95, 0.3), (0.8, 0.15), 0.1
    frames[:, 0] = 1 - frames.sum(1)
    labels, chance = spelled(frames)
    assert labels[labels > 0].tolist() == [8, 8]
    assert chance == pytest.approx(text_probabilities(frames, ["77"])[0], abs=0.03)


def test_a_pattern_tells_a_leaning_one_from_a_slash():
    free, steered = ([inkdigit.read(x, pattern=pattern).text for x in ones_and_slashes()] for pattern in (None, r"\d+"))
    assert (free[0], free[-1]) == ("710", "7/0")
    assert steered.count("710") > free.count("710")
