"""What came of an action on many subscriptions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from monitor.domain.errors import ConflictError, NotFoundError
from monitor.store.database import Transaction
from monitor.store.subscriptions import SubscriptionState
from monitor.text.translation import N_

# Translators: each of these is a reason why an action passed over some subscriptions.
IN_FILE = N_("in the configuration file; edit it there")
IN_OTHER_FILE = N_("in another process's configuration file")
REMOVED = N_("removed; restore it first")
NOT_REMOVED = N_("not removed")
GONE = N_("already deleted")
PAGE_OF_SITE = N_("a page of a site; act on the site, or exclude the page")
LACKS_CREDENTIALS = N_("without its credentials; edit it, and enter them again")
NO_ADDRESS = N_("without an address that can be used here; add it again")
NAME_TAKEN = N_("the name of another subscription")


@dataclass(slots=True)
class Outcome:
    partly: bool
    """Whether to go on with the others when one is refused, or to do nothing and raise."""
    done: list[str] = field(default_factory=list)
    left: dict[str, list[str]] = field(default_factory=dict)
    """Names, by the reason why nothing was done to them."""
    lacking: list[tuple[SubscriptionState, list[str]]] = field(default_factory=list)
    """Restored without the credentials of these keys, and so paused."""
    bare: list[SubscriptionState] = field(default_factory=list)
    """Restored with only a name and an address, and so paused."""

    def refuse(self, name: str, reason: str) -> None:
        if not self.partly:
            raise ConflictError(f"{name} is {reason}")
        self.left.setdefault(reason, []).append(name)

    def find(
        self, tx: Transaction, ids: Sequence[int], *, removed: bool = False
    ) -> list[SubscriptionState]:
        """Those of `ids` that are watched, or else those that are removed. The rest are refused."""
        states, found = tx.subscriptions.by_ids(sorted(set(ids))), []
        missing = set(ids) - {state.id for state in states if state.active or removed}
        if missing and not self.partly:
            raise NotFoundError(f"there is no subscription {min(missing)}")
        for row_id in sorted(missing - {state.id for state in states}):
            self.refuse(f"#{row_id}", GONE)
        for state in states:
            if state.site_id:
                self.refuse(state.url, PAGE_OF_SITE)
            elif state.active == removed:
                self.refuse(state.name, NOT_REMOVED if removed else REMOVED)
            else:
                found.append(state)
        return found
