# ruff: noqa: E501 - one case a line
import gzip
import json

import pytest

from monitor.content.read.formats import extract
from monitor.domain.document import Rules
from monitor.domain.errors import ContentError
from tests.content.pages import document, judge, kinds, page, reasons, units
from tests.support.sites import pdf

JSON = "application/json"


def texts(body, content_type="text/html", **rules):
    return [block.text for block in extract(document(body, content_type), Rules(**rules)).blocks]


def judge_json(old, new, **rules):
    return judge(json.dumps(old), json.dumps(new), content_type=JSON, **rules)


def test_json_records_are_matched_by_id():
    a, b = {"id": 1, "name": "Basic", "price": 10}, {"id": 2, "name": "Pro", "price": 30}
    verdict = judge_json([a, b], [{**b, "price": 10}, {**a, "price": 30}])
    assert units(verdict)[1] == (
        "changed",
        "name: Basic | id: 1 | price: 10",
        "name: Basic | id: 1 | price: 30",
    )
    assert kinds(judge_json([a, b], [{"id": 3, "name": "Team"}, a])) == ["added", "deleted"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a": 1, "requestId": "x1", "took": 3}, {"took": 9, "requestId": "y2", "a": 1.0}),
        ({"a": 1, "meta": {"timestamp": 1700000000}}, {"a": 1, "meta": {"timestamp": 1700000060}}),
        ({"a": 1, "time": "2026-01-05T09:00:01Z"}, {"a": 1, "time": "2026-01-05T09:05:07Z"}),
        ([{"id": 1, "view_count": 4}], [{"id": 1, "view_count": 5}]),
        ([{"id": 1, "user": {"followers": 4}}], [{"id": 1, "user": {"followers": 5}}]),
        ([{"id": 1, "tags": ["a", "b"]}], [{"id": 1, "tags": ["b", "a"]}]),
    ],
)
def test_json_noise(old, new):
    assert judge_json(old, new).status in ("noise", "unchanged")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"count": 4}, {"count": 5}),
        ({"views": 4}, {"views": 5}),
        ({"online": True}, {"online": False}),
        ({"checked": False}, {"checked": True}),
        ({"deadline": "2026-01-05T09:00:00Z"}, {"deadline": "2026-01-05T10:00:00Z"}),
        ([{"id": 1, "time": "2026-01-05T09:00:00Z"}], [{"id": 1, "time": "2026-01-05T10:00:00Z"}]),
        ({"point": [1, 2]}, {"point": [2, 1]}),
        ({"a": 1, "b": 2}, {"a": 2, "b": 1}),
        ({"a": "x", "b": None}, {"a": "x"}),
        ([{"id": 1, "stock": [{"size": "S", "n": 1}]}], [{"id": 1, "stock": [{"size": "S", "n": 0}]}]),
        ([{"id": 1, "votes": 4}], [{"id": 1, "votes": 5}]),
        ([{"id": 1, "a": 1, "b": 1}], [{"id": 1, "a": 1, "b": -1}]),
        ([], ["\ud800"]),
    ],
)  # fmt: skip
def test_json_changes(old, new):
    assert judge_json(old, new).status == "changed"


def atom(*entries):
    body = "".join(
        f"<entry><id>{key}</id><title>{title}</title><link href='/e/{key}'/>"
        f"<updated>2026-01-05T0{len(entries)}:00:00Z</updated>"
        f"<content type='html'>&lt;p&gt;About {key} &amp;amp; more&lt;/p&gt;</content></entry>"
        for key, title in entries
    )
    return f"<feed xmlns='http://www.w3.org/2005/Atom'><title>Harbour</title>{body}</feed>"


def test_feed_entries():
    old, new = atom((2, "Two"), (1, "One")), atom((4, "Four"), (3, "Three"), (2, "Second"))
    verdict = judge(old, new, content_type="text/html")
    assert kinds(verdict) == ["added", "added", "changed"]
    assert reasons(verdict) == {"scrolled off"}
    first = verdict.changes[0]
    assert (first.new, first.title) == ("Four | About 4 & more", "Four")
    assert first.urls == ("https://harbour.example/e/4",)


def sitemap(*names):
    urls = "".join(f"<url><loc>https://harbour.example/{name}</loc></url>" for name in names)
    return f"<?xml version='1.0'?><urlset xmlns='http://www.sitemaps.org/x'>{urls}</urlset>"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_sitemaps(pack):
    old, new = (pack(sitemap(*names).encode()) for names in ("ba", "cb"))
    verdict = judge(old, new, content_type="application/octet-stream")
    assert kinds(verdict) == ["added", "deleted"]
    assert verdict.changes[0].urls == ("https://harbour.example/c",)


