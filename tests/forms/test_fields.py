import io
from fractions import Fraction

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from inkdigit import Sheet, Stack, Value
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.fields import Field
from inkdigit.reading.contract import ALPHABET, MARKS
from inkdigit.reading.decoding import parse
from inkdigit.reading.patterns import Pattern
from inkdigit.reading.rules import QUANTITY, same_value

from values import BOX

DECODED = st.text(ALPHABET + MARKS * 2 + "000", max_size=22)
TEXTS = DECODED | DECODED.map(lambda x: parse(x)[0]) | st.from_regex(QUANTITY, fullmatch=True) | st.text(max_size=12)
FIELDS = st.builds(
    Field,
    st.just("x"),
    st.just(BOX),
    pattern=st.sampled_from([None, Pattern(r"\d{3}"), Pattern(r"-?\d*([.,]\d+)?")]),
    range=st.sampled_from([None, (-0.1, 0.1), (0, 10), (-1e17, 1e17)]),
    allowed=st.sampled_from([None, frozenset({"0", "007", "7.5"})]),
    decimals=st.sampled_from([None, 0, 2]),
)


def exact(text):
    return Fraction(text.replace(",", ".").replace("½", ".5").replace("¼", ".25").replace("¾", ".75"))


@given(FIELDS, TEXTS)
@example(Field("x", BOX, range=(-5, 5)), "-.0")
@example(Field("x", BOX, range=(-5, 5)), "-,00")
def test_any_text_is_judged_and_keeps_its_value(field, text):
    text = field.completed(text)
    spelled = field.spelled(text)
    if field.range and not field.objection(text):
        assert QUANTITY.fullmatch(spelled)
        assert exact(spelled) == exact(text)
    else:
        assert spelled == text


@given(TEXTS)
@example("-.0")
def test_the_one_spelling_is_the_same_number(text):
    assert same_value(same_value(text)) == same_value(text)
    assert not QUANTITY.fullmatch(text) or exact(same_value(text)) == exact(text)


@pytest.mark.parametrize(
    ("rules", "text", "spelled"),
    [
        ({}, "07", "7"),
        ({}, "07,50", "7.5"),
        ({}, "-.0", "0"),
        ({}, "7½", "7.5"),
        ({}, "¾", "0.75"),
        ({"pattern": Pattern(r"\d(\.5)?")}, "+7½", "7.5"),
        ({}, ".00001", "0.00001"),
        ({}, "1234567890123456", "1234567890123456"),
        ({"pattern": Pattern(r"\d{8}")}, "00471256", "00471256"),
        ({"pattern": Pattern(r"\d{1,2}(,5)?")}, "07,5", "7.5"),
        ({"allowed": frozenset({"00471256"})}, "00471256", "00471256"),
    ],
)
def test_a_quantity_loses_only_needless_zeros(rules, text, spelled):
    assert Field("x", BOX, range=(0, 10**17), **rules).spelled(text) == spelled


def test_a_range_is_exact_at_its_ends():
    field = Field("x", BOX, range=(0.1, 9007199254740992))
    assert [field.objection(text) for text in ("0,1", "9007199254740992")] == [None, None]
    assert field.objection("9007199254740993") == "outside 0.1 to 9007199254740992"


@pytest.mark.parametrize(
    ("unique", "cells"), [(True, [("007", "@"), ("120", "@")]), (False, [(7, "000"), (120, "General")])]
)
def test_in_a_workbook_a_padded_id_is_text_and_a_padded_quantity_still_adds_up(unique, cells):
    sheets = [Sheet("a.png", 1, {"x": Value(text, "ok", 1, None, BOX)}) for text in ("007", "120")]
    field = Field("x", BOX, pattern=Pattern(r"\d{3}"), range=(0, 999), unique=unique)
    book = openpyxl.load_workbook(io.BytesIO(Stack(sheets, Form((FormPage(None, (field,)),))).to_bytes(".xlsx")))
    columns = {x[0].value: x[1:] for x in book.active.columns}
    assert [(cell.value, cell.number_format) for cell in columns["x"]] == cells
