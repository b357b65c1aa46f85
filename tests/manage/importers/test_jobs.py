"""urlwatch and webchanges jobs as people write them, and what every kind of source shares."""

from pathlib import Path

import pytest

from monitor.config.loader import load_settings
from monitor.manage.importers.rules import jq_as_jsonpath

URL = "https://example.com/a"


def jobs(*documents):
    return "\n---\n".join(documents) + "\n"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("url: !!python/object/apply:os.system [touch ran]", "line 3: a YAML tag"),
        ("command: touch ran", "a shell command"),
        ("url: [unclosed", "not valid YAML"),
        ("url: file:///notes.txt", "starts with http"),
        (f"url: {URL}/1\nurl: {URL}/2", "line 4: url is set twice"),
        (f"url: {URL}/1\nheaders: 7", "a form that its own tool would not accept"),
        (f"url: {URL}/1\nfilter: [grepi]", "a form that its own tool would not accept"),
        ("name: nowhere", "it has no url"),
        ("- a list", "expected keys"),
        ("url: " + "[" * 500, "nested more than"),
        (f"url: {URL}", "it repeats line 1"),
    ],
)
def test_one_bad_job_blocks_no_other(importing, bad, cause):
    assert cause in importing.text(jobs(f"url: {URL}", bad, f"url: {URL}/last"))
    assert list(importing.entries) == [URL, f"{URL}/last"]
    assert not Path("ran").exists()


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_byte_order_mark_and_other_line_endings(importing, ending):
    text = jobs(f"# mine\nname: a\nurl: {URL}", f"name: b\nurl: {URL}/b")
    importing.text("\ufeff" + text.replace("\n", ending))
    assert list(importing.entries) == ["a", "b"]


def test_an_unusable_setting_costs_only_itself(importing):
    report = importing.text(
        jobs(
            f"name: rules\nurl: {URL}\nfilter: [css: 'p[', re.sub: '(', re.sub: ok, shellpipe: x]",
            f"name: request\nurl: {URL}/2\nmethod: DELETE\nheaders: {{a b: c, Accept: d}}",
        )
    )
    assert importing.entries == {
        "rules": {"name": "rules", "url": URL, "ignore": ["ok"]},
        "request": {
            "name": "request",
            "url": f"{URL}/2",
            "headers": {"Accept": "d"},
            "paused": True,
        },
    }
    for part in ("left out: select:", "left out: ignore:", "filter shellpipe", "paused: a part"):
        assert part in report


def test_imported_text_never_reads_the_environment(importing, monkeypatch):
    monkeypatch.setenv("KEY", "hunter22")
    text = "${KEY}$${KEY}${UNSET:-x}"
    job = f"name: {text}\nurl: {URL}/{text}\ndata: {text}\ntags: {text}\nheaders:\n  A: {text}"
    importing.text(job)
    (own,) = load_settings(importing.config).subscriptions
    assert (own.name, own.body.resolve(), own.headers["A"].resolve(), *own.tags) == (text,) * 4
    assert own.url.resolve() == f"{URL}/{text}"
    assert "Added 0" in importing.text(job)


def test_namesakes_are_numbered_and_stay_so(importing):
    importing.text(f"name: News\nurl: {URL}/mine")
    first = [f"name: News\nurl: {URL}/{n}" for n in (1, 2)] + [f"name: News (2)\nurl: {URL}/3"]
    first += [f"url: {URL}\nfilter: [css: {tag}]" for tag in ("h1", "h2")]
    importing.text(jobs(*first))
    before = importing.entries
    assert list(before) == ["News", "News (3)", "News (4)", "News (2)", URL, f"{URL} (2)"]

    importing.text(jobs(f"url: {URL}\nfilter: [css: h3]", *reversed(first)))
    added = {"name": f"{URL} (3)", "url": URL, "select": ["h3"]}
    assert importing.entries == before | {added["name"]: added}


@pytest.mark.parametrize("edit", [("name: News", "name: Mine"), ("- h1", "- main")])
def test_a_subscription_that_was_edited_since_is_left_alone(importing, edit):
    job = f"name: News\nurl: {URL}\nfilter: [css: h1]"
    importing.text(job)
    importing.config.write_text(edited := importing.config.read_text().replace(*edit))
    assert "1 already there" in importing.text(job)
    assert importing.config.read_text() == edited


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("element-by-class:a b,html2text", {"select": ['[class="a b"]']}),
        ("[element-by-tag: main, css: 'h1, h2']", {"select": ["main :is(h1, h2)"]}),
        ("[xpath: //main, element-by-tag: p]", {"select": ["//main//p"]}),
        ("[css: .a, xpath: '//p[2]', css: b]", {"select": [".a"]}),
        ("[xpath: {path: \"//a:b[@c='d:e']/child::f\"}]", {"select": ["//b[@c='d:e']/child::f"]}),
        (
            "[xpath: {path: //li, skip: 1, maxitems: 2}]",
            {"select": ["(//li)[position() > 1 and position() <= 3]"]},
        ),
        ("[html2text, keep_lines_containing: a.b]", {"keywords": ["*a.b"]}),
        # These match what only the other tool sees, so here they would hide every change.
        ("[grep: price, html2text]", {}),
        (r"[html2text, grep: '^\* ']", {}),
        ("[html2text, re.sub: {pattern: '(a)', repl: '\\1x'}, grep: ax]", {}),
    ],
)
def test_filter_chains(importing, chain, expected):
    importing.text(f"url: {URL}\nfilter: {chain}")
    assert importing.entries == {URL: {"url": URL, **expected}}


