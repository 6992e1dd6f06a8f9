import gzip
import json
import random
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from inkdigit import InkdigitError, load_mnist
from inkdigit.reading.contract import ALPHABET
from inkdigit.synthesis.lines import STRIP_WIDTH, make_line, pack_strips
from inkdigit.synthesis.pages import PATCH, make_patch
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.strokes import thinned


@pytest.fixture(scope="module")
def stock():
    return Stock.gather(load_mnist().train[:500])


def test_strips_depend_on_the_seed_alone_and_cover_the_alphabet(stock):
    first, again = (pack_strips(partial(make_line, stock, rng), rng, 60) for rng in map(random.Random, (0, 0)))
    assert set("".join(strip.text for strip in first)) == set(ALPHABET)
    for strip, repeat in zip(first, again, strict=True):
        np.testing.assert_array_equal(strip.ink, repeat.ink)
        assert 0 <= strip.ink.min() <= strip.ink.max() <= 1
        assert len(strip.spans) == len(strip.text)
        assert all(0 <= left < right <= STRIP_WIDTH for left, right, _ in strip.spans)


def test_boxes_lie_on_the_ink_of_a_patch(stock):
    agree = []
    for seed in range(150):
        patch = make_patch(stock, random.Random(seed))
        for glyph in patch.glyphs:
            left, top, right, bottom = map(round, glyph.box)
            assert 0 <= left <= right <= PATCH
            if min(right - left, bottom - top) > 8:
                agree.append((patch.contrast[top:bottom, left:right].mean() > 0) == glyph.is_light)
    assert np.mean(agree) > 0.9


def test_thinning_keeps_a_ring_closed_and_one_pixel_wide():
    ring = thinned(cv2.circle(np.zeros((60, 60), np.uint8), (30, 30), 20, 1, 9))
    assert cv2.connectedComponents(1 - ring, connectivity=4)[0] == 3
    assert 100 < ring.sum() < 140


def test_held_out_glyphs_never_train(stock):
    training, held_out = (
        {id(x) for s in stock.part(part).sets for group in s.values() for x in group} for part in (False, True)
    )
    assert held_out
    assert not training & held_out


def test_further_glyph_sets_are_read_by_path():
    mnist = load_mnist().validation
    np.savez("dark.npz", x=255 - mnist.images[:2], y=[0, 1], classes=["Greek/character01", "dot"])
    strokes = {"train": [{"label": "k", "strokes": [[[0, 9], [0, 0]], [[5, 9], [0, 5], [5, 0]]]}]}
    Path("pen.json.gz").write_bytes(gzip.compress(json.dumps(strokes).encode()))
    stock = Stock.gather(mnist[:50], glyphs=[Path()])
    assert [list(glyphs) for glyphs in stock.sets[2:]] == [["\N{GREEK SMALL LETTER ALPHA}"], ["k"]]
    assert np.ptp(stock.handwritten("k", random.Random(0))[1]) == pytest.approx(1)


@pytest.mark.parametrize("option", ["glyphs", "fonts"])
def test_a_pickled_or_broken_file_is_refused_by_name(option):
    np.savez("bad.npz", x=np.array([{}], object), y=[0])
    with pytest.raises(InkdigitError, match=r"bad\.npz"):
        Stock.gather(load_mnist().validation[:50], **{option: [Path("bad.npz")]})
