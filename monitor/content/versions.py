"""Reads the two versions of a page for a comparison, and refuses a new one that is not whole."""

from contextlib import suppress
from dataclasses import replace

from monitor.content.areas.rereading import reread
from monitor.content.memory import Memory, fingerprint
from monitor.content.page import Page, main_width
from monitor.content.read.formats import read
from monitor.content.read.media import keep_roles
from monitor.content.read.obstacles import check_wording, is_error_reply
from monitor.content.read.partial import read_opening, read_without_shared_items
from monitor.content.read.text import with_columns_of
from monitor.domain.document import Document, Rules
from monitor.domain.errors import ContentError

_LEAST_TEXT, _LOSS_SHARE, LOSS_CHECKS = 100, 0.2, 3
_COUNTDOWN = f" That is reported as a change if it holds for {LOSS_CHECKS} checks; this was check "


def read_versions(
    previous: Document | None,
    current: Document,
    rules: Rules,
    memory: Memory,
    known_digest: str | None,
    read_with: Rules | None,
) -> tuple[Page | None, Page]:
    """The old page, or None if there is nothing to compare with, and the new. Updates `memory`."""
    if previous and previous.body == current.body:  # Only a header can have changed.
        previous = replace(previous, content_type=current.content_type)
    before, page = _read_less(previous, current, rules, known_digest, read_with)
    page = page or read(current, rules)
    _check_selectors(previous, page, rules, memory)
    if page.digest == known_digest:
        return page, page
    if previous and not before:
        with suppress(ContentError):
            before, page = reread(previous, read_with, current, page, rules)
    check_wording(page, before)
    before = before or _before_it_filled(current, page, rules, memory)
    if before and before.digest != page.digest:
        _check_loss(before, page, memory)
        keep_roles(before, page)
        before = with_columns_of(before, page)
    return before, page


def _read_less(
    previous: Document | None,
    current: Document,
    rules: Rules,
    known_digest: str | None,
    read_with: Rules | None,
) -> tuple[Page | None, Page | None]:
    """Pages that lack only what cannot change the verdict. They face the same checks."""
    if any(one.select or one.exclude for one in (rules, read_with or rules)):
        return None, None
    if previous is None:
        return None, read_opening(current, rules)
    return read_without_shared_items(previous, current, rules, known_digest) or (None, None)


def _check_selectors(previous: Document | None, page: Page, rules: Rules, memory: Memory) -> None:
    """Each must find something. Only one that has found text before may find its place empty."""
    if lost := [fault for fault in page.faults if not fault.is_empty]:
        raise ContentError(lost[0].message)
    empty = {fingerprint(fault.selector): fault for fault in page.faults}
    if previous is None and empty:
        memory.unfilled = list(empty)
    for key, fault in empty.items():
        if key not in memory.emptied and not _had_text(previous, fault.selector, rules):
            raise ContentError(fault.message)
    memory.emptied = list(empty)


def _had_text(previous: Document | None, selector: str, rules: Rules) -> bool:
    try:
        return previous is not None and all(
            fault.selector != selector for fault in read(previous, rules).faults
        )
    except ContentError:
        return False


def _before_it_filled(current: Document, page: Page, rules: Rules, memory: Memory) -> Page | None:
    """The page as it was while a list that was empty from the start kept it from a baseline."""
    others = tuple(one for one in rules.select if fingerprint(one) not in memory.unfilled)
    if others == rules.select:
        return None
    return read(current, replace(rules, select=others)) if others else Page(page.title, ())


def _check_loss(before: Page, page: Page, memory: Memory) -> None:
    had, has = main_width(before), main_width(page)
    if had >= _LEAST_TEXT and has < had * _LOSS_SHARE:
        cause = f"The page has lost {1 - has / had:.0%} of its text."
    elif before.format in ("JSON", "XML", "feed", "PDF") and page.format in ("HTML", "text"):
        cause = f"The site sent {page.format} in place of the {before.format} document."
    elif is_error_reply(page) and not is_error_reply(before):
        cause = f'The site sent an error in place of the data ("{page.blocks[0].text[:100]}").'
    else:
        return
    memory.shrunk += 1
    if memory.shrunk < LOSS_CHECKS:
        raise ContentError(f"{cause}{_COUNTDOWN}{memory.shrunk}.")


def without_countdown(error: str) -> str:
    """For a comparison that no further check follows."""
    return error.partition(_COUNTDOWN)[0]
