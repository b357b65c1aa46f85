import pytest

from monitor.text.markdown import as_html, as_line

KNOWN = "https://port.example/fees"


@pytest.mark.parametrize(
    ("written", "html"),
    [
        ("降至**$149**。**价格：**不变", "降至<strong>$149</strong>。<strong>价格：</strong>不变"),
        ("**Half of it", "Half of it"),
        ("2**3", "2**3"),
        ("2*3 by 4*5", "2*3 by 4*5"),
        ("https://a.example/__init__.py", "https://a.example/__init__.py"),
        ("no&period;example", "no&amp;period;example"),
        ("a<br>b", "a<br>\nb"),
        ("```markdown\n**a**\n```", "<strong>a</strong>"),
        ("key=***", "key=***"),
        ("<b onclick=x>a</b>", "&lt;b onclick=x&gt;a&lt;/b&gt;"),
        (f"![A chart]({KNOWN})", "A chart"),
        ("[a](javascript:x) [b](/logout) [c](https&#58;//other.example)", "a b c"),
        (f"[1]({KNOWN}) [2]", '<a href="#source-1">[1]</a> [2]'),
        ("[1]: Fees", '<a href="#source-1">[1]</a>: Fees'),
        ("`rows[1]`\nnext", "<code>rows[1]</code><br>\nnext"),
    ],
)
def test_a_model_styles_its_text_and_nothing_more(written, html):
    assert as_html(written, [KNOWN], [1]) == f"<p>{html}</p>\n"


@pytest.mark.parametrize("written", ['[bank.example]({} "bank")', "[bank.example][a]\n\n[a]: {}"])
def test_a_link_of_the_evidence_shows_its_own_host(written):
    words, link = as_html(written.format(KNOWN), [KNOWN]).split("<a ")
    assert words == "<p>bank.example " and "bank" not in link
    assert link.startswith(f'href="{KNOWN}"') and link.endswith(">port.example</a></p>\n")


def test_a_line_has_only_the_words():
    assert as_line("1. **Miniflux** is [`lean`](https://a.example)\nand C#") == (
        "Miniflux is lean and C#"
    )
