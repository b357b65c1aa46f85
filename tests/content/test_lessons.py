"""Lessons over a run of pages. Only what the lessons say is tested, and not what the judge does."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.content.assess import assess
from monitor.content.noise.lessons import Lesson, consult, noise_patterns, report_pattern
from monitor.content.noise.patterns import Pattern
from monitor.content.noise.shapes import fits, shape_of_edit, shape_of_text
from monitor.domain.changes import ChangeUnit, Ignored
from monitor.domain.document import Document, Rules
from monitor.store.repository import decode, encode
from tests.support.installation import page

A, B, C = "Any port in a storm.", "Still waters run deep.", "Fair winds, friends!"
LEAK, DOGS = "Gas leak: leave the marina now", "Dogs are welcome on the pontoons."
LAMPS, END = "The quay has new lamps.", "Ask at the office for a berth."


def differences(old, new):
    """Between two pages, each a paragraph or a list of them. "# " opens a heading."""
    documents = []
    for lines in (old, new):
        lines = [lines] if isinstance(lines, str) else lines
        html = page(*(f"</p><h2>{x[2:]}</h2><p>" if x[0] == "#" else x for x in lines), END)
        documents.append(Document("https://port.example/", html.encode(), "text/html"))
    return assess(*documents, Rules(noise=False), {}).changes


def lesson(*patterns, kind="noise"):
    return Lesson(1, 1, datetime(2026, 5, 1, tzinfo=UTC), kind, None, (0,), patterns)


def answers(taught, *checks, reason=None):
    """What it says at each check, and the lesson as it ends."""
    said = []
    for units in checks:
        found, revised = consult([taught], units, [reason] * len(units), str)
        said.append("+".join(sorted({one or "alert" for one in found})))
        (taught,) = revised or [taught]
    return " ".join(said), taught


def tips(*texts):
    return [f"Tip of the day: {text}" for text in texts]


def boats(count, price=19, gate="open"):
    return f"Boats in port: {count}. A night costs ${price}. The gate is {gate}."


def berths(*counts):
    return [f"Berth {number} | {count}" for number, count in enumerate(counts)]


def piers(*texts):
    return [line for number, text in enumerate(texts) for line in (f"# Pier {number}", text)]


# The line that changes from the first page to the second is marked as noise.
STORIES = {
    "figures": ([boats(12), boats(15), boats("1,204")], "noise"),
    "dates": (
        [f"Tides as of {at}" for at in ("5 May 09:00", "5 May 10:00", "1 June 00:10")],
        "noise",
    ),
    "chinese figures": (["港内船舶12艘", "港内船舶15艘", "港内船舶9艘"], "noise"),
    "tokens": (["Build a1b2c3d4", "Build 9f8e7d6c", "Build 0011aabb"], "noise"),
    "weather": (["Wind 4 kn, 12°C", "Wind 6 kn, 9°C", "Wind 11 kn, -2°C"], "noise"),
    "a price beside it": (
        [boats(1), boats(2), boats(2, 25), boats(3, 25), boats(4, 30), boats(5, 30)],
        "alert noise alert noise",
    ),
    "words beside it": (
        [boats(1), boats(2), boats(2, gate="shut"), boats(3, gate="shut")],
        "alert noise",
    ),
    "a state for a figure": (
        [boats(1), boats(2), boats("closed"), boats(3), boats(4)],
        "alert alert noise",
    ),
    "a bare figure": (["12", "15", "19", "Sold out", "4", "5"], "noise alert alert noise"),
    "an absent figure": (["12", "15", [], "19", "21"], "alert alert noise"),
    "other rows": ([berths(*n) for n in ((1, 5, 5, 1), (1, 6, 5, 1), (1, 6, 6, 1))], "alert"),
    "a twin under another heading": (
        [piers(*(f"Seats left: {n}" for n in ns)) for ns in ((4, 5), (5, 5), (5, 6), (7, 6))],
        "alert noise",
    ),
    "a dated heading": (
        [
            [f"# {day}", boats(n)]
            for day, n in (
                ("30 May", 1),
                ("30 May", 2),
                ("31 May", 2),
                ("1 June", 3),
                ("1 June", 4),
            )
        ],
        "alert alert+noise noise",
    ),
    "a heading that names the day": (
        [
            [f"# {day}", text]
            for day, text in (("Monday", A), ("Monday", B), ("Friday", A), ("Friday", B))
        ],
        "alert+noise noise",
    ),
    "rotation": ([A, B, A, C, LEAK, B], "noise unlike unlike noise"),
    "chinese rotation": (
        ["海纳百川。", "一帆风顺，万事如意。", "燃气泄漏，速离码头", "海纳百川。"],
        "unlike noise",
    ),
    "a label": (
        tips("coil your ropes", "wear a hat", "gas leak, get out", "coil your ropes"),
        "unlike noise",
    ),
    "the label goes": (
        [*tips("row", "wear a hat"), LEAK, DOGS, *tips("rest", "row")],
        "alert alert alert noise",
    ),
    "a stranger is touched up": (
        [A, B, DOGS, DOGS.replace("are", "are not"), A],
        "unlike alert noise",
    ),
    "a stranger in an empty place": ([A, B, [], DOGS, [DOGS, LAMPS]], "noise unlike alert"),
    "a newcomer after two strangers": ([A, B, [DOGS, C], [LEAK, DOGS, C]], "alert+noise alert"),
    "a negation": ([A, "Swimming is safe.", "Swimming is not safe."], "alert"),
    "a figure in the words": ([A, "Keep to 5 knots.", "Keep to 3 knots."], "alert"),
    "a state": ([A, B, "The quay is closed", A, B], "alert unlike noise"),
    "a price": ([A, B, "Berths now cost $40", "Berths now cost $45"], "alert alert"),
    "a deadline": ([A, B, "Pay until 5 May"], "alert"),
    "a day to act by": ([A, B, "Pay before Friday"], "alert"),
    "advice": ([A, B, "Check the bilge before you leave."], "unlike"),
    "much longer": ([A, B, "A long announcement " * 20], "alert"),
    "a price beside words": (
        [
            f"Soup: {soup}. A bowl is ${n}."
            for soup, n in (("leek", 5), ("pea", 5), ("leek", 6), ("pea", 6))
        ],
        "alert noise",
    ),
    "absent": ([A, B, [], A, [], C, B], "noise noise noise unlike noise"),
    "absent while news comes": (
        [A, B, [], "Berths cost $40", ["Berths cost $40", A]],
        "noise alert noise",
    ),
    "a new neighbour": ([A, B, [B, DOGS], [A, DOGS], [A, LEAK], A], "alert noise alert alert"),
    "a neighbour as it rotates": ([A, B, [DOGS, A], [DOGS, B]], "alert+noise noise"),
    "two strangers at once": (
        [A, B, [DOGS, C], [DOGS.replace("are", "are not"), C], [DOGS.replace("are", "are not"), A]],
        "alert+noise alert noise",
    ),
    "both neighbours change": (
        [
            [DOGS, A, LAMPS],
            [DOGS, B, LAMPS],
            [LEAK, B, "Mind the swans."],
            [LEAK, A, "Mind the swans."],
        ],
        "alert noise",
    ),
    "a block that comes and goes": (
        [
            [],
            "3 skippers are looking",
            [],
            "7 skippers are looking",
            ["7 skippers are looking", DOGS],
        ],
        "noise noise alert",
    ),
    "another price comes": ([[], "Crane lift | $85", [], "Crane lift | $95"], "noise alert"),
}


@pytest.mark.parametrize(("pages", "expected"), STORIES.values(), ids=STORIES)
def test_what_marking_noise_hides_and_what_it_does_not(pages, expected):
    first, *later = map(differences, pages, pages[1:])
    patterns = noise_patterns(first, range(len(first)))
    assert answers(lesson(*patterns), *later)[0] == expected


def item(title, old, new):
    old, new = (f"{title} | {rest}" for rest in (old, new))
    return ChangeUnit("changed", old, new, heading="Harbour notices", title=title, form="item")


def test_a_count_in_one_item_stands_for_that_count_in_all():
    (pattern,) = noise_patterns([item("Dinghy", "$900 | 3 bidders", "$900 | 4 bidders")], [0])
    count = item("Mast", "$40 | 9 bidders", "$40 | 11 bidders")
    price = item("Dinghy", "$900 | 4 bidders", "$700 | 5 bidders")
    assert answers(lesson(pattern), [count], [price])[0] == "noise alert"


def test_a_change_that_was_stored_without_spots_teaches_from_either_half():
    old = [ChangeUnit("deleted", A, None)]
    old.append(replace(old[0], kind="added", old=None, new=B))
    for half in (0, 1):
        taught = lesson(*noise_patterns(old, [half]))
        assert answers(taught, differences(B, C), differences(C, LEAK))[0] == "unlike unlike"


NUMBER = {"kind": "number", "room": 0, "facts": False}
WORDS = {"kind": "words", "room": 132, "facts": False}
AS_STORED_WITHOUT_SPOTS = [
    (
        {
            "form": "edit",
            "shape": ["Boats: ", NUMBER, " at $19"],
            "old": "Boats: 1 at $19",
            "new": "Boats: 2 at $19",
        },
        ["Boats: 7 at $19", "Boats: 8 at $19", "Boats: 8 at $25", "Boats: 9 at $25"],
        "noise alert noise",
    ),
    (
        {
            "form": "edit",
            "shape": ["Tip of the day: ", WORDS],
            "old": "Tip of the day: row",
            "new": "Tip of the day: rest",
        },
        tips("swim", "wear a hat", "row", "the quay is closed"),
        "unlike noise alert",
    ),
    (
        {
            "form": "replaced",
            "shape": [WORDS],
            "old": A,
            "new": B,
            "trail": ["470ce2a6caf3", "2e145abc24a1"],
        },
        [B, A, [], C],
        "noise noise unlike",
    ),
    (
        {
            "form": "field",
            "shape": [NUMBER, " bidders"],
            "old": "A | 3 bidders",
            "new": "A | 4 bidders",
        },
        ["Mast | 9 bidders", "Mast | 11 bidders"],
        "noise",
    ),
    (
        {
            "form": "presence",
            "shape": [NUMBER, " are looking"],
            "old": None,
            "new": "3 are looking",
        },
        ["7 are looking", []],
        "noise",
    ),
    (
        {
            "form": "ignored",
            "shape": ["Petition: ", NUMBER],
            "old": "Petition: 1",
            "new": "Petition: 2",
            "reason": "renamed since",
        },
        ["Petition: 7", "Petition: 9"],
        "report",
    ),
]


@pytest.mark.parametrize(("stored", "pages", "expected"), AS_STORED_WITHOUT_SPOTS)
def test_lessons_that_were_stored_without_spots_go_on_working(stored, pages, expected):
    pattern = decode(Pattern, stored)
    taught = lesson(pattern, kind="report" if pattern.reason else "noise")
    assert answers(taught, *map(differences, pages, pages[1:]))[0] == expected


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (("11 views", "12 views"), ("Contact | 12 views", "Contact | 13 views")),
        (("11", "12"), ("Contact | 12", "Contact | 13")),
        ((None, DOGS), (DOGS, None)),
    ],
)
def test_a_request_without_a_spot_outlives_its_reason_and_a_new_label(then, now):
    taught = lesson(replace(report_pattern(Ignored("footer", *then)), trail=()), kind="report")
    checks = [[ChangeUnit("changed", *texts, spot=("a",))] for texts in ((A, B), now)]
    assert answers(taught, *checks, reason="counter")[0] == "alert report"


def always_report(old, new, reason):
    unit = differences(old, new)[-1]
    return lesson(
        report_pattern(Ignored(reason, unit.old, unit.new, spot=unit.spot)), kind="report"
    )


def test_always_report_holds_for_the_spot_whatever_the_reason_and_the_text():
    pages = [[DOGS, "4"], [DOGS, LEAK], [DOGS], [DOGS, A], [LAMPS, A, C], [LAMPS, B, C]]
    taught = always_report([DOGS, "3"], pages[0], "counter")
    said, _ = answers(taught, *map(differences, pages, pages[1:]), reason="ticker")
    assert all("report" in one for one in said.split())


def test_always_report_covers_its_like_elsewhere_and_nothing_else():
    pattern = report_pattern(Ignored("counter", "Petition | 120 votes", "Petition | 131 votes"))
    votes = ChangeUnit("changed", "Petition | 131 votes", "Petition | 2k votes")
    likes = ChangeUnit("changed", "Seal photo | 4 likes", "Seal photo | 5 likes")
    moved = replace(votes, new=votes.old)
    said, _ = answers(lesson(pattern, kind="report"), [votes], [likes], [moved], reason="counter")
    assert said == "report alert alert"


@pytest.mark.parametrize("kind", ["noise", "report"])
def test_a_lesson_stays_small_and_with_its_block_while_all_around_it_changes(kind):
    rng = random.Random(7)
    unit = ChangeUnit("changed", A, B, heading="Harbour", spot=("0", "1"))
    ignored = Ignored("ticker", A, B, spot=unit.spot)
    patterns = noise_patterns([unit], [0]) if kind == "noise" else [report_pattern(ignored)]
    checks = []
    for number in range(1, 500):
        text = "".join(rng.choices("bcdfghjklmpqrtvwxz ", k=30)).strip()
        unit = replace(unit, old=unit.new, new=text, spot=(str(number), str(number + 1)))
        checks.append([unit])
    said, taught = answers(lesson(*patterns, kind=kind), *checks)
    assert "alert" not in said and len(str(encode(Pattern, taught.patterns[0]))) < 600


@given(*[st.text("ab 1.2:$|港5月日", min_size=1, max_size=30)] * 2)
def test_a_shape_fits_what_it_was_cut_from(old, new):
    shape = shape_of_edit(old, new)
    assert fits(shape, old) and fits(shape, new) and fits(shape_of_text(old), old)