@pytest.mark.parametrize(
    ("query", "path"),
    [
        (".", "$"),
        (".a[0].b", "$.a[0].b"),
        ('.[] | ."a b"', '$[*]["a b"]'),
        ('.["a"]', '$["a"]'),
        (".a | length", None),
        (".a, .b", None),
        ('.a | "text"', None),
        (".a | [0]", None),
        ("..", None),
    ],
)
def test_jq(query, path):
    assert jq_as_jsonpath(query) == path


def cards(*notes):
    return "".join(
        f"<article><h2><a href='/{n}'>Harbour notice {n}</a></h2>"
        f"<p>{stamp}</p><p>{text}</p></article>"
        for n, (stamp, text) in enumerate(notes)
    )


@pytest.mark.parametrize("rule", ["grepi: Filed", "grepi: '(?i)^filed.*$'", "re.sub: 'Filed.*'"])
def test_a_rule_for_a_line_does_not_hide_its_card(importing, server, rule):
    importing.text(f"name: n\nurl: {server.url()}\nfilter: [html2text, {rule}]")
    rest = [("Filed by Ann", "Quay shut")] * 3
    server["/"] = cards(("Filed by Ann", "Lock open"), *rest)
    importing.check("n")
    server["/"] = cards(("Filed by Bob", "Lock open"), *rest)
    assert importing.check("n") == ["noise"]
    server["/"] = cards(("Filed by Bob", "Lock shut"), *rest)
    assert importing.check("n") == [["Harbour notice 0 | Filed by Bob | Lock shut"]]


def test_a_pattern_for_the_lines_to_keep(importing, server):
    importing.text(f"name: n\nurl: {server.url()}\nfilter: [html2text, grep: '^Fee \\d+']")
    server["/"] = "<p>Fee 10</p><p>Wind from the north</p>"
    importing.check("n")
    server["/"] = "<p>Fee 10</p><p>Wind from the south</p>"
    assert importing.check("n") == ["noise"]
    server["/"] = "<p>Fee 12</p><p>Wind from the west</p>"
    assert importing.check("n") == [["Fee 12"]]


def test_defaults_from_elsewhere(importing):
    Path("other.yaml").write_text(
        "report: {telegram: {enabled: true, bot_token: s3cret}, email: {enabled: false}}\n"
        "job_defaults: {all: {timeout: 9, diff_filter: [grep: '^[@+]']}, url: {timeout: 5}}"
    )
    report = importing.text(f"url: {URL}", "--defaults", "other.yaml")
    assert importing.entries[URL] == {"url": URL, "timeout": "5s", "only": ["added", "changed"]}
    assert "add channels for telegram." in report


def test_a_rule_for_a_key_of_json(importing, server):
    importing.text(f"name: n\nurl: {server.url()}\nfilter: [format-json, grepi: '\"hits\":']")
    results = []
    for hits, tag in ((1, "v1"), (2, "v1"), (2, "v2")):
        server["/"] = [{"tag": tag, "hits": hits}]
        results += importing.check("n")
    assert results == ["baseline", "noise", ["hits: 2 | tag: v2"]]


@pytest.mark.parametrize("rule", ["grepi: '^[^<]'", "re.sub: 'nonce=\"\\w+\"'"])
def test_a_rule_about_markup_is_listed_and_hides_no_text(importing, rule):
    assert "on markup: no equivalent" in importing.text(f"url: {URL}\nfilter: [{rule}]")
    assert importing.entries == {URL: {"url": URL}}


def test_an_encoding_does_not_stop_a_browser_job(importing):
    importing.text(f"navigate: {URL}\nencoding: utf-8")
    assert importing.entries == {URL: {"url": URL, "browser": True}}


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("name:\xa0Fees\nurl: http://a.test/\n", "line 3: a full-width or non-breaking space"),
        ("url: http://a.test/\nheaders:\n\tA: b\n", "line 5: a tab in the indentation"),
    ],
)
def test_a_slip_of_typing_is_named(importing, job, cause):
    assert cause in importing.text(f"url: http://b.test/\n---\n{job}")


def test_colour_codes_are_no_part_of_a_name(importing):
    importing.text('name: "\\e[32mFees\\e[0m"\nurl: http://a.test/\n')
    assert list(importing.entries) == ["Fees"]
