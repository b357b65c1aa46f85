"""A vendor's site on a loopback server."""

from tests.support.http import Reply

_WORDS = [
    "anchor",
    "berth",
    "cargo",
    "dock",
    "engine",
    "ferry",
    "galley",
    "harbour",
    "inlet",
    "jetty",
]


def name_of(number):
    """Words, so that no page looks like the next of a numbered series."""
    return "-".join(_WORDS[int(digit)] for digit in f"{number:03}")


def policy(title, *paragraphs, links=(), footer="Harbour Supplies Ltd"):
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    menu = "".join(f'<li><a href="{link}">Policy</a></li>' for link in links)
    return (
        f"<html><head><title>{title}</title></head><body><nav><ul>{menu}</ul></nav><main>"
        f"<h1>{title}</h1><p>This page says what {title} means for our customers.</p>{text}"
        f"</main><footer><p>{footer}</p></footer></body></html>"
    )


def sitemap(urls, *, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    text = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    return Reply(text, headers={"Content-Type": "application/xml"})


def pdf(*lines):
    text = " ".join(f"({line}) Tj 0 -20 Td" for line in lines)
    stream = f"BT /F 12 Tf 50 700 Td {text} ET"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(stream)}>>stream\n{stream}\nendstream endobj\n"
        "trailer<</Root 1 0 R>>\n%%EOF"
    )
