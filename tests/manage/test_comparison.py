"""`monitor.compare`. tests/cli/test_scripts.py holds it to `monitor diff`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel

from monitor import UsageError, compare
from tests.support.installation import page
from tests.support.model import point, points
from tests.support.sites import pdf

OLD, NEW = page("Fuel costs $2."), page("Fuel costs $3.")


def edits(result):
    return [(change.old, change.new) for change in result.changes]


@pytest.mark.parametrize(
    "form",
    [
        "<meta charset=gbk><p>退款期限为{}天。</p>",
        '<?xml version="1.0" encoding="gbk"?><html><p>退款期限为{}天。</p></html>',
    ],
)
def test_text_is_never_decoded_again(form):
    old, new = form.format(30), form.format(14)
    for result in (
        compare(old, new),
        compare(old.encode("gbk"), "\ufeff" + new, encoding="gbk"),
        compare(old.encode("utf-16"), bytearray(new.encode("gbk"))),
    ):
        assert edits(result) == [("退款期限为30天。", "退款期限为14天。")]


@pytest.mark.parametrize(
    ("form", "options", "block"),
    [
        ("Write to <desk{}@example.test>.\nThanks.", {}, "Write to <desk{}@example.test>."),
        ("Use <b>{}</b> tags.", {"url": "https://a.test/notes.md"}, "Use <b>{}</b> tags."),
        ("Fees<br>Berth: ${}", {}, "Berth: ${}"),
        ('{{"fee": {}}}', {}, "fee: {}"),
        ("item,fee\nBerth,{}\n", {"content_type": "text/csv"}, "Berth | {}"),
    ],
)
def test_the_format_is_told_without_a_file_name(form, options, block):
    result = compare(form.format(4), form.format(5), **options)
    assert edits(result) == [(block.format(4), block.format(5))]


def test_only_a_change_has_a_summary():
    same, empty = compare(OLD, OLD), compare("", OLD)
    assert (same.status, same.changes, same.summary) == ("unchanged", [], None)
    assert (empty.status, empty.error, empty.summary) == ("failed", "old: The page is empty.", None)
    assert repr(same) == "Comparison(status='unchanged')"
    assert "$3" in repr(compare(OLD, NEW))


def test_a_page_that_lost_its_text_is_compared_only_on_request():
    whole = page(*(f"Berth {n} is open to all vessels of the harbour." for n in range(20)))
    assert "allow_loss=True" in compare(whole, NEW).error
    assert "checks" not in compare(whole, NEW).error
    assert compare(whole, NEW, allow_loss=True).status == "changed"


@pytest.mark.parametrize(
    ("new", "options", "error", "words"),
    [
        (None, {}, TypeError, "new must be the page's bytes or text"),
        (Path("new.html"), {}, TypeError, "read_bytes"),
        ("pages/new.html", {}, UsageError, "the page itself"),
        ("https://a.test/terms", {}, UsageError, "the page itself"),
        ("%PDF-1.7 \ufffd", {}, UsageError, "pass its bytes"),
        (NEW, {"select": "p["}, UsageError, "select: "),
        (NEW, {"url": "a.test"}, UsageError, "url: "),
        (NEW, {"llm": "qwen-plus"}, TypeError, "chat model"),
    ],
)
def test_a_wrong_call_is_named(new, options, error, words):
    with pytest.raises(error, match=words):
        compare(OLD, new, **options)


def test_the_size_limit_counts_bytes():
    with pytest.raises(UsageError, match="old is larger than the limit of 20 MB"):
        compare("港" * 7 * 2**20, NEW)


def test_a_model_writes_the_brief_if_one_is_given():
    reply = json.dumps(points(point([1], "Fuel now costs $3.")))
    summary = compare(OLD, NEW, llm=FakeListChatModel(responses=[reply])).summary
    assert (summary.method, summary.content) == ("model", ["Fuel now costs $3."])


def test_it_loads_no_database_or_client_and_leaves_no_file(tmp_path):
    program = f"import sys, monitor; monitor.compare({OLD!r}, {NEW!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "monitor.summary.summarizer" in loaded.split()
    assert not {"sqlalchemy", "langchain_core", "httpx", "typer"} & set(loaded.split())
    assert not list(tmp_path.iterdir())


def test_two_pdfs_from_a_url_that_looks_like_a_secret():
    old, new = (pdf(f"Refunds are given within {days} days.").encode() for days in (30, 14))
    assert "30 days → 14 days" in compare(old, new, "https://a.test/${UNSET}").summary.verdict
    assert compare(old, new[:150]).status == "failed"
