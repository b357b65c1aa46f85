import json
import re

import pytest

from monitor.content.assess import assess
from monitor.content.read import xpath
from monitor.content.read.formats import extract
from monitor.content.read.selectors import check_pattern, check_selector
from monitor.domain.document import Rules
from monitor.domain.errors import ContentError
from tests.content.pages import document, edit, judge, kinds, page, reasons, units

TWO = "<div id='a'><p>Fee: $@</p></div><div id='b'><p>Tax: $@</p></div>"
FEE = [("changed", "Fee: $1", "Fee: $2")]


@pytest.mark.parametrize(
    "rules",
    [
        {"select": ("#a",)},
        {"select": ("#a", "#a p", "optional:#missing")},
        {"select": ("//div[@id='a']",)},
        {"select": ("xpath://div[@id='a']/p/text()",)},
        {"select": ("//div[.//p[contains(., 'Fee')]]",)},
        {"exclude": ("#b",)},
        {"exclude": ("//div[@id='b']",)},
        {"select": ("main",), "exclude": ("#b", "#b p")},
        {"ignore": (r"Tax: \$\d+",)},
        {"keywords": ("FEE",)},
        {"exclude_keywords": ("tax",)},
    ],
)
def test_rules_narrow_what_is_reported(rules):
    assert units(edit(TWO, "1", "2", **rules)) == FEE


@pytest.mark.parametrize(
    "rules",
    [
        {"select": ("$.plans[*].price",)},
        {"select": ("$.plans[?@.id == 1].price",)},
        {"exclude": ("$..tax",)},
    ],
)
def test_jsonpath(rules):
    old, new = (json.dumps({"tax": n, "plans": [{"id": 1, "price": n, "tax": n}]}) for n in (1, 2))
    (unit,) = judge(old, new, content_type="application/json", **rules).changes
    assert "price: 2" in unit.new
    assert "tax" not in unit.new


def test_xpath_on_xml_ignores_namespaces():
    old, new = (f"<r xmlns='urn:x'><fee>{n}</fee><tax>{n}</tax></r>" for n in (1, 2))
    verdict = judge(old, new, content_type="text/xml", select=("//fee",))
    assert units(verdict) == [("changed", "fee: 1", "fee: 2")]


def test_selected_furniture_is_content():
    assert (
        edit("<nav id='n'><a href='/@'>@</a></nav>", "a", "b", select=("#n",)).status == "changed"
    )


def test_filters_keep_what_they_drop():
    assert reasons(edit(TWO, "1", "2", only=("added",))) == {"only: added"}
    assert reasons(edit(TWO, "1", "2", keywords=("ferry",))) == {"no keyword"}
    assert reasons(edit(TWO, "1", "2", ignore=(r"\d",))) == {"ignore pattern"}
    assert reasons(edit("@", "", "<p>Ad: rope</p>", ignore=("^Ad:.*",))) == {"ignore pattern"}
    assert kinds(edit("@", "", "<p>Ad: rope</p>", ignore=("^Ad:",))) == ["added"]


def test_changing_the_rules_raises_no_alert():
    same = document(page(TWO))
    digest = extract(same, Rules(select=("#a",))).digest
    verdict = assess(same, same, Rules(select=("#b",)), {}, known_digest=digest)
    assert verdict.status == "unchanged"


def test_the_digest_covers_the_page_outside_the_selection():
    old, new = (document(page(f"<p id='a'>Fee</p><p>{n}</p>")) for n in (1, 2))
    assert extract(old, Rules(select=("#a",))).digest != extract(new, Rules(select=("#a",))).digest


def test_what_a_selector_finds_for_the_first_time_is_new():
    verdict = assess(document(page("")), document(page(TWO)), Rules(select=("#a",)), {})
    assert units(verdict) == [("added", None, "Fee: $@")]


