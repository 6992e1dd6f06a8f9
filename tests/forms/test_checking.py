import pytest

from inkdigit import Sheet
from inkdigit.forms.checking import checked
from inkdigit.forms.description import Form, FormPage
from inkdigit.forms.fields import Field

from values import BOX, value

ID, MARK = Field("id", BOX, unique=True), Field("mark", BOX, range=(0, 10))
ONE_PAGE = Form((FormPage(None, (ID, MARK)),))
TWO_PAGES = Form((FormPage(None, (ID,)), FormPage(None, (MARK,))))


def ids(*values):
    sheets = [Sheet(f"{number}.png", 1, {"id": each}) for number, each in enumerate(values)]
    return [(x.values["id"].text, x.values["id"].status) for x in checked(sheets, ONE_PAGE)]


def test_a_sure_sheet_settles_a_doubtful_one_and_that_the_next():
    doubtful = value("17", 0.55, {"11": 0.449}), value("11", 0.6, {"14": 0.399})
    assert ids(value("17"), *doubtful) == [("17", "ok"), ("11", "ok"), ("14", "ok")]


def test_two_sheets_that_could_swap_their_ids_stay_unsure():
    assert ids(value("17", 0.55, {"11": 0.449}), value("11", 0.55, {"17": 0.449})) == [
        ("17", "unsure"),
        ("11", "unsure"),
    ]


def test_an_id_that_is_clearly_written_twice_stays_as_written():
    assert ids(*[value("17", 0.999, {"11": 0.0005})] * 2) == [("17", "unsure")] * 2


@pytest.mark.parametrize(("mark", "status"), [("7", "unsure"), ("", "empty")])
def test_a_sheet_with_marks_but_no_id_is_unsure(mark, status):
    assert checked([Sheet(None, 1, {"id": value(""), "mark": value(mark)})], ONE_PAGE)[0].status == status


@pytest.mark.parametrize(
    ("typed", "shown", "reason"),
    [("4", "4", None), ("7,5", "7.5", None), ("14", "14", "outside 0 to 10"), ("1O", "1O", "outside 0 to 10")],
)
def test_a_correction_settles_a_value_if_it_meets_the_rules(typed, shown, reason):
    mark = checked([Sheet(None, 1, {"mark": value("14", 0.3, reviewed=typed)})], ONE_PAGE)[0].values["mark"]
    assert (mark.shown, mark.reason) == (shown, reason)


@pytest.mark.parametrize(
    ("odd", "statuses"), [("010", "ok unsure ok"), ("0101", "ok unsure ok unsure"), ("110", "ok ok ok")]
)
def test_other_print_is_a_doubt_unless_most_sheets_have_their_own(odd, statuses):
    sheets = [Sheet(None, 1, {"mark": value("5")}, has_other_print=flag == "1") for flag in odd]
    assert [sheet.status for sheet in checked(sheets, ONE_PAGE)] == statuses.split()


def rows_of(*files):
    """Each file is a text with a digit for each page of the form, and - for a blank back."""
    sheets = []
    for number, file in enumerate(files):
        for page, kind in enumerate(file, 1):
            values = {"1": {"id": value(f"{number}{page}")}, "2": {"mark": value(str(page))}, "-": {}}[kind]
            sheets.append(Sheet(f"{number}.pdf", page, values, form_page=0 if kind == "-" else int(kind)))
    return [([x.text for x in row.values.values()], row.doubt) for row in checked(sheets, TWO_PAGES) if row.values]


@pytest.mark.parametrize(
    "files", [["1212"], ["1-2-1-2-"], ["12", "12"], ["21", "21"], ["1", "2", "1", "2"], ["121", "2"]]
)
def test_the_pages_of_a_document_give_one_row(files):
    assert [(all(texts), doubt) for texts, doubt in rows_of(*files)] == [(True, None)] * 2


def test_a_missing_or_doubled_page_is_named():
    assert rows_of("112122") == [
        (["01", ""], "page 2 of the form is missing"),
        (["02", "3"], None),
        (["04", "5"], "page 2 of the form comes more than once: 0.pdf page 5 and 0.pdf page 6"),
    ]
    assert [doubt for _, doubt in rows_of("12", "2", "12")] == [None, "page 1 of the form is missing", None]
