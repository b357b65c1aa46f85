"""The geometry of the charts, which templates draw as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from monitor.domain.prices import PricePoint, PriceSeries

_SPARK_HEIGHT, _SPARK_STEP = 20, 4
_WIDTH, _HEIGHT, _MARGIN = 600, 120, 6


def sparkline(counts: Sequence[int]) -> str:
    """A path with one bar for each day that had changes. Roots keep a lone change visible."""
    most = max(*counts, 4)
    return "".join(
        f"M{day * _SPARK_STEP + 2} {_SPARK_HEIGHT}v-{_SPARK_HEIGHT * math.sqrt(count / most):.0f}"
        for day, count in enumerate(counts)
        if count
    )


@dataclass(frozen=True, slots=True)
class PriceChart:
    series: PriceSeries
    until: datetime
    line: str
    """Steps, as a price holds until the next. It breaks where there was none."""
    sold_out: str
    lowest: PricePoint | None
    highest: PricePoint | None


def price_chart(series: PriceSeries, until: datetime) -> PriceChart:
    points = series.points
    # It is not known how long the last price of an ended series held.
    until = points[-1].at if series.ended else max(until, points[-1].at)
    priced = sorted((p for p in points if p.amount is not None), key=lambda p: p.amount or 0)
    low, high = (float(priced[end].amount or 0) if priced else 0.0 for end in (0, -1))
    seconds = (until - points[0].at).total_seconds()
    # The latest price gets some room, even if it was found a moment ago.
    edges = [(p.at - points[0].at).total_seconds() / (seconds or 1) * _WIDTH * 0.96 for p in points]
    line, sold_out, is_joined = [], [], False
    for point, start, end in zip(points, edges, [*edges[1:], _WIDTH], strict=True):
        if point.amount is not None:
            share = (float(point.amount) - low) / (high - low) if high > low else 0.5
            y = _MARGIN + (1 - share) * (_HEIGHT - 2 * _MARGIN)
            line.append(f"{'L' if is_joined else 'M'}{start:.1f} {y:.1f}H{end:.1f}")
        is_joined = point.amount is not None
        if point.in_stock is False:
            sold_out.append(f"M{start:.1f} 0H{end:.1f}V{_HEIGHT}H{start:.1f}Z")
    lowest, highest = (priced[0], priced[-1]) if priced else (None, None)
    return PriceChart(series, until, "".join(line), "".join(sold_out), lowest, highest)
