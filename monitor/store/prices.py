"""The history of prices and tracked numbers: one point each time a value changes."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from sqlalchemy import select

from monitor.domain.prices import PricePoint, PriceSeries, Reading
from monitor.store.repository import Repository
from monitor.store.tables import price_points

_c = price_points.c
_TARGET = 8
_Key = tuple[str, str | None]
"""A series and its currency."""


class Prices(Repository):
    def add(
        self, subscription_id: int, target_key: str, at: datetime, readings: Sequence[Reading]
    ) -> None:
        """`target_key` keeps the series of a subscription's earlier URL apart."""
        rows = [
            {
                "subscription_id": subscription_id,
                "read_at": at,
                "series": f"{target_key[:_TARGET]}{one.key}",
                "label": one.name or one.label,
                "amount": None if one.amount is None else str(one.amount),
                "currency": one.currency,
                "text": one.text,
                "in_stock": one.in_stock,
            }
            for one in readings
        ]
        self._connection.execute(price_points.insert(), rows)

    def history(self, subscription_id: int, listed: Sequence[Reading]) -> list[PriceSeries]:
        """`listed` is what the page has now. Those series come first, then the latest to end."""
        query = select(price_points).where(_c.subscription_id == subscription_id).order_by(_c.id)
        points: dict[_Key, list[PricePoint]] = defaultdict(list)
        labels, target = {}, ""
        for row in self._connection.execute(query):
            amount = None if row.amount is None else Decimal(row.amount)
            point = PricePoint(row.read_at, amount, row.text, row.in_stock)
            points[row.series, row.currency].append(point)
            labels[row.series], target = row.label, row.series[:_TARGET]
        latest_first = sorted(points, key=lambda key: points[key][-1].at, reverse=True)
        live = {(target + one.key, one.currency): one for one in listed}
        for key, one in list(live.items()):
            if key not in points:
                # An offer that only got a new name has no point under it until its value changes.
                former = (k for k in latest_first if k not in live and k[1] == one.currency)
                live[next((k for k in former if points[k][-1].amount == one.amount), key)] = one
        order = [key for key in points if key in live] + [k for k in latest_first if k not in live]
        return [
            PriceSeries(labels[key[0]], key[1], tuple(points[key]), ended=key not in live)
            for key in order
        ]
