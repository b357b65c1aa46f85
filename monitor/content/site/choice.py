"""Which of a site's waiting addresses are read next, when there is not room for all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from monitor.content.site.addresses import FAR
from monitor.domain.sites import SERIES, Address, Family

_LEAST_OF_SERIES = 20


@dataclass(slots=True)
class Choice:
    read: list[Address] = field(default_factory=list)
    waiting: list[Address] = field(default_factory=list)
    """The best first."""
    endless: list[Address] = field(default_factory=list)
    copies: list[Address] = field(default_factory=list)


def is_deep_in_series(address: Address) -> bool:
    return address.family == SERIES and address.loops >= FAR


def gives_way(address: Address) -> bool:
    return address.family == SERIES or address.loops >= FAR


def rank(address: Address) -> tuple[bool, int, bool, int, int, str]:
    """Pages near the top come first. The order depends on nothing but the site."""
    url = address.url
    return gives_way(address), address.loops, "?" in url, url.rstrip("/").count("/"), len(url), url


def choose(
    waiting: Sequence[Address],
    families: Mapping[str, Family],
    max_pages: int,
    *,
    watched: int,
    far: int,
    deep_in_series: int,
) -> Choice:
    """Of the `watched` pages, `far` give way to nearer ones. Any other keeps its place.

    Only addresses with the fewest loops are taken, so that their links can go before the rest.
    """
    choice, tried = Choice(), set[str | None]()
    series_room = max(_LEAST_OF_SERIES, max_pages // 5) - deep_in_series
    for one in sorted(waiting, key=rank):
        family = families.get(one.family or "", Family())
        room = max_pages - watched - len(choice.read) + (0 if gives_way(one) else far)
        # Until two of them prove to be different pages, they may be one page in many sessions.
        is_held = one.has_token and family.pages < 2 and one.family in tried
        # A page whose session has run out needs a new address.
        if family.is_a_session and not family.failing:
            choice.copies.append(one)
        elif is_deep_in_series(one) and series_room <= 0:
            choice.endless.append(one)
        elif room <= 0 or is_held or (choice.read and rank(one)[:2] > rank(choice.read[0])[:2]):
            choice.waiting.append(one)
        else:
            choice.read.append(one)
            tried.add(one.family)
            series_room -= is_deep_in_series(one)
    return choice
