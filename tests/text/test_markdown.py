import pytest

from monitor.text.markdown import as_html, as_line

KNOWN = "https://port.example/fees"


@pytest.mark.parametrize(
    ("written", "html"),
    [
        ("降至**$149**。**价格：**不变", "降至<strong>$149</strong>。<strong>价格：</strong>不变"),
        ("**Half of it", "Half of it"),
        ("2**3", "2**3"),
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


def test_a_link_of_the_evidence_stays():
    assert f'<a href="{KNOWN}" class="out"' in as_html(f"[Fees]({KNOWN})", [KNOWN])


def test_a_line_has_only_the_words():
    assert as_line("1. **Miniflux** is [`lean`](https://a.example)\nand C#") == (
        "Miniflux is lean and C#"
    )
