import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit.reading.contract import ALPHABET
from inkdigit.reading.ctc import align, best_path, likely_texts, text_probabilities
from inkdigit.reading.patterns import Pattern

CLASSES = "_" + ALPHABET


def frames_of(*columns):
    return np.array([[column.get(name, 0) for name in CLASSES] for column in columns], np.float32)


@given(st.lists(st.lists(st.floats(0.1, 1), min_size=3, max_size=3), min_size=1, max_size=3))
def test_the_beam_equals_a_sum_over_all_paths(weights):
    columns = [dict(zip("_01", np.divide(row, sum(row)), strict=True)) for row in weights]
    exact = defaultdict(float)
    for path in itertools.product("_01", repeat=len(columns)):
        text = "".join(name for name, _ in itertools.groupby(path)).replace("_", "")
        exact[text] += math.prod(column[name] for column, name in zip(columns, path, strict=True))
    assert likely_texts(frames_of(*columns)) == pytest.approx(exact, abs=1e-5)
    assert text_probabilities(frames_of(*columns), [*exact, "7"]) == pytest.approx([*exact.values(), 0], abs=1e-5)


@given(st.text(ALPHABET, min_size=1, max_size=12))
def test_clear_frames_give_their_text_and_places(text):
    frames = frames_of(*({name: 1} for character in text for name in f"_{character}_"))
    assert likely_texts(frames)[text] == pytest.approx(1)
    assert "".join(character for character, _ in best_path(frames)) == text
    assert align(frames, text) == [3 * index + 1 for index in range(len(text))]


def test_a_pattern_finds_a_text_that_the_free_beam_would_drop():
    frames = frames_of(*[{"1": 0.5, "7": 0.4, "4": 0.1}, {"_": 1}] * 6)
    assert "444444" not in likely_texts(frames)
    assert likely_texts(frames, Pattern("4+"))["444444"] == pytest.approx(1e-6)
