from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit.forms.checking import checked
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.fields import Field
from inkdigit.forms.sums import parse_sums
from inkdigit.reading.results import Box
from inkdigit.reading.sheets import Sheet
from inkdigit.server.corrections import KeyedValue
from inkdigit.server.form_cache import cached_sums

BOX = Box(0, 0, 9, 9)
PAGES = [
    FormPage(None, (Field("id", BOX, unique=True), Field("a", BOX, range=(0, 3)), Field("b", BOX, required=True))),
    FormPage(None, (Field("total", BOX, range=(0, 9)),)),
]
FORM = Form(tuple(PAGES), parse_sums(["total = a + b", "id = a + 1"], ["id", "a", "b", "total"]))
TEXTS = st.sampled_from(["", "1", "2", "3", "4"])
SUMS = cached_sums(FORM)  # one for all examples, so that it has something to remember


@st.composite
def stacks(draw):
    def value(key):
        text, other, confidence = draw(TEXTS), draw(TEXTS), draw(st.sampled_from([0.6, 0.95]))
        read = KeyedValue(text, "ok" if text else "empty", confidence, None, BOX, key.encode(), key=key)
        read = read if confidence > 0.9 else replace(read, status="unsure", reason="hard to read")
        return replace(read, reviewed=draw(st.none() | TEXTS), alternatives={other: 0.04} if other != text else {})

    return [
        Sheet(f"{copy}.pdf", number, {x.name: value(f"{copy}/{x.name}") for x in page.fields}, form_page=number)
        for copy in range(3)
        for number, page in enumerate(PAGES, 1)
    ]


def facts(rows):
    values = (value for row in rows for value in row.values.values())
    return [(x.shown, x.status, x.confidence, x.reason, x.crop) for x in values]


@settings(max_examples=40)
@given(stacks())
def test_it_judges_as_the_command_line_does(sheets):
    assert facts(checked(sheets, FORM, SUMS)) == facts(checked(sheets, FORM))
