"""Whether the judge hides real edits, and how much it remembers.

    python benchmarks/noise.py edits FOLDER...   each holds a folder of captures for each page
    python benchmarks/noise.py memory [--checks N]

`edits` replays each page's captures. At every step it also makes one edit to a figure, a negation
or a state, in text that the capture shares with the one before, and looks for it in the verdict.
"""

import argparse
import json
import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from monitor.content.assess import assess
from monitor.content.page import plain
from monitor.domain.document import Document, Rules

HTML = "text/html; charset=utf-8"
EDITS = {
    "figure": (r"(?<![\w.,:/-])\d{1,4}(?![\w.,:/-]*\w)", lambda found: str(int(found[0]) + 7)),
    "negation": (r" not(?= )| nicht(?= )| pas(?= )|不", lambda _: ""),
    "state": (r"\b(?:open|available|free|möglich|kostenlos|gratuit)\b|可以", lambda _: "closed"),
}
# The markup alone says what is content here, so that the judge does not choose its own test.
CONTENT = ":is(p, li, td, h2, h3):not(:is(nav, header, footer, aside, form, [hidden]) *)"
SHORTEST = 40


def edited(old, new, kind, rng):
    """The new markup with one edit, and the words around that. None if nothing can be edited."""
    pattern, replacement = EDITS[kind]
    shared = {node.text() for node in LexborHTMLParser(old).css(CONTENT)}
    tree = LexborHTMLParser(new)
    nodes = [
        text
        for node in tree.css(CONTENT)
        for text in node.iter(include_text=True)
        if text.tag == "-text"
        and (node.tag == "td" or len(text.text().strip()) >= SHORTEST)
        and re.search(pattern, text.text())
        and node.text() in shared
    ]
    if not nodes:
        return None
    node = rng.choice(nodes)
    found = re.search(pattern, text := node.text())
    before, after = text[: found.start()] + replacement(found), text[found.end() :]
    node.replace_with(before + after)
    return tree.html, plain(before[-20:] + after[:20]).replace(" ", "")


def answer(verdict, words):
    def has_them(one):
        return words in "".join((one.new or "").split())

    if any(map(has_them, verdict.changes)):
        return "reported"
    return (
        "doubtful" if any(one.doubtful and has_them(one) for one in verdict.ignored) else "hidden"
    )


def edits(folders, verbose):
    counts, rng = Counter(), random.Random(1)
    for page in sorted(page for folder in folders for page in folder.iterdir() if page.is_dir()):
        previous, memory = None, {}
        for file in sorted(page.glob("*.html")):
            current = Document("https://example.com/page", file.read_bytes(), HTML)
            for kind in EDITS if previous else ():
                texts = (one.body.decode(errors="replace") for one in (previous, current))
                if made := edited(*texts, kind, rng):
                    changed = Document(current.url, made[0].encode(), HTML)
                    verdict = assess(previous, changed, Rules(), memory)
                    outcome = (verdict.error and "failed") or answer(verdict, made[1])
                    counts[kind, outcome] += 1
                    if verbose and outcome != "reported":
                        print(page.name, file.name, kind, outcome, made[1])
            verdict = assess(previous, current, Rules(), memory)
            previous, memory = previous if verdict.error else current, verdict.memory
    for kind in EDITS:
        print(kind, {outcome: n for (own, outcome), n in sorted(counts.items()) if own == kind})


def restless_page(check):
    """Its posts, teasers, banner, clock and class names never repeat."""
    posts = "".join(
        f"<li><a href='/n/{n}'>Post {n}</a> <i>{(check - n + 1) * 7} odsłon</i></li>"
        for n in range(check, check - 8, -1)
    )
    word = "".join(random.Random(check).choices("abcdefghij", k=8))
    body = (
        f"<header><p class='{word}'>Say {word} at the gate</p>"
        f"<p>{check // 60}:{check % 60:02}:07</p></header>"
        f"<main><h1>Posts</h1><ul>{posts}</ul></main>"
        f"<div class=related><a href='/{word}'>{word}</a></div>"
    )
    return Document("https://example.com/", body.encode(), HTML)


def memory_size(checks):
    previous, memory, start = None, {}, datetime(2026, 1, 1, tzinfo=UTC)
    for check in range(1, checks + 1):
        current, now = restless_page(check + 10), start + timedelta(minutes=5 * check)
        previous, memory = current, assess(previous, current, Rules(), memory, now=now).memory
        if check in (100, 1000, checks // 2, checks):
            print(f"after {check:,} checks: {len(json.dumps(memory)):,} bytes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("edits", "memory"))
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--checks", type=int, default=10_000)
    parser.add_argument("--verbose", action="store_true", help="list the edits not reported")
    given = parser.parse_args()
    if given.what == "edits":
        edits(given.folders, given.verbose)
    else:
        memory_size(given.checks)


if __name__ == "__main__":
    main()
