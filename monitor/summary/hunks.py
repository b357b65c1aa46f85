"""Change units from a unified diff. Each hunk is compared as two versions of a small page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from monitor.content.noise.judge import compare
from monitor.content.page import SEPARATOR, Block, Page, plain
from monitor.domain.changes import ChangeUnit
from monitor.domain.document import Rules
from monitor.summary.linked_titles import as_item
from monitor.summary.unified_diff import FileDiff, Hunk
from monitor.text.facts import has_status, is_bare_value
from monitor.text.links import find_urls
from monitor.text.sentences import UNSPACED, width

# Files with any other ending are read line by line, and a "#" in them opens a comment.
_PROSE_FILE = re.compile(
    r"(?i)(?:^|/)[^./]*$|://|\.(?:md|mdx|markdown|txt|text|rst|adoc|tex|old|new|orig|\d+)$"
)
_INI_SECTION = re.compile(r"\[[\w. -]+\]")
_SETTING = re.compile(r"[a-z_][\w.-]*(?::| ?=) ?\S*(?: \S+)?$")
_HEADING = re.compile(r"(#{1,6}) (.+?)[ #]*")
_RULE = re.compile(r"={3,}|-{3,}|~{3,}|\|[-:| ]+\|")
_BULLET = re.compile(r"[-*+•] ")
_OPENER = re.compile(
    r"[-*+•] |#|\||```|\(?(?:\d{1,3}|[a-z])[.)] |\d+(?:\.\d+)+\.? [A-Z]|第.{1,5}条"
)
_STOPS = tuple(".!?:;。！？：；")
# Widths, in letters.
_NARROWEST, _WIDEST, _TITLE = 40, 130, 45


def units_of(files: Sequence[FileDiff]) -> Iterator[ChangeUnit]:
    is_several = len({file.name for file in files}) > 1
    for file in files:
        is_prose = bool(_PROSE_FILE.search(file.name))
        units = [unit for hunk in file.hunks for unit in _compared(hunk, is_prose)]
        yield from _about_the_file(file, has_edits=bool(units))
        for unit in units:
            if is_several and file.name:
                *sections, heading = filter(None, (file.name, *unit.sections, unit.heading))
                unit = replace(unit, sections=tuple(sections), heading=heading)
            yield as_item(unit) if is_prose else replace(unit, form="text")


def _about_the_file(file: FileDiff, *, has_edits: bool) -> Iterator[ChangeUnit]:
    name = f"{'Binary file' if file.is_binary else 'File'} {file.name}"
    if file.was_named:
        yield ChangeUnit("added", new=f"File {file.was_named} was renamed to {file.name}")
    if file.is_deleted:
        yield ChangeUnit("deleted", name)
    elif file.is_new:
        yield ChangeUnit("added", new=name)
    elif file.is_binary:
        yield ChangeUnit("added", new=f"{name} changed")
    elif not has_edits and any(hunk.old != hunk.new for hunk in file.hunks):
        yield ChangeUnit("added", new=f"Only spacing or line breaks changed in {file.name or 'it'}")
    yield from (ChangeUnit("added", new=remark) for remark in file.remarks)


def _compared(hunk: Hunk, is_prose: bool) -> Iterator[ChangeUnit]:
    is_wrapped = is_prose and (_is_wrapped(hunk.old) or _is_wrapped(hunk.new))
    pages = []
    for side, lines in (("old", hunk.old), ("new", hunk.new)):
        if is_prose:
            blocks = _prose(hunk.function, _unwrapped(lines) if is_wrapped else lines)
        else:
            blocks = _code(hunk.function, lines)
        pages.append(_page(blocks, side))
    before, after = ({block.text for block in page.blocks} for page in pages)
    for unit in compare(pages[0], pages[1], Rules(noise=False)).changes:
        old, new = (re.sub(r"^\d+\. ", "", text or "") for text in (unit.old, unit.new))
        if old == new and old in before and unit.new not in after:
            # The differ numbers a line that moved, but a hunk does not show its real place.
            yield replace(unit, kind="deleted", old=old, new=None)
            yield replace(unit, kind="added", old=None, new=new)
        else:
            yield unit


def _page(blocks: list[Block], side: str) -> Page:
    heading = None
    for block in blocks:
        block.marked, block.heading = block.text, heading
        block.anchors = [(url, url) for url in find_urls(block.text)]
        if block.kind == "heading":
            heading = block.text
        # Standing in the same place is enough to pair two values or states, but not two lines.
        is_value = is_bare_value(block.text) or (width(block.text) < 25 and has_status(block.text))
        if block.kind != "text" or not is_value:
            block.location = f"{side}/{block.kind}{block.location}"
    return Page(None, tuple(blocks), format="text")


def _code(function: str, lines: list[str]) -> list[Block]:
    """As for git, a line that starts with a letter stands over the indented ones below it."""
    blocks = []
    for line in filter(plain, [function, *lines]):
        level = 1 if _INI_SECTION.fullmatch(line.rstrip()) else 2 if line[0].isalpha() else 0
        blocks.append(Block(plain(line), kind="heading" if level else "text", level=level))
    return blocks


def _prose(function: str, lines: list[str]) -> list[Block]:
    blocks = []
    if marked := _HEADING.fullmatch(function):
        blocks.append(Block(plain(marked[2]), kind="heading", level=len(marked[1])))
    elif 0 < width(function) <= _TITLE and not function.endswith((*_STOPS, ",", "，")):
        # Git quotes the nearest line that starts with a letter, which in prose is seldom a title.
        blocks += [] if function[0].islower() else [Block(plain(function), kind="heading", level=6)]
    columns: tuple[str, ...] = ()
    is_code = False
    for above, line in pairwise(["", *lines]):
        text = plain(line)
        is_code = text != "```" if text.startswith("```") else is_code
        if not text:
            columns = ()
        elif is_code:
            blocks.append(Block(text))
        elif _RULE.fullmatch(text) and plain(above) and blocks[-1].kind == "row":
            columns = tuple(blocks[-1].cells)
        elif _RULE.fullmatch(text) and 0 < width(above.strip()) <= min(len(text) + 3, _WIDEST):
            blocks[-1].kind, blocks[-1].level = "heading", 1 if text[0] == "=" else 2
        elif marked := _HEADING.fullmatch(text):
            blocks.append(Block(marked[2], kind="heading", level=len(marked[1])))
        elif re.fullmatch(r"\|.*\w.*\|", text):
            cells = [cell.strip() for cell in text[1:-1].split("|")]
            names = columns if len(columns) == len(cells) else ()
            text = SEPARATOR.join(cells)
            blocks.append(Block(text, kind="row", identity=cells[0], cells=cells, columns=names))
        elif _BULLET.match(text):
            depth = (len(line) - len(line.lstrip())) // 2
            blocks.append(Block(text[2:], kind="entry", location="/entry" * depth))
        else:
            blocks.append(Block(text))
    return blocks


def _is_wrapped(lines: list[str]) -> bool:
    """Whether a sentence runs on from one line into the next, as no list of headlines does."""
    return any(
        _is_full(above)
        and not above.rstrip().endswith(_STOPS)
        and _may_continue(line)
        and (line.lstrip()[0].islower() or re.search(r"[。，]|\w\.\s*$", line))
        for above, line in pairwise(lines)
    )


def _unwrapped(lines: list[str]) -> list[str]:
    joined = lines[:1]
    for above, line in pairwise(lines):
        is_open = _may_continue(above) or _BULLET.match(above.lstrip())
        if _may_continue(line) and (_is_full(above) or (is_open and line.lstrip()[0].islower())):
            is_unspaced = re.match(f"[{UNSPACED}\u3000-\u303f\uff00-\uffef]", above.rstrip()[-1])
            joined[-1] = joined[-1].rstrip() + ("" if is_unspaced else " ") + line.strip()
        else:
            joined.append(line)
    return joined


def _is_full(line: str) -> bool:
    text = line.strip()
    is_whole = text.startswith(("#", "|")) or "   " in text or not any(map(str.isalpha, text))
    return width(line.rstrip()) >= _NARROWEST and len(text) <= _WIDEST and not is_whole


def _may_continue(line: str) -> bool:
    text = line.strip()
    return bool(text) and not (_OPENER.match(text) or _RULE.fullmatch(text) or _SETTING.match(text))