def test_xml_records():
    rates = (
        "<rates generated='2026-01-05 09:0{0}'><rate id='a'>1</rate><rate id='b'>{0}</rate></rates>"
    )
    verdict = judge(rates.format(2), rates.format(3), content_type="application/xml")
    assert units(verdict) == [("changed", "id: b | text: 2", "id: b | text: 3")]


@pytest.mark.parametrize(
    "body",
    [
        'plan,price\nDay,19\n"Month, long",199\n',
        "\ufeffplan;price\r\n\r\nDay;19\r\nMonth, long;199\r\n;\r\n",
        "sep=;\nplan;price\nDay;19\nMonth, long;199",
        "plan\tprice\rDay\t19\rMonth, long\t199",
    ],
)
def test_csv_as_people_save_it(body):
    assert texts(body, "text/csv") == ["plan | price", "Day | 19", "Month, long | 199"]


def test_a_csv_row_knows_its_columns():
    (unit,) = judge("plan,price\nDay,19", "plan,price\nDay,21", content_type="text/csv").changes
    assert (unit.old, unit.new, unit.columns) == ("Day | 19", "Day | 21", ("plan", "price"))


def test_a_note_above_a_csv_is_not_its_header():
    table = "Exported,5 May\nplan,price,from,to\nDay,{},May,June"
    (unit,) = judge(table.format(19), table.format(21), content_type="text/csv").changes
    assert unit.columns == ("plan", "price", "from", "to")


def test_rewrapped_text_is_not_a_change():
    old, new = "Fees are\ndue every month.\nEnd", "Fees are due\nevery month.\nEnd"
    assert judge(old, new, content_type="text/plain").status == "noise"


def test_pdf():
    old, new = (pdf("Fees", "A month of mooring at the quay", f"costs ${n}.") for n in (199, 149))
    (unit,) = judge(old, new, content_type="application/octet-stream").changes
    assert unit.new == "A month of mooring at the quay costs $149."


@pytest.mark.parametrize(
    ("body", "content_type", "cause"),
    [
        ('{"a": [1,', JSON, "JSON cannot be read"),
        ("<a><b></a>", "text/xml", "XML cannot be read"),
        (atom((1, "One"))[:-20], "text/xml", "cut off"),
        ("%PDF-1.4 and no more", "application/pdf", "PDF cannot be read"),
        (pdf(), "application/pdf", "no text"),
        (gzip.compress(b"<p>text</p>")[:-12], "", "cut off"),
        ("<p>" + "<div>" * 10_000, "text/html", "512 levels"),
        ("<p>" + "<ul><li></i>" * 200_000, "text/html", "512 levels"),
        ("[" * 100_000, JSON, "512 levels"),
        ("<a>" * 10_000, "text/xml", "XML cannot be read"),
        ("a\n" * 700_000, "text/plain", "300,000 blocks"),
        (gzip.compress(b" " * 60_000_000, 1), "", "50 MB"),
    ],
    ids=range(12),
)
def test_refusals_name_the_cause(body, content_type, cause):
    with pytest.raises(ContentError, match=cause):
        texts(body, content_type)


def test_sloppy_markup_is_not_mistaken_for_nesting():
    assert len(texts("<div><span>line</div>" * 5000)) == 5000


def test_xml_entities_are_not_followed(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    doctype = f"<?xml version='1.0'?><!DOCTYPE r [<!ENTITY x SYSTEM '{secret.as_uri()}'>]>"
    assert texts(f"{doctype}<r><v>a&x;</v></r>", "text/xml") == ["v: a"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_byte_order_marks(encoding):
    assert texts("<p>港口 café</p>".encode(encoding)) == ["港口 café"]


def test_a_guess_at_the_encoding_goes_by_the_country_of_the_address():
    page = extract(document("<p>Fee £40</p>".encode("cp1252"), "", "https://a.uk/"), Rules())
    assert page.blocks[0].text == "Fee £40"


def test_the_encoding_rule_overrules_the_server():
    body = "<p>码头检修</p>".encode("gbk")
    assert texts(body, "text/html; charset=latin-1", encoding="gbk") == ["码头检修"]


def test_title_and_feeds():
    link = "<link rel='alternate' type='application/rss+xml' href='../feed'></head>"
    found = extract(document(page("").replace("</head>", link)), Rules())
    assert (found.title, found.feeds) == ("Harbour notices", ("https://harbour.example/feed",))
