"""Reading less of a page must give the verdict of reading all of it."""

# ruff: noqa: E501 - one layout a line
import gzip
import random
from dataclasses import replace

import pytest

from monitor.content import versions
from monitor.content.assess import assess
from monitor.content.read.fingerprint import fingerprint
from monitor.content.read.formats import extract
from monitor.domain.document import Rules
from tests.content.pages import HTML, document, history, kinds, page

WORDS = "harbour ferry notice berth tide crane pilot quay permit winter 港口 通知"
LAYOUTS = [
    ("<div>@</div>", "<article><h2><a href='/n/{n}'>{title}</a></h2><p>{text}.</p></article>"),
    (
        "<div>@</div>",
        "<article><img src='/{n}.jpg' width=640><div><h2><a href='/n/{n}'>{title}</a></h2><p>{text}.</p></div></article>",
    ),
    ("<ol>@</ol>", "<li><a href='/n/{n}'>{title}</a><br>{text}</li>"),
    ("<table>@</table>", "<tr><td><a href='/n/{n}'>{title}</a></td><td>{text}</td></tr>"),
    ("<div>@</div>", "<div><p>{title}</p><p>{text}</p><a href='/n/{n}'>Their website</a></div>"),
]


def words(seed, count):
    return " ".join(random.Random(seed).choices(WORDS.split(), k=count))


def listing(numbers, layout=LAYOUTS[0]):
    frame, item = layout
    items = (item.format(n=n, title=f"{words(n, 6)} {n}", text=words(-n, 70)) for n in numbers)
    return frame.replace("@", "".join(items))


def mutated(chance, layout):
    numbers = list(range(150, 110, -1))
    note, side = "Open daily", 1
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(numbers))
        match chance.randrange(7):
            case 0 | 1:
                numbers = [max(numbers) + 1, *numbers[:-1]]
            case 2:
                del numbers[at]
            case 3:
                numbers.insert(0, numbers.pop(at))
            case 4:
                numbers.insert(0, numbers[at])
            case 5:
                note = "Closed on Sunday"
            case 6:
                side = 2
    main = f"<p>{note}</p>{listing(numbers, layout)}"
    if chance.random() < 0.3:
        main = main.replace(words(-chance.choice(numbers), 70), "Called off")
    teaser = f"<aside><h3>Related</h3><a href='/r/{side}'>{words(side, 5)}</a></aside>"
    teaser += f"<footer>Moorings from ${chance.choice('5555556')}</footer>"
    return document(page(main, after=teaser))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_abridged_listing_gives_the_same_verdict(layout, monkeypatch):
    chance, abridged = random.Random(1), 0
    for _ in range(40):
        old, new = mutated(chance, layout), mutated(chance, layout)
        quick = assess(old, new, Rules(), {})
        with monkeypatch.context() as patch:
            patch.setattr(versions, "read_without_shared_items", lambda *_: None)
            full = assess(old, new, Rules(), {})
        abridged += quick.digest != full.digest
        assert (quick.status, quick.changes, quick.notices) == (
            full.status,
            full.changes,
            full.notices,
        )
        assert (quick.ignored, quick.memory) == (full.ignored, full.memory)
    assert abridged >= 5


def test_a_linked_heading_among_the_items_is_read():
    def sections(price):
        members = []
        for first, name in ((100, "Roads"), (200, "Dredging"), (300, "Schools")):
            members.append(f"<li><h2><a href='#{name}'>{name}</a></h2></li>")
            members.append(listing(range(first, first + 30), ("@", LAYOUTS[1][1])))
        return page(f"<ul>{''.join(members)}</ul>".replace(words(-215, 70), f"Costs ${price}"))

    (verdict,) = history(sections(100), sections(900), keywords=("dredging",))
    assert [unit.heading for unit in verdict.changes] == ["Dredging"]


def test_digests_follow_the_content_through_shortcuts():
    a, b = (page(listing(range(top, top - 40, -1))) for top in (150, 151))
    first = assess(None, document(a), Rules(), {})
    assert (first.status, first.title) == ("baseline", "Harbour notices")
    same, changed, back = history(a, a + "<script>1</script>", b, a)
    assert (same.status, same.digest) == ("unchanged", first.digest)
    assert (kinds(changed), kinds(back)) == (["added"], ["deleted"])
    assert first.digest != changed.digest != back.digest


