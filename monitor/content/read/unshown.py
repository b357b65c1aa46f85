"""Text that a browser does not show at first: what stands in `noscript`, or waits for a script."""

from operator import attrgetter

from monitor.content.page import SEPARATOR, Block, width
from monitor.text.facts import has_status, has_word, terms
from monitor.text.sentences import sentences

_LONGEST_NOTICE, _EXCLAMATION = 600, 7


def without_pleas(blocks: list[Block]) -> list[Block]:
    """The blocks of a `noscript`, less the sentences that ask to turn scripts on."""
    text = " ".join(block.text for block in blocks)
    if len(text) > _LONGEST_NOTICE or not has_word(text, "scripts"):
        return blocks
    is_listing = sum(block.kind == "item" for block in blocks) > 1
    for block in blocks:
        kept = "".join(one for one in sentences(block.text) if not _is_plea(one)).strip()
        if kept != block.text and not (is_listing and block.kind == "item"):
            block.text = block.marked = kept
            block.anchors = [link for link in block.anchors if link[1] and link[1] in kept]
            block.title, block.bold = None, ""
    return [block for block in blocks if block.text or block.anchors]


def _is_plea(sentence: str) -> bool:
    """Also the "Sorry!" that leads up to one. A price or a time is kept wherever it stands."""
    if has_word(sentence, "scripts", "pleas"):
        return not terms(sentence)
    is_bare = width(sentence.strip(" .!:。！：")) <= _EXCLAMATION and not any(
        map(str.isdigit, sentence)
    )
    return is_bare and not has_status(sentence)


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
            if any(map(str.isdigit, part)) or has_status(part):
                # Without the last word, showing it would look like a new layout of the same text.
                text = SEPARATOR.join(filter(None, [block.title, f"{part} (hidden)"]))
                found.append(Block(text, text, (), block.base, "text", block.location, "hidden"))
    return found
