import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.forms.fields import Field
from inkdigit.forms.sums import parse_sums, with_sums

from values import BOX, value

NAMES = ["total", "a", "b", "c", "non-voters", "first half", "7"]
GRID = [f"p{row}_{column}" for row in (1, 2) for column in ("h1", "h2", "h3", "out")]


def summed(texts, **values):
    fields = {name: Field(name, BOX, range=(-999, 999)) for name in values}
    return with_sums(values, parse_sums(texts, list(values)), fields)


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("total=a+b", "total = a + b"),
        ("a + b = total", "total = a + b"),
        ("total = a - non-voters + first half", "total = a - non-voters + first half"),
        ("total = a + 0.5", "total = a + 0.5"),
        ("total = 100", "total = 100"),
        ("total = 7 - a", "total = 7 - a"),
    ],
)
def test_a_sum_is_parsed_as_people_type_it(text, parsed):
    assert [str(each) for each in parse_sums([text], NAMES)] == [parsed]


def test_a_grids_sums_are_written_once():
    assert [str(each) for each in parse_sums(["p{row}_out = p{row}_h{column}"], GRID)] == [
        "p1_out = p1_h1 + p1_h2 + p1_h3",
        "p2_out = p2_h1 + p2_h2 + p2_h3",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("total = a + d", "no field 'd'"),
        ("totl = a", "Did you mean 'total'"),
        ("total", "needs one ="),
        ("total = a +", "missing"),
        ("total = a + a", "twice"),
        ("total = a * b", r"no field 'a \* b'"),
        ("total = __import__('os').getpid()", "no field"),
    ],
)
def test_a_wrong_sum_is_named(text, message):
    with pytest.raises(InkdigitError, match=message):
        parse_sums([text], NAMES)


@given(
    st.lists(st.sampled_from([*NAMES, "{row}", "{column}", *"+-= .(\\"]), max_size=9).map("".join) | st.text(max_size=9)
)
def test_any_text_is_refused_or_parses_the_same_again(text):
    sums = ()
    with contextlib.suppress(InkdigitError):
        sums = parse_sums([text], NAMES[:-1])
    assert parse_sums([str(each) for each in sums], NAMES[:-1]) == sums


def test_a_sum_that_balances_settles_doubtful_values():
    result = summed(["total = a + b"], total=value("30", 0.8), a=value("11", 0.6, {"17": 0.35}), b=value("13", 0.85))
    assert [(x.text, x.status) for x in result.values()] == [("30", "ok"), ("17", "ok"), ("13", "ok")]


def test_two_readings_that_both_balance_stay_unsure():
    result = summed(["total = a + b"], total=value("8"), a=value("1", 0.5, {"7": 0.5}), b=value("7", 0.5, {"1": 0.5}))
    assert [x.status for x in result.values()] == ["ok", "unsure", "unsure"]


def test_a_total_that_is_wrong_on_the_paper_is_flagged_and_left_as_written():
    result = summed(["total = a + b"], total=value("31", 0.999, {"30": 1e-5}), a=value("17"), b=value("13"))
    assert [(x.text, x.reason) for x in result.values()] == [
        ("31", "total = a + b does not add up"),
        ("17", None),
        ("13", None),
    ]


def test_a_sum_that_fails_flags_the_likeliest_culprit_too():
    result = summed(["total = a + b"], total=value("50"), a=value("17", 0.93), b=value("13"))
    assert [(x.text, x.status) for x in result.values()] == [("50", "unsure"), ("17", "unsure"), ("13", "ok")]


def test_a_blank_part_counts_as_nothing_and_a_blank_total_says_nothing():
    assert summed(["total = a + b"], total=value("4", 0.8), a=value("4"), b=value(""))["total"].status == "ok"
    values = {"total": value(""), "a": value("4", 0.8), "b": value("5")}
    assert summed(["total = a + b"], **values) == values


def test_one_field_in_two_sums_passes_its_evidence_on():
    result = summed(
        ["valid = a + b", "total = valid + c"],
        valid=value("70", 0.5, {"10": 0.45}), a=value("4"), b=value("6"),
        total=value("12"), c=value("7", 0.5, {"2": 0.4}),
    )  # fmt: skip
    assert [(result[name].text, result[name].status) for name in ("valid", "c")] == [("10", "ok"), ("2", "ok")]