def test_an_abridged_page_keeps_its_encoding():
    a, b = (page(listing(range(top, top - 40, -1))).encode("gbk") for top in (150, 151))
    (verdict,) = history(a, b, encoding="gbk")
    assert [unit.title for unit in verdict.changes] == [f"{words(151, 6)} 151"]


@pytest.mark.parametrize(
    "body",
    [
        f"<title>Just a moment...</title><script>{'x' * 20_000}</script><p>Checking</p>",
        f"<div id=app></div><script>{'x' * 20_000}</script>",
        page(listing(range(40)) + "<div>" * 600 + "deep"),
    ],
    ids=["challenge", "no text", "too deep"],
)
def test_a_large_first_page_is_still_refused(body):
    assert assess(None, document(body), Rules(), {}).status == "failed"


def prints(template, content_type=HTML, **rules):
    bodies = (template.replace("@", value) for value in ("a1", "b2"))
    return {fingerprint(document(body, content_type), Rules(**rules)) for body in bodies}


@pytest.mark.parametrize(
    "markup",
    [
        "<!-- built @ -->",
        "<script nonce='@'>var t = '@ <b>';</script>",
        "<SCRIPT src=/app.@.js></SCRIPT >",
        "<style>.@ {}</style>",
        '<meta name="csrf-token" content="@">',
        "<input value='@' type=hidden name=state>",
        '<link rel=preload href="/a.js" nonce="@==">',
        '<form data-csrf-token="@">Search</form>',
        '<link href="/a.css" integrity="abc="><script>@</script>',
    ],
)
def test_a_fingerprint_leaves_out_what_cannot_matter(markup):
    assert len(prints(page(markup))) == 1


@pytest.mark.parametrize(
    "markup",
    [
        "<p>@</p>",
        "<a href='/x?nonce=@'>Form</a>",
        "<p class='@'>Text</p>",
        '<p>Write nonce="@" in the tag.</p>',
        '<script type="application/ld+json">{"price": "@"}</script>',
        "<meta property='product:price:amount' content='@'>",
        "<input type=hidden itemprop=price value='@'>",
        "<input type=submit title='type=hidden' value='@'>",
        "<!-->@<!-- -->",
        "<!-- a --!>@<!-- -->",
        "<!-- <script> -->@<script></script>",
        "<script>'<!--'</script>@<!-- -->",
        "<a title='> <!--'>@</a><!-- -->",
        '<a title="<script>">@</a><script></script>',
        "<textarea><!--</textarea>@<!-- -->",
        "<svg><style/></svg>@<style></style>",
        "<script-list>@</script-list><script></script>",
        "<plaintext><!-- @ -->",
        "<!-- never closed @",
    ],
)
def test_a_fingerprint_keeps_everything_else(markup):
    assert len(prints(page(markup))) == 2


def test_a_fingerprint_is_exact_for_selectors_and_other_formats():
    assert len(prints(page("<script>@</script>"), select=("//script/text()",))) == 2
    assert len(prints('{"a": "<!-- @ -->"}', "application/json")) == 2
    assert len(prints("<rss><title><![CDATA[<!-- @ -->]]></title></rss>")) == 2
    one = document(page(""))
    others = replace(one, url=one.url + "a/"), document(gzip.compress(one.body)), document(b"")
    assert len({fingerprint(version) for version in (one, *others)}) == 4


def test_equal_fingerprints_mean_equal_text_in_tag_soup():
    soup = "<!-- --> <script> </script> <style> </style> <p> < > @ @ <textarea> </textarea> <title>"
    pieces = [*soup.split(), "<a title='", "'>", '<a title="', '">', "<input type=hidden value="]
    pieces += ["<b nonce='@'>", ' nonce="@"']
    chance, equal = random.Random(1), 0
    for _ in range(3000):
        template = "<p>Start</p>" + "".join(chance.choices(pieces, k=chance.randint(2, 7)))
        if "@" in template and len(prints(template)) == 1:
            equal += 1
            pages = (extract(document(template.replace("@", v)), Rules()) for v in ("a1", "b2"))
            assert len({version.digest for version in pages}) == 1, template
    assert equal > 100
