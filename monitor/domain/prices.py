"""Prices, stock and other tracked numbers."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class PriceRules:
    offers: bool = True
    track: tuple[tuple[str, str], ...] = ()
    """Labels and their selectors."""
    below: Decimal | None = None
    above: Decimal | None = None
    drops_by: Decimal | None = None
    """In percent."""
    back_in_stock: bool = False

    @property
    def limits_amounts(self) -> bool:
        return any(limit is not None for limit in (self.below, self.above, self.drops_by))

    @property
    def has_conditions(self) -> bool:
        return self.limits_amounts or self.back_in_stock


@dataclass(frozen=True, slots=True)
class Reading:
    """What one version of a page says of one offer or tracked number."""

    key: str
    """The same from one check to the next."""
    amount: Decimal | None = None
    currency: str | None = None
    in_stock: bool | None = None
    text: str = ""
    """The amount as people read it, such as €1.299,00."""
    label: str = "Price"
    name: str = ""
    """What tells it from the page's other offers. Empty if there are none."""
    product: str | None = None
    url: str | None = None


@dataclass(frozen=True, slots=True)
class PricePoint:
    """It holds from `at` until the next point."""

    at: datetime
    amount: Decimal | None
    text: str
    in_stock: bool | None


@dataclass(frozen=True, slots=True)
class PriceSeries:
    """One offer or tracked number in one currency, oldest point first."""

    label: str
    currency: str | None
    points: tuple[PricePoint, ...]
    ended: bool = False
    """The page no longer has it, or it is no longer tracked."""
