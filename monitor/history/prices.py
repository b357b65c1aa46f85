"""The history of a subscription's prices and tracked numbers."""

import re
from collections.abc import Sequence

from monitor.content.memory import Memory
from monitor.content.prices.conditions import load_known
from monitor.domain.changes import ChangeUnit, Ignored
from monitor.domain.prices import PriceSeries
from monitor.runtime.runtime import Runtime
from monitor.store.checks import LoggedCheck
from monitor.store.prices import Prices


def price_history(runtime: Runtime, subscription_id: int) -> list[PriceSeries]:
    """One series for each offer and currency. Those that have ended come last."""
    with runtime.database.read() as tx:
        memory = Memory.load(tx.subscriptions.memory(subscription_id))
        known = load_known(memory.prices)
        listed = [one.last for key, one in known.items() if key not in memory.unlisted]
        return tx.of(Prices).history(subscription_id, listed)


def ruled_by_prices(
    runtime: Runtime, check: LoggedCheck, differences: Sequence[ChangeUnit | Ignored]
) -> set[int]:
    """The positions of those that the price rules decide. They come after any lesson."""
    entry = runtime.catalog.entries.get(check.name)
    if entry and entry.subscription.price_rules().has_conditions:
        return set(range(len(differences)))
    history = price_history(runtime, check.subscription_id)
    points = [point for series in history for point in series.points if point.at == check.at]
    endings = {rf": {re.escape(point.text)}( \(\S+%\))?" for point in points if point.text}
    if any(point.in_stock is not None for point in points):
        endings.add(r"(^|\| )(Back in|Out of) stock")
    states_a_point = re.compile(f"({'|'.join(endings)})$")
    return {
        position
        for position, one in enumerate(differences)
        if (endings and states_a_point.search(one.new or ""))
        or (isinstance(one, Ignored) and one.reason.startswith("when: "))
    }
