import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.reading.patterns import Pattern

REPEATS = st.sampled_from(["", "", "?", "*", "+", "{2}", "{0,2}", "{1,}"])
PATTERNS = st.recursive(
    st.sampled_from([r"\d", "1", "[0-1]", "[.,]", r"\.", "-", r"\+", "/", "[:½]"]),
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("({}){}".format, inner, REPEATS),
    ),
    max_leaves=5,
)


@given(PATTERNS, st.lists(st.text("012.,-+/:½", max_size=4), max_size=20), st.data())
def test_a_pattern_matches_what_pythons_does(source, texts, data):
    source += r"\d"
    pattern = Pattern(source)
    for text in [*texts, data.draw(st.from_regex(re.compile(source, re.ASCII), fullmatch=True))]:
        assert pattern.fits(text) == bool(re.fullmatch(source, text))


@given(st.text(r"\d019.,-[](){}|?*+^$:/½", max_size=14))
def test_any_text_is_a_pattern_or_a_message(source):
    with suppress(InkdigitError):
        assert not Pattern(source).fits("x")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("d{8}", "single quotes"),
        (r"\d.\d", "for a point"),
        (r"+\d", "for a plus"),
        (r"(\d", "never closed"),
        (r"\d)", "has no"),
        (r"\w+", "does not start with"),
        ("[9-0]", "backwards"),
        (r"\d{3,2}", "no repeat"),
        ("", "no digit"),
        (r"((\d{99}){99}){99}", "more than 500"),
        ("(){99999999999}", "more than 500"),
    ],
)
def test_what_is_outside_the_subset_is_explained(source, message):
    with pytest.raises(InkdigitError, match=message):
        Pattern(source)
