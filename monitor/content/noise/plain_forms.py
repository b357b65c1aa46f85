"""What the vocabulary says of a difference in which nothing but small print differs."""

import re

from monitor.content.noise.difference import Difference
from monitor.content.noise.figures import is_ahead
from monitor.content.noise.reasons import COUNT, PAGE_CLOCK, REQUEST_ID, Sign
from monitor.content.noise.small_print import why_alike
from monitor.content.page import Block
from monitor.text.counters import is_counter_label
from monitor.text.facts import has_price, has_schedule, has_word, pattern

_SCALES = {"k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "m": 1e6, "亿": 1e8}


def plain_form(one: Difference) -> Sign | None:
    sign = _of_an_edit(one, one.old, one.new) if one.old and one.new else _of_a_line(one)
    if sign is None or _is_the_subject(one):
        return None
    clocks = one.masks.of(one.block).pieces(PAGE_CLOCK)
    return None if any(is_ahead(clock, one.today) for clock in clocks) else sign


def _of_a_line(one: Difference) -> Sign | None:
    """One that came or went."""
    block = one.block
    if block.kind == "item" or (masked := one.masks.of(block)).key or not masked.small_print:
        return None
    reason = masked.small_print[0][0]
    is_allowance = reason == COUNT and block.kind != "text" and one.in_main
    return None if is_allowance else Sign(reason, True)


def _of_an_edit(one: Difference, old: Block, new: Block) -> Sign | None:
    before, after = one.masks.of(old), one.masks.of(new)
    reasons = why_alike(before, after)
    if not reasons or not one.keeps_its_links or one.masks.contexts.moved(old, new):
        return None
    if before.key != after.key and _was_due_today(one, old):
        return None
    if one.in_main and before.pieces(COUNT) != after.pieces(COUNT):
        return _of_counts(one, ", ".join(reasons))
    return Sign(", ".join(reasons), True)


def _of_counts(one: Difference, reason: str) -> Sign | None:
    """Views and comments rise, beside a post. A plan's "10,000 views" is round, or is cut."""
    block, masks = one.block, one.masks
    was, now = (masks.of(side).pieces(COUNT) for side in one.blocks)
    moved = [(a, b) for a, b in zip(was, now, strict=False) if a != b and len(was) == len(now)]
    is_cut = any(_amount(b) < _amount(a) and not has_word(b, "audiences") for a, b in moved)
    is_round = any(re.search(r"00\b", a) and re.search(r"00\b", b) for a, b in moved)
    if block.kind == "record" or one.subject.is_data:
        return None if is_round else Sign(reason, True)
    if any(map(masks.is_post, one.blocks)):
        return None if is_round and has_price(block.text) else Sign(reason, not is_cut)
    if (
        is_cut
        or block.kind == "row"
        or (is_round and (has_price(block.text) or block.kind != "text"))
    ):
        return None
    is_labelled = block.kind in ("entry", "step") or masks.label(block) not in one.subject.title
    return None if is_labelled and has_word(" ".join(now), "allowances") else Sign(reason)


def _amount(count: str) -> float:
    if scaled := re.search(r"(\d+(?:[.,]\d+)?) ?([kwm]\b|[千万亿])", count.lower()):
        return float(scaled[1].replace(",", ".")) * _SCALES[scaled[2]]
    return float(re.sub(r"\D", "", count) or 0)


def _was_due_today(one: Difference, old: Block) -> bool:
    """A stamp ages into a date, but "Delivery: today" was put off."""
    if not any(text.isalpha() for _, text in one.masks.of(old).small_print):
        return False
    label = one.masks.label(old) or old.heading if old.kind != "item" else None
    return has_schedule(f"{label or ''} {old.text.replace(old.title or '', '')}")


def _is_the_subject(one: Difference) -> bool:
    """Whether this count or id is what the page, or the user's selector, is about."""
    block, subject = one.block, one.subject
    masked = one.masks.of(block)
    if not one.in_main or block.kind == "record":
        return False
    if (ids := " ".join(masked.pieces(REQUEST_ID))) and not masked.key:
        is_named = all(pattern(r"\bip\b").search(text) for text in (ids, subject.title))
        return is_named or (subject.is_tiny and not subject.is_data)
    if not (counts := " ".join(masked.pieces(COUNT))) or block.kind == "item":
        return False
    if not masked.key and (subject.is_selected or subject.is_tiny):
        return True
    heading = "" if masked.key or is_counter_label(block.heading or "") else block.heading
    return subject.names(counts, heading)
