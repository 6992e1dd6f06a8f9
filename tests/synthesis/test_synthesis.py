import gzip
import json
import random
import zipfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from inkdigit import InkdigitError, load_mnist
from inkdigit.reading import contract
from inkdigit.synthesis.examples import made_up_examples
from inkdigit.synthesis.patches import make_patch
from inkdigit.synthesis.stock import SHAPES_WEIGHT, Stock
from inkdigit.synthesis.strokes import thinned
from inkdigit.synthesis.writing import runs_of

from writing import encoded, ink_of, written


@pytest.fixture(scope="module")
def stock():
    return Stock.gather(load_mnist().train[:500])


def test_examples_depend_on_the_seed_alone_and_have_their_boxes_on_ink(stock):
    first, again = (list(islice(made_up_examples(stock, random.Random(0)), count)) for count in (900, 60))
    for example, repeat in zip(first, again, strict=False):
        np.testing.assert_array_equal(example.channels, repeat.channels)
    pieces = [(example.channels, piece) for example in first for piece in example.pieces]
    assert set("".join(piece.label for _, piece in pieces)) >= set(contract.ALPHABET) - set("¼¾=")
    boxes = [(channels, np.rint(piece.box).clip(0).astype(int)) for channels, piece in pieces if piece.label.isdigit()]
    strongest = [
        channels[:2, top : bottom + 1, left : right + 1].max() for channels, (left, top, right, bottom) in boxes
    ]
    assert np.mean(np.array(strongest) > 0.3) > 0.95


def test_the_middle_lines_of_a_patch_lie_on_writing_of_their_polarity(stock):
    agree = []
    for seed in range(80):
        patch = make_patch(stock, random.Random(seed))
        if (is_marked := patch.wanted[..., contract.NUMBER] > 0).any():
            cubed = cv2.resize(patch.contrast[0] ** 3, is_marked.shape, interpolation=cv2.INTER_AREA)
            agree.append((cubed * (2 * patch.wanted[..., contract.IS_LIGHT] - 1))[is_marked].mean() > 0)
    assert np.mean(agree) > 0.9


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("-$45.00", ["-45.00"]),
        ("100.-", ["100"]),
        ("No.5", ["?5"]),
        ("50kg", ["50?"]),
        ("10²", ["10?"]),
        ("✗✗3", ["3"]),
        ("10, 20", ["10", "20"]),
    ],
)
def test_labels_leave_out_signs_fillers_and_closing_marks(text, labels):
    assert [run.label for run in runs_of(text, np.zeros((len(text), 4)))] == labels


def test_real_handwriting_is_boxed_and_cut_into_digits():
    with zipfile.ZipFile("real.zip", "w") as archive:
        archive.writestr("labels.csv", "path,text,writer\na.png,472.,one\n")
        archive.writestr("a.png", encoded(written("472").reduce(2)))
    stock = Stock.gather(load_mnist().validation[:50], glyphs=[Path("real.zip")])
    assert [(x.label, x.box) for x in stock.numbers] == [
        ("472", pytest.approx(np.divide(ink_of("472").getbbox(), 2), abs=2))
    ]
    assert list(stock.sets[-1]) == ["4", "7", "2"]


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
    assert [list(glyphs) for glyphs in stock.sets[1 + SHAPES_WEIGHT :]] == [["\N{GREEK SMALL LETTER ALPHA}"], ["k"]]
    assert np.ptp(stock.path("k", random.Random(0))[1]) == pytest.approx(1)


@pytest.mark.parametrize("option", ["glyphs", "fonts"])
def test_a_pickled_or_broken_file_is_refused_by_name(option):
    np.savez("bad.npz", x=np.array([{}], object), y=[0])
    with pytest.raises(InkdigitError, match=r"bad\.npz"):
        Stock.gather(load_mnist().validation[:50], **{option: [Path("bad.npz")]})
