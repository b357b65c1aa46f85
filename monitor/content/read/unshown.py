"""Text that a browser does not show at first: what stands in `noscript`, or waits for a script."""

from operator import attrgetter
from typing import TYPE_CHECKING

from monitor.content.page import SEPARATOR, Block, plain
from monitor.content.read.states import says, text_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_LONGEST_NOTICE = 600


def is_fallback(noscript: "LexborNode") -> bool:
    """Whether it holds content, rather than a tracking pixel or a plea to turn scripts on."""
    text = text_of(noscript)
    if not 0 < len(text) <= _LONGEST_NOTICE or not says(text, "scripts"):
        return bool(text)
    links = [plain(link.text()) for link in noscript.css("a")]
    return len(links) > 1 and 2 * sum(map(len, links)) > len(text)


def drop_twins(blocks: list[Block]) -> None:
    """What `noscript` only repeats would be reported twice."""
    shown = {b.title or b.text for b in blocks if "/noscript" not in b.location}
    blocks[:] = [
        b for b in blocks if "/noscript" not in b.location or (b.title or b.text) not in shown
    ]


def with_hidden_parts(blocks: list[Block]) -> list[Block]:
    """After each block, those of its hidden parts that hold a figure or a state."""
    if not any(map(attrgetter("hidden"), blocks)):
        return blocks
    found = []
    for block in blocks:
        found.append(block)
        for part in block.hidden:
            if any(map(str.isdigit, part)) or says(part, "states", "troubles"):
                # Without the last word, showing it would look like a new layout of the same text.
                text = SEPARATOR.join(filter(None, [block.title, f"{part} (hidden)"]))
                found.append(Block(text, text, (), block.base, "text", block.location, "hidden"))
    return found
