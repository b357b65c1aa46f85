"""A day that passes is no news. One that is booked or freed is."""

from datetime import UTC, datetime

import pytest

from monitor.content.assess import assess
from monitor.domain.document import Rules
from tests.content.pages import answers, document, edit, history, page

LAYOUTS = {
    "table": ("<table>{}</table>", "<tr>{}</tr>", "<td><button {}>{}</button></td>"),
    "line": ("<div>{}</div>", "{}", "<button {}>{}</button>"),
    "list": ("<ul>{}</ul>", "{}", "<li><button {}>{}</button></li>"),
}


def month(first_open, booked=(), layout="table", past="disabled"):
    whole, week, day = LAYOUTS[layout]
    days = [
        day.format(past if n < first_open else "disabled" if n in booked else "", n)
        for n in range(1, 32)
    ]
    return whole.format("".join(week.format("".join(days[n : n + 7])) for n in range(0, 31, 7)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("past", "quiet"), [("disabled", "d"), ("class=is-past disabled", "n")])
def test_days_pass_and_then_one_is_booked_and_freed(layout, past, quiet):
    steps = [*((day, []) for day in range(8, 13)), (13, [14]), (13, [])]
    pages = [page(month(*step, layout, past)) for step in steps]
    assert answers(history(*pages)) == quiet * 4 + "CC"


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        (month(9), month(10), "n"),
        (month(4), month(10), "d"),
        (month(10), month(11), "d"),
        (month(10, [10, 11]), month(10, [10, 11, 12]), "C"),
        (month(10), month(9), "C"),
        (month(1), month(2), "C"),
        (month(10) + month(9), month(10) + month(10), "C"),
    ],
    ids=range(7),
)
def test_the_date_tells_a_booking_from_a_day_that_passed(old, new, answer):
    now = datetime(2026, 12, 10, tzinfo=UTC)
    verdict = assess(document(page(old)), document(page(new)), Rules(), {}, now=now)
    assert answers([verdict]) == answer


@pytest.mark.parametrize(
    "template",
    [
        "<ul><li class='slot @'>10:00</li><li class='slot free'>11:00</li></ul>",
        "<table><tr><th>Mon</th><td class='@'></td><td class=free></td></tr></table>",
    ],
)
def test_a_slot_has_passed_only_if_its_markup_says_so(template):
    assert answers([edit(template, "free", new) for new in ("past disabled", "disabled")]) == "nC"
