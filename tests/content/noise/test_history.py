"""What a page's own past teaches. Answers are a letter a check: Changed, doubtful or noise."""

# ruff: noqa: E501 - one case a line
import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import monitor
from monitor.content.assess import assess
from monitor.domain.document import Rules
from tests.content.pages import answers, document, history, page

TIMES = [f"{8 + n:02}:{7 + n:02}:{5 + 7 * n:02}" for n in range(7)]
RISING = [1204, 1219, 1233, 1260, 1271, 1302, 1340]
WANDERING = [14, 17, 12, 19, 11, 16, 21]
SAYINGS = [
    "A smooth sea never made a skilled sailor.",
    "Any port will do in a heavy storm.",
    "Red sky at night is a sailor's delight.",
    "A rising tide lifts all of the boats.",
]
LONG_TEXT = (
    "<p>Każda łódź musi być ubezpieczona przez cały okres postoju w porcie jachtowym.</p>" * 12
)
PLACES = {
    "main": lambda line: page(line),
    "end": lambda line: page(LONG_TEXT + line),
    "header": lambda line: page("", before=f"<header>{line}</header>"),
    "aside": lambda line: page("", after=f"<aside>{line}</aside>"),
    "footer": lambda line: page("", after=f"<footer>{line}</footer>"),
}


def pages(place, template, values):
    return [
        PLACES[place](f"<p>{template.replace('@', str(value))}</p>").replace(
            "<html>", "<html lang=pl>"
        )
        for value in values
    ]


@pytest.mark.parametrize(
    ("place", "template", "values", "expected"),
    [
        ("main", "Czas serwera: @", TIMES, "CCdddn"),
        ("main", "Harbour time: @", [time[:5] for time in TIMES], "CCdddd"),
        ("header", "Dziś jest @ stycznia 2026", range(3, 10), "CCdddd"),
        ("main", "Wygenerowano w 0.@ s", RISING, "CCdddd"),
        ("main", "Węzeł a@f3c9e1b", range(7), "CCdddd"),
        ("main", "Do końca: 3 dni @ godz.", range(9, 2, -1), "CCdddn"),
        ("header", "Gdynia @°C", WANDERING, "CCnnnn"),
        ("header", "WIG20 2@,50 zł +0,@%", WANDERING, "CCdddd"),
        ("footer", "Odwiedzin: @", RISING, "ddnnnn"),
        ("end", "Odwiedzin: @", RISING, "CCdddd"),
        ("main", "Views: @", RISING, "ddnnnn"),
        ("aside", "@", SAYINGS * 3, "CCdddddnnnn"),
        ("main", "@", SAYINGS + SAYINGS[:3], "CCCddd"),
        ("aside", "@", [*SAYINGS, "Gaz ulatnia się z pomostu, opuść port."], "CCdd"),
        ("aside", "@", [*SAYINGS, "Evacuate the marina at once, please."], "CCdC"),
    ],
)  # fmt: skip
def test_noise_is_learned(place, template, values, expected):
    assert answers(history(*pages(place, template, values))) == expected


@pytest.mark.parametrize(
    ("place", "template", "values"),
    [
        ("main", "Podpisów: @", RISING),
        ("main", "Last incident: 2026-01-05 @", TIMES),
        ("main", "Pociąg do Gdyni odjeżdża dziś o @.", [time[:5] for time in TIMES]),
        ("main", "Wydanie paszportu trwa obecnie @ tygodni.", range(9, 2, -1)),
        ("main", "Odpowiedź: @ ms", WANDERING),
        ("aside", "$1,2@", [99, 79, 49, 29, 19]),
        ("main", "Most: @", ["otwarty", "zamknięty"] * 3),
        ("main", "Alarm: @", [f"stopień {word} w całym porcie" for word in ("pierwszy", "drugi", "trzeci") * 2]),
        ("end", "Wolne miejsca: @", [9, 7, 5, 3, 1, 0]),
        ("aside", "Cena: @ zł", [49, 59, 49, 79, 39]),
        ("aside", "@", ["Dostępny", "Wyprzedany"] * 3),
        ("footer", "Dostawa @ zł", [9, 12, 9, 12, 15]),
    ],
)  # fmt: skip
def test_what_the_page_exists_to_show_stays_news(place, template, values):
    assert set(answers(history(*pages(place, template, values)))) == {"C"}


