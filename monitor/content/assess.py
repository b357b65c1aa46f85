"""The whole way from two versions of a page to a verdict."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from typing import Any

from monitor.content.memory import Memory
from monitor.content.noise.history import History
from monitor.content.noise.judge import judge
from monitor.content.noise.lessons import Lesson
from monitor.content.prices.changes import apply_prices
from monitor.content.read.shells import refuse_shell, with_advice
from monitor.content.verdict import Verdict
from monitor.content.versions import read_versions
from monitor.domain.changes import Differences
from monitor.domain.document import Document, Rules, Selectors
from monitor.domain.errors import ContentError
from monitor.domain.prices import PriceRules

_LARGE = 2**21


def assess(
    previous: Document | None,
    current: Document,
    rules: Rules,
    memory: Mapping[str, Any],
    *,
    known_digest: str | None = None,
    then: Selectors | None = None,
    prices: PriceRules | None = None,
    lessons: Sequence[Lesson] = (),
    hide: Callable[[str], str] = str,
    suggest_browser: bool = False,
    now: datetime | None = None,
    after_quiet: bool = False,
) -> Verdict:
    """Judge `current` against `previous`. Bad content gives a failed verdict, never an error.

    Store the verdict's `memory` whatever its status. Unless it failed, `current` is the next
    `previous`, and its `digest` the next `known_digest`. `then` is what `previous` was read with.
    `hide` masks secrets as they were masked in the text that `lessons` were taught on.
    `after_quiet` says that the check before this one found the page unchanged.
    """
    learned = Memory.load(memory)
    read_with, tracked = (then.in_place_of(rules), then.track) if then else (None, None)
    try:
        with _collector_paused() if len(current.body) > _LARGE else nullcontext():
            old, new = read_versions(previous, current, rules, learned, known_digest, read_with)
            if old is None and suggest_browser:
                refuse_shell(current, rules)
            found, revised = Differences(), tuple[Lesson, ...]()
            if old and old.digest != new.digest:
                history = History(learned, now, after_quiet)
                found, revised = judge(old, new, rules, history, lessons, hide)
        found, learned.prices, learned.unlisted, points = apply_prices(
            found, previous if old else None, current, rules, prices, learned.prices, tracked
        )
    except ContentError as error:
        cause = with_advice(str(error), current, rules) if suggest_browser else str(error)
        kept = replace(Memory.load(memory), shrunk=learned.shrunk, unfilled=learned.unfilled)
        return Verdict("failed", error=cause, memory=kept.dump())
    if old is None:
        learned.scrolled_off, learned.untold, learned.tracks = [], [], []
    return Verdict(
        found.status if old else "baseline",
        found.changes,
        found.ignored,
        found.notices,
        memory=replace(learned, shrunk=0, unfilled=[]).dump(),
        digest=new.digest,
        title=new.title,
        prices=points,
        lessons=revised,
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Blocks form no cycles, yet a large page's would be searched for them many times over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
