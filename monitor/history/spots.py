"""What is doubtful, and what was learned from a page's history, as something to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from monitor.content.noise.lessons import Lesson, is_overruled, is_wanted
from monitor.domain.spots import Example
from monitor.history.inbox import MOST_COUNTED
from monitor.history.tags import names_tagged
from monitor.runtime.runtime import Runtime
from monitor.store.database import Transaction
from monitor.store.lessons import Lessons
from monitor.store.spots import DOUBTFUL, LEARNED, ListedSpot, Spots, SpotScope

_IN_THE_INBOX_FOR = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class ShownSpot:
    spot: ListedSpot
    """With only those examples whose checks are kept, since a lesson is taught on a check."""
    lesson: Lesson | None
    """The "Always report" that has overruled it."""
    confirmations: Mapping[str, Lesson]
    """By wording, the "This was noise" that was taught on it."""

    @property
    def latest(self) -> Example:
        return self.spot.examples[0]


@dataclass(frozen=True, slots=True)
class DoubtsPage:
    spots: list[ShownSpot]
    total: int
    """Counting stops at `MOST_COUNTED` beyond the start of the page."""
    next_skip: int | None
    """The `skip` of the next page, if there is one."""


def list_doubts(
    runtime: Runtime,
    *,
    limit: int,
    skip: int = 0,
    tag: str | None = None,
    subscription_id: int | None = None,
    key: str | None = None,
    only_recent: bool = False,
) -> DoubtsPage:
    """The last to move first."""
    after = runtime.clock.now() - _IN_THE_INBOX_FOR if only_recent else None
    scope = SpotScope(DOUBTFUL, subscription_id, names_tagged(runtime, tag), key, after)
    with runtime.database.read() as tx:
        spots = tx.of(Spots)
        found = spots.latest(scope, limit, skip)
        is_all = not skip and len(found) < limit
        total = len(found) if is_all else spots.count(scope, skip + MOST_COUNTED)
        return DoubtsPage(_shown(tx, found), total, skip + limit if total > skip + limit else None)


def list_learned(runtime: Runtime, subscription_id: int) -> list[ShownSpot]:
    """In the order in which they were learned, so that rows stay put while a reader looks."""
    with runtime.database.read() as tx:
        found = tx.of(Spots).latest(SpotScope(LEARNED, subscription_id), None)
        return _shown(tx, sorted(found, key=lambda spot: spot.id or 0))


def _shown(tx: Transaction, spots: Sequence[ListedSpot]) -> list[ShownSpot]:
    kept = tx.checks.kept([one.check_id for spot in spots for one in spot.examples])
    confirmed = tx.of(Spots).confirmed(spots)
    owners = {spot.subscription_id for spot in spots}
    lessons = {own: tx.of(Lessons).of_subscription(own) for own in owners}
    shown = []
    for spot in spots:
        if examples := tuple(one for one in spot.examples if one.check_id in kept):
            own = lessons[spot.subscription_id]
            standing = {one.id: one for one in own if not is_overruled(one, own)}
            report = next((one for one in standing.values() if _overrules(one, examples)), None)
            noise = {
                one.wording: lesson
                for one in examples
                if (lesson := standing.get(confirmed.get((one.check_id, one.position), 0)))
            }
            shown.append(ShownSpot(replace(spot, examples=examples), report, noise))
    return shown


def _overrules(lesson: Lesson, examples: Sequence[Example]) -> bool:
    return lesson.kind == "report" and any(
        (one.check_id == lesson.check_id and one.position in lesson.positions)
        or any(is_wanted(pattern, one.difference) for pattern in lesson.patterns)
        for one in examples
    )