@pytest.mark.parametrize(
    ("selector", "cause"), [("#c", "matches nothing"), ("//b", "matches nothing"), ("$.a", "HTML")]
)
def test_a_selector_that_cannot_match_fails_the_check(selector, cause):
    assert cause in assess(None, document(page(TWO)), Rules(select=(selector,)), {}).error


BLANK = page("<div id='a'> <img><b></b></div><p id='b'>Fee <b>$1</b></p>")
DATA = '{"fee": 1, "none": null, "list": [], "blank": {"a": " "}}'
XML = "<?xml version='1.0'?><r><fee>1</fee><none/></r>"


@pytest.mark.parametrize(
    ("body", "select", "exclude", "cause"),
    [
        (BLANK, ("#a",), (), "#a finds no text"),
        (BLANK, ("title",), (), "title finds no text"),
        (BLANK, ("//img",), (), "//img finds no text"),
        (BLANK, ("//div[@id='a']/text()",), (), "finds no text"),
        (BLANK, ("#b", "#a"), (), "#a finds no text"),
        (BLANK, ("//p", "//img"), (), "//img finds no text"),
        (BLANK, ("#b", "#c"), (), "#c matches nothing"),
        (BLANK, ("#b b",), ("#b",), "`exclude` leaves no text"),
        (BLANK, ("main",), ("h1", "//p"), "`exclude` leaves no text"),
        (BLANK, (), ("main",), "`exclude` leaves no text"),
        (BLANK, (), ("body",), "`exclude` leaves no text"),
        (DATA, ("$.none",), (), "finds no text"),
        (DATA, ("$.fee", "$.list"), (), "$.list finds no text"),
        (DATA, ("$.blank",), (), "finds no text"),
        (DATA, ("$.fee", "$.tax"), (), "$.tax matches nothing"),
        (DATA, (), ("$.*",), "`exclude` leaves no text"),
        (XML, ("//fee", "//none"), (), "//none finds no text"),
        (XML, (), ("/r/*",), "`exclude` leaves no text"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else " ".join(value),
)
def test_a_selector_that_watches_nothing_fails_checks_and_previews(body, select, exclude, cause):
    same, rules = document(body, ""), Rules(select, exclude)
    assert cause in assess(None, same, rules, {}).error
    assert cause in assess(same, same, rules, {}).error
    with pytest.raises(ContentError, match=re.escape(cause)):
        extract(same, rules)


@pytest.mark.parametrize(
    "selector",
    [
        "area:",
        'area:p titled "Fees',
        "optional:",
        "",
        "div[",
        "a >> b",
        "//div[",
        "//a[nope()]x",
        "$.a[",
        "xpath:",
    ],
)
def test_bad_selectors(selector):
    with pytest.raises(ContentError):
        check_selector(selector)


@pytest.mark.parametrize("pattern", ["(", "*a", "((a{1000}){1000}){1000}"])
def test_bad_patterns(pattern):
    with pytest.raises(ContentError, match="pattern"):
        check_pattern(pattern)


def test_a_runaway_pattern_costs_one_check(monkeypatch):
    monkeypatch.setattr("monitor.content.read.selectors.PATTERN_SECONDS", 0.05)
    verdict = edit("<p>@</p>", "a" * 60 + "b", "a" * 60 + "c", ignore=("(a|aa)+$",))
    assert "took more than" in verdict.error


def test_a_runaway_xpath_costs_one_check(monkeypatch):
    monkeypatch.setattr(xpath, "SELECTOR_SECONDS", 0.5)
    rules = Rules(select=("//p[count(//p[count(//p[count(//p) > 0]) > 0]) > 0]",))
    assert "took more than" in assess(None, document(page("<p>a</p>" * 500)), rules, {}).error


def test_a_runaway_css_selector_costs_one_check(monkeypatch):
    monkeypatch.setattr("monitor.content.read.html.SELECTOR_SECONDS", 0.5)
    rules = Rules(select=("p div div div div div div div",))
    assert "took more than" in assess(None, document(page("<div>" * 400 + "a")), rules, {}).error