def timed(bodies, hours, after_quiet):
    previous, memory, verdicts = None, {}, []
    for at, body in enumerate(bodies):
        now = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours * at)
        verdicts.append(
            assess(previous, document(body), Rules(), memory, now=now, after_quiet=after_quiet)
        )
        previous, memory = document(body), json.loads(json.dumps(verdicts[-1].memory))
    return answers(verdicts[1:])


@pytest.mark.parametrize(
    ("hours", "after_quiet", "expected"),
    [(24, True, "CCd"), (720, True, "CCC"), (720, False, "CCd")],
)
def test_moves_count_only_if_they_are_close_or_at_every_check(hours, after_quiet, expected):
    assert timed(pages("aside", "@", SAYINGS), hours, after_quiet) == expected


def test_a_date_yet_to_come_is_a_deadline_anywhere():
    days = range(4, 9)
    assert timed(pages("footer", "Termin: @.03.2026", days), 24, False) == "CCCC"
    assert timed(pages("footer", "Stan: @.03.2025", days), 24, False) == "ddnn"


def test_a_date_that_is_always_today_is_a_clock():
    assert timed(pages("header", "@ stycznia 2026", range(1, 6)), 24, True) == "CCnn"


def listing(line, counts):
    items = (
        f"<li><a href='/n/{n}'>Dźwig {n}</a> <i>{line.format(c)}</i></li>"
        for n, c in enumerate(counts)
    )
    return page(f"<ul>{''.join(items)}</ul>")


@pytest.mark.parametrize(
    ("line", "step", "expected"),
    [("{} odsłon", 7, "CCdd"), ("{} sztuk", -7, "CCCC"), ("{} zł", 7, "CCCC")],
)
def test_counts_that_rise_on_several_items_are_one_doubtful_spot(line, step, expected):
    verdicts = history(*(listing(line, [n + at * step for n in (112, 640)]) for at in range(5)))
    assert answers(verdicts) == expected
    assert len({(one.spot[0], one.learned) for v in verdicts for one in v.ignored}) <= 1


def test_a_withdrawn_item_is_told_from_scrolling_once_the_list_has_moved():
    def notices(*names):
        return page(
            "<ul>" + "".join(f"<li><a href='/{n}'>Notice {n}</a></li>" for n in names) + "</ul>"
        )

    assert answers(history(notices(*"cba"), notices(*"baz"))) == "C"
    withdrawn = history(notices(*"cba"), notices(*"dcb"), notices(*"cbz"))[-1]
    assert "Notice d" in [unit.old for unit in withdrawn.changes]


def test_what_is_remembered_stays_bounded():
    def restless(n):
        links = "".join(f"<li><a href='/{n}/{k}'>Notice {n} {k}</a></li>" for k in range(20))
        return page(
            f"<ul>{links}</ul>", after=f"<div class=related><a href='/r{n}'>Story {n}</a></div>"
        )

    sizes = [
        len(json.dumps(verdict.memory)) for verdict in history(*map(restless, range(100, 180)))
    ]
    assert sizes[-1] < 40_000
    assert sizes[-1] - sizes[-21] < 20 * 20  # Only the teasers' list is not yet full.


def test_it_learns_without_any_vocabulary(tmp_path):
    shutil.copytree(Path(monitor.__file__).parent, tmp_path / "monitor")
    for words in (tmp_path / "monitor/text/words").iterdir():
        words.write_text("")
    script = (
        "from tests.content.noise.test_history import *;"
        "print(answers(history(*pages('footer', 'Views: @', RISING))), monitor.__file__)"
    )
    root = Path(__file__).parents[3]
    environment = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{root}"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith(f"ddnnnn {tmp_path}")
