import io
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from inkdigit import InkdigitError, load_mnist
from inkdigit.datasets.formats.idx import parse_idx


def idx(array):
    return b"\0\0\x08" + struct.pack(f">B{array.ndim}I", array.ndim, *array.shape) + array.tobytes()


def test_validation_is_the_first_five_thousand_training_images():
    mnist = load_mnist()
    assert [split.images.shape for split in mnist.splits.values()] == [(n, 28, 28) for n in (55_000, 5_000, 10_000)]
    assert mnist.validation.labels[:5].tolist() == [5, 0, 4, 1, 9]
    assert mnist.test.labels[:5].tolist() == [7, 2, 1, 0, 4]


@given(arrays(np.uint8, array_shapes(max_dims=3)), st.data())
def test_idx_gives_the_array_back_and_refuses_any_cut(array, data):
    content = idx(array)
    np.testing.assert_array_equal(parse_idx(io.BytesIO(content), "x"), array)
    with pytest.raises(InkdigitError):
        parse_idx(io.BytesIO(content[: data.draw(st.integers(0, len(content) - 1))]), "x")


@given(st.binary(max_size=30))
def test_any_header_gives_an_array_that_fits_or_a_message(rest):
    with suppress(InkdigitError):
        assert parse_idx(io.BytesIO(b"\0\0\x08" + rest), "x").size < len(rest)
