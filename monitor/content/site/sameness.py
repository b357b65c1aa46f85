"""Whether two addresses of a site hold the same page."""

import re
from dataclasses import replace

from monitor.content.noise.judge import compare
from monitor.content.page import Page
from monitor.domain.document import Rules

_LEAST_SHARED = 0.3


def says_the_same(one: Page, other: Page) -> bool:
    """Where their links lead plays no part, since a session's token is in all of them."""
    first, second = (
        replace(page, blocks=tuple(replace(block, anchors=()) for block in page.blocks))
        for page in (one, other)
    )
    return not compare(first, second, Rules()).changes


def is_a_version_of(one: Page, other: Page) -> bool:
    """Though edited, it is more like that page than another of the site would be."""
    first, second = _phrases(one), _phrases(other)
    return len(first & second) >= _LEAST_SHARED * max(len(first), len(second))


def _phrases(page: Page) -> set[tuple[str, ...]]:
    text = " ".join(block.text for block in page.blocks if block.region == "main")
    words = ["", "", *re.findall(r"[a-z\d]+|\w", text.casefold())]
    return set(zip(words, words[1:], words[2:], strict=False))
