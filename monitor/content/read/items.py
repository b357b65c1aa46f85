"""Joins the lines of a card, a list item or a table row into one block."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress, groupby, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING

from monitor.content.page import AGE, CLOSE, COUNTER, OPEN, SEPARATOR, Block, Kind, plain, width
from monitor.content.read.cards import are_records, name_columns, without_dividers
from monitor.content.read.tables import Table
from monitor.text.counters import is_counter_label
from monitor.text.facts import has_date
from monitor.text.relative_time import is_short_age

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

Child = tuple[str, str, int, int]
"""An element's tag, its shape (tag and first class), and the range of its blocks."""

_MAX_LINES = 16
_MAX_LENGTH = 1200
_HEADLINE_WIDTH = 14
_NEVER = frozenset({"main", "body", "html", "td", "th", "ul", "ol", "tbody", "thead", "nav", "pre"})
_CARD = re.compile(r"card|item|product|plan|tier|entry|post|teaser|result|job|event|notice")
_READ_ON = re.compile(
    r"(?:(?:read|learn|see) )?more\W*|details|continue reading\W*"
    r"|weiterlesen|(?:查看)?详[情细]|阅读全文",
    re.I,
)
_BYLINE = re.compile(r"/(?:members?|users?|u|authors?|profile|tags?|category)[/?]|/@[^/]*$")
_SEAM = re.compile(rf"(?<![“(（《{CLOSE}]){CLOSE}++{OPEN}++(?![”)）》.,;。，])")
_COUNT = re.compile(r"[\d.,]+\s?[kKmM万]?")


def group_children(blocks: list[Block], children: list[Child], location: str) -> None:
    """Replace each child that is an item by one block. The children end the list."""
    if not children:
        return
    if len(children) <= 3:  # A few unlike lines hold no item: the commonest case by far.
        tags = {tag for tag, _, start, end in children if end - start == 1}
        if len(tags) == len(children) and tags.isdisjoint(("li", "article", "dt")):
            return
    shapes: dict[str, int] = {}
    for child in children:
        shapes[child[1]] = shapes.get(child[1], 0) + 1
    if 1 < len(shapes) < len(children) or "dt" in shapes:
        children = _join_runs(blocks, children, shapes)
    found: dict[Child, Block] = {}
    for child in children:
        tag, shape, start, end = child
        if tag in _NEVER or not 0 < end - start <= _MAX_LINES:
            continue
        if end - start == 1 and not blocks[start].anchors:
            continue
        if item := _as_item(blocks[start:end], tag, shape, shapes[shape] > 1):
            found[child] = item
    if len(shapes) < len(children) < children[-1][3] - children[0][2]:
        _find_records(blocks, children, shapes, found)
    if found:
        _put_in_place(blocks, children, found, location)


def _put_in_place(
    blocks: list[Block], children: list[Child], found: dict[Child, Block], location: str
) -> None:
    grouped: list[Block] = []
    first = done = children[0][2]
    for child in children:
        if item := found.get(child):
            item.location = location
            if item is not blocks[child[2]]:
                grouped += blocks[done : child[2]]
                grouped.append(item)
                done = child[3]
    if grouped:
        blocks[first:done] = grouped


def _find_records(
    blocks: list[Block], children: list[Child], shapes: dict[str, int], found: dict[Child, Block]
) -> None:
    """Add to the items `found` what only a look at all the siblings shows."""
    alike: dict[str, list[Child]] = {}
    for child in children:
        if child[3] - child[2] > 1 and child[0] not in _NEVER:
            alike.setdefault(child[1], []).append(child)
    for shape, members in alike.items():
        if len(members) < 2 or 2 * len(members) <= shapes[shape]:
            continue
        linked = [child for child in members if child in found and found[child].kind == "item"]
        if 2 * len(linked) > len(members):
            _retitle([found[child] for child in linked], [blocks[child[2]] for child in linked])
            continue
        # Among records without links, one that has a link is a record too.
        lines = [blocks[a:b] if b - a <= _MAX_LINES else [] for *_, a, b in members]
        if any(chosen := are_records(lines, shapes[shape])):
            for child, own in compress(zip(members, lines, strict=True), chosen):
                found[child] = _record(own)
            _name_columns(blocks, children, members, found)


