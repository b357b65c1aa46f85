import csv
import io
import json

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.summary.diff_text import parse_units

LINES = [
    "Added: 'The owner's \"new\" berth, https://example.com/berth'",
    "Changed: 'Kiel -> Oslo | $199' -> 'Kiel -> Oslo | $149'",
    "Deleted: '免费停车'",
]
UNITS = [
    ChangeUnit(
        "added",
        new='The owner\'s "new" berth, https://example.com/berth',
        urls=("https://example.com/berth",),
        title='The owner\'s "new" berth',
        form="item",
    ),
    ChangeUnit("changed", "Kiel -> Oslo | $199", "Kiel -> Oslo | $149"),
    ChangeUnit("deleted", "免费停车"),
]


def as_csv(*rows):
    sheet = io.StringIO()
    csv.writer(sheet).writerows(rows)
    return sheet.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(f"  {line} " for line in LINES) + "\r\n",
        json.dumps(LINES),
        json.dumps(LINES, indent=2, ensure_ascii=False),
        json.dumps(json.dumps(LINES)),
        json.dumps(LINES)[:-1],
        str(LINES),
        f"```json\n{json.dumps(LINES)}\n```\n",
        json.dumps(LINES[:1]) + "\n" + json.dumps(LINES[1:]),
        as_csv([json.dumps(LINES)]),
        as_csv([json.dumps(LINES, ensure_ascii=False)])[:-4],
        as_csv(["id", "diff"], [1, json.dumps(LINES[:2])], [2, json.dumps(LINES[2:])]),
        '["' + '", "'.join(LINES) + '"]',
    ],
)
def test_every_spelling_gives_the_same_units(text):
    assert parse_units(text) == UNITS


def test_a_quoted_text_may_run_over_lines_and_other_text_is_kept():
    units = parse_units("A remark\nAdded: 'one\ntwo'\nAdded: 'unclosed\nDeleted: bare\nThe end")
    assert [unit.new or unit.old for unit in units] == [
        "A remark",
        "one two",
        "'unclosed",
        "bare",
        "The end",
    ]


def test_a_list_under_a_title_is_still_a_list():
    assert parse_units(f"Exported today\n{json.dumps(LINES)}")[1:] == UNITS


def as_cell(lines):
    return as_csv([json.dumps(lines)])


@pytest.mark.parametrize("join", ["\n".join, ", ".join, json.dumps, as_cell])
@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("Added: 'the boys'\ntoys are here'", None, "the boys' toys are here"),
        ("Deleted: 'Notes\nAdded: dark mode'", "Notes Added: dark mode", None),
        ("Changed: 'Go' -> 'Go 'File' -> 'Open''", "Go", "Go 'File' -> 'Open'"),
        ("Changed: 'Go 'File' -> 'Open'' -> 'Go'", "Go 'File' -> 'Open'", "Go"),
        ("\x1b[1;31mDeleted: 'red'\x1b[0m", "red", None),
    ],
)
def test_quotes_arrows_line_breaks_and_colours_leave_a_unit_whole(join, line, old, new):
    units = parse_units(join([line, "Added: 'last'"]))
    assert [(unit.old, unit.new) for unit in units] == [(old, new), (None, "last")]


@pytest.mark.parametrize(
    "text",
    [
        "1. Deleted: 'a'\n2. Added: 'b'",
        '''  "Deleted: 'a'",\n  "Added: 'b'"''',
        as_cell(["Deleted: 'a'"]) + "b",
    ],
)
def test_a_pasted_list_loses_nothing(text):
    assert [(unit.old, unit.new) for unit in parse_units(text)] == [("a", None), (None, "b")]


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("Pier two reopens {}", "Pier two reopens"),
        ("Pier two reopens ({})", "Pier two reopens"),
        ("[Pier two reopens]({}) 5 May", "Pier two reopens"),
        ('<a href="{}">Pier two reopens</a>', "Pier two reopens"),
        ("2026-05-05 | Pier two reopens | {}", "Pier two reopens"),
        ("{} - Pier two reopens", "Pier two reopens"),
        ("二号码头重新开放（{}）", "二号码头重新开放"),
        ("{}", None),
        ("You can opt out at {}", None),
        ("Fees are not refunded. {}", None),
        ("Our terms ({}) apply to every berth", None),
        ("退款规则详见{}", None),
    ],
)
def test_a_title_with_its_link_is_an_item(line, title):
    url = "https://example.com/pier"
    (unit,) = parse_units(f"Added: '{line.format(url)}'")
    assert (unit.title, unit.form) == (title, "item" if title else "text")
    assert (unit.new, unit.urls) == (line.format(url), (url,))