def _retitle(items: list[Block], first_lines: list[Block]) -> None:
    """A label that most items share, such as "Website", names none. Their first lines do."""
    titles = [item.title for item in items]
    usual = titles[len(titles) // 2]
    is_shared = 2 * titles.count(usual) > max(2, len(titles))
    if is_shared and len({line.text for line in first_lines}) > len(titles) / 2:
        for item, first_line in zip(items, first_lines, strict=True):
            if item.title == usual and first_line.text:
                item.title = first_line.text


def _name_columns(
    blocks: list[Block], children: list[Child], members: list[Child], found: dict[Child, Block]
) -> None:
    """A grid's header is its first row, or the element before that."""
    at = children.index(members[0])
    first, second = (blocks[child[2]] for child in members[:2])
    if first.bold and not blocks[members[1][3] - 1].bold and members[0] in found:
        header, members = members[0], members[1:]
    elif at and first.location == second.location:
        header = children[at - 1]
    else:
        return
    name_columns([found[m] for m in members if m in found], blocks[header[2] : header[3]])


def _record(lines: list[Block]) -> Block:
    lines = without_dividers(lines)
    row = _joined(lines, lines[0], "step" if lines[0].kind == "step" else "row")
    row.identity, row.cells = lines[0].text, row.text.split(SEPARATOR)
    if lines[0].kind == "row":  # Its first field has a label, such as "Name".
        row.title = row.identity = lines[0].text.partition(SEPARATOR)[2]
    return row


def _join_runs(blocks: list[Block], children: list[Child], shapes: dict[str, int]) -> list[Child]:
    """Items without an element of their own: a term or headline, then its details, repeated."""
    leads = [
        index
        for index, (tag, shape, start, end) in enumerate(children)
        if end - start == 1 and (tag == "dt" or _leads(blocks[start], shapes[shape]))
    ]
    if not leads:
        return children
    tag, shape = children[leads[0]][:2]
    leads = [index for index in leads if children[index][1] == shape]
    if tag == "dt":
        sizes = [2 if lead + 1 < len(children) and children[lead + 1][0] == "dd" else 1
                 for lead in leads]  # fmt: skip
    else:
        sizes = [after - lead for lead, after in pairwise(leads)]
        if not sizes or not 2 <= min(sizes) <= max(sizes) <= 4:
            return children
        sizes.append(min(*sizes, len(children) - leads[-1]))
    joined: list[Child] = []
    done = 0
    for lead, size in zip(leads, sizes, strict=True):
        start, end = children[lead][2], children[lead + size - 1][3]
        if not any(block.level for block in blocks[start + 1 : end]):
            joined += [*children[done:lead], ("run", shape, start, end)]
            done = lead + size
    return joined + children[done:]


def _leads(block: Block, repeats: int) -> bool:
    return repeats > 1 and bool(block.anchors) and block.kind in ("heading", "item")


def _as_item(lines: list[Block], tag: str, shape: str, repeated: bool) -> Block | None:
    if len(lines) == 1:
        line = lines[0]
        if line.kind == "item":
            return line if repeated or tag in ("li", "article") else None
        if not line.anchors or not (repeated or tag in ("li", "article")):
            return None
        anchor = _headline(lines)
        return _headed(line, anchor) if anchor else None
    listed = repeated or tag in ("li", "a", "run")
    if tag == "article" and not listed and len(lines) <= 4:
        listed = any(_READ_ON.fullmatch(label) for line in lines for _, label in line.anchors)
    headings = [line for line in lines if line.level]
    if not (listed or headings) or not _is_one_thing(lines, headings):
        return None
    if headings and headings[0].anchors:
        heading = headings[0]
        if listed or tag == "article" or (heading.kind != "item" and heading in lines[:3]):
            return _headed(
                _joined(lines, heading), heading.anchors[0], heading.title or heading.text
            )
    return _unheaded_item(lines, headings, tag, shape) if listed else None


def _unheaded_item(lines: list[Block], headings: list[Block], tag: str, shape: str) -> Block | None:
    """An item whose link, if it has one, is not in a heading."""
    is_card = tag in ("li", "article", "run") or _CARD.search(shape) is not None
    anchor = _headline(lines)
    if headings:
        if not is_card and (not anchor or any(line.kind == "item" for line in lines)):
            return None
        item = _joined(lines, headings[0])
        if anchor:
            return _headed(item, anchor, headings[0].text)
        item.title = item.identity = headings[0].text
        return item
    if anchor:
        title = lines[0].text if _READ_ON.fullmatch(anchor[1]) else None
        return _headed(_joined(without_dividers(lines), lines[0]), anchor, title)
    if is_card and sum(len(line.text) for line in lines) <= 300 and _is_flat(lines):
        return _record(lines)
    return None


def _is_flat(lines: list[Block]) -> bool:
    return len({line.nesting for line in lines}) == 1


def _is_one_thing(lines: list[Block], headings: list[Block]) -> bool:
    """False for a section that holds a listing of its own."""
    if len(headings) > 1 and not _is_kicker(headings):
        return False
    if any(heading.level == 1 and not heading.anchors for heading in headings):
        return False
    length = items = long_items = rows = 0
    for line in lines:
        length += len(line.text)
        rows += line.kind == "row"
        if line.kind == "item":
            items += 1
            long_items += width(line.title or "") >= _HEADLINE_WIDTH and not line.level
    if not headings and items > 1 and items == len(lines):
        return False
    return length <= _MAX_LENGTH and long_items < 2 and items < 7 and rows < 2


def _is_kicker(headings: list[Block]) -> bool:
    """Two headings of different rank inside one link are one headline."""
    first, second, *more = headings
    if more or first.level == second.level or not (first.anchors and second.anchors):
        return False
    return first.anchors[0][0] == second.anchors[0][0]


def _headline(lines: list[Block]) -> tuple[str, str] | None:
    """The link that these lines are about, as opposed to one that a sentence mentions."""
    best, best_width = None, -1
    for line in lines:
        for anchor in line.anchors:
            href, label = anchor
            # A single word is more often an author or a tag than a title.
            weight = len(label) // 2 if label.isascii() and " " not in label else width(label)
            if weight > best_width and _BYLINE.search(href):
                weight = min(weight, 1)
            if weight <= best_width or href.startswith(("mailto:", "tel:")):
                continue
            text = line.text
            if (
                line.kind == "item"
                or len(label) * 5 >= len(text) * 2
                or (label and text.startswith(label) and not text[len(label) + 1 :][:1].islower())
                or (len(lines) > 1 and _READ_ON.fullmatch(label))
                or (width(label) >= _HEADLINE_WIDTH and not text.endswith((".", "。", ";", "；")))
                or (label and _is_dateline(text.replace(label, "", 1)))
            ):
                best, best_width = anchor, weight
    return best


def _is_dateline(text: str) -> bool:
    """A date, with at most a category or a source beside it."""
    if len(text) > 40 or text.endswith((".", "。")):
        return False
    return has_date(text) and width("".join(filter(str.isalpha, text))) <= 16


def _headed(block: Block, anchor: tuple[str, str], title: str | None = None) -> Block:
    block.kind, block.title = "item", title or anchor[1] or block.text
    if len(block.anchors) > 1 and block.anchors[0] is not anchor:
        block.anchors = [anchor, *(other for other in block.anchors if other is not anchor)]
    if CLOSE + OPEN in block.marked:
        block.text = plain(_SEAM.sub(" ", block.marked))
    return block


def _joined(lines: list[Block], head: Block, kind: Kind = "row") -> Block:
    shown = [line for line in lines if line.region not in ("hidden", "widget")]
    if head not in shown:
        shown = lines
    hidden = [part for line in lines for part in line.hidden]
    if len(shown) < len(lines):
        hidden += [line.text for line in lines if line.region == "hidden"]
    worded = [line for line in shown if line.marked and line.text]
    return Block(
        SEPARATOR.join([line.text for line in worded]),
        SEPARATOR.join([line.marked for line in worded]),
        [anchor for line in shown for anchor in line.anchors],
        head.base,
        kind,
        region=head.region,
        level=head.level,
        post_id=lines[0].post_id,
        nesting=head.nesting,
        hidden=hidden,
    )


def join_row(
    blocks: list[Block], node: "LexborNode", children: list[Child], location: str, table: Table
) -> None:
    """Make one block of a table row, unless the table only lays the page out."""
    cells = table.cells_of(node, [blocks[first:end] for _, _, first, end in children])
    if not children or children[0][2] == len(blocks):
        return
    start = children[0][2]
    lines = [line for cell in cells for line in cell.lines]
    headings = [line for line in lines if line.level]
    is_layout = any(len(cell.lines) > 5 for cell in cells)
    if len(lines) < len(blocks) - start or (
        len(cells) == 1 and (len(lines) > 1 or not lines[0].anchors)
    ):
        return
    texts = [cell.text for cell in cells]
    is_marked = (
        all(tag == "th" for tag, _, first, end in children if end > first)
        or location.rpartition("/")[2].startswith("thead")
        or all(line.bold == line.text or line.level for line in lines)
    )
    columns, counters = table.columns_of(cells, is_marked=is_marked), table.counters
    if is_layout or (len(lines) > len(cells) and not _is_one_thing(lines, headings)):
        for column, cell in zip(columns, cells, strict=False):
            for line in cell.lines:
                if not line.cells:
                    line.cells, line.columns = texts, (column,)
        return
    row = _joined(lines, lines[0])
    row.location, row.level, row.cells, row.columns = location, 0, texts, columns
    marks = [SEPARATOR.join([line.marked for line in cell.lines]) for cell in cells]
    if all(child[0] == "th" for child in children):
        counters.update(index for index, text in enumerate(texts) if is_counter_label(text))
    anchor = _headline(lines)
    for index in counters if anchor else ():
        if index < len(texts) and _COUNT.fullmatch(texts[index]):
            marks[index] = f"{COUNTER}{texts[index]}{CLOSE}"
    if anchor and len(counters) > 1 and is_short_age(texts[-1]):  # A forum's "Activity".
        marks[-1] = f"{AGE}{texts[-1]}{CLOSE}"
    # Empty cells stay in the comparison: they say which column a value is in.
    row.marked = SEPARATOR.join(marks)
    if anchor:
        row.kind, row.title = "item", anchor[1] or row.text
        row.anchors = [anchor, *(other for other in row.anchors if other is not anchor)]
    else:
        row.text = plain(SEPARATOR.join(texts)).rstrip(" |")
        row.identity = texts[0] if not texts[0].rstrip(".").isdigit() else None
    blocks[start:] = [row]


def mark_linked_lines(blocks: list[Block]) -> None:
    """Lines that only a line break parts, each headed by a link, are a listing too."""
    lines = [block for block in blocks if block.anchors and block.kind == "text"]
    if crowded := {block for block in lines if _is_row_of_headlines(block)}:
        blocks[:] = [part for b in blocks for part in (_headlines(b) if b in crowded else [b])]
    locations = Counter(block.location for block in lines)
    leads = set()
    for block in lines:
        if locations[block.location] > 1 and (anchor := _headline([block])):
            leads.add(_headed(block, anchor))
    if len(leads) > 2:
        runs = groupby(blocks, attrgetter("location", "region"))
        blocks[:] = [block for _, run in runs for block in _with_details(list(run), leads)]


def _is_row_of_headlines(block: Block) -> bool:
    """Inline elements that a style sheet stacks."""
    if len(block.anchors) < 3 or not is_only_links(block):
        return False
    return all(width(label) >= _HEADLINE_WIDTH for _, label in block.anchors)


def is_only_links(block: Block) -> bool:
    labels = "".join(label for _, label in block.anchors)
    return sum(map(str.isalnum, labels)) == sum(map(str.isalnum, block.text))


def _headlines(line: Block) -> list[Block]:
    return [
        replace(line, text=label, marked=label, anchors=[(href, label)], kind="item", title=label)
        for href, label in line.anchors
    ]


def _with_details(lines: list[Block], leads: set[Block]) -> list[Block]:
    """Join each headline to the lines after it, if all have equally many."""
    starts = [at for at, line in enumerate(lines) if line in leads]
    size = len(lines) // max(1, len(starts))
    if len(starts) < 3 or not 2 <= size <= 4 or starts != list(range(0, len(lines), size)):
        return lines
    items = [_joined(lines[at : at + size], lines[at], "item") for at in starts]
    for item, at in zip(items, starts, strict=True):
        item.location, item.title = lines[at].location, lines[at].title
    return items
