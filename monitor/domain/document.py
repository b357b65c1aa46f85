"""A fetched page, its pictures, and the rules for reading it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from monitor.domain.changes import ChangeKind


@dataclass(frozen=True, slots=True)
class Document:
    """Decompressed bytes as served. `url` is the final one, after redirects."""

    url: str
    body: bytes
    content_type: str = ""


@dataclass(frozen=True, slots=True)
class Rules:
    """What a subscription watches in its page."""

    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    only: tuple[ChangeKind, ...] = ()
    keywords: tuple[str, ...] = ()
    encoding: str | None = None
    noise: bool = True
    exclude_keywords: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Selectors:
    """What a snapshot was read with."""

    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    track: dict[str, str] = field(default_factory=dict)
    followed: dict[str, str] = field(default_factory=dict)
    """For a selector whose area has had to be followed, the one that stood for it."""

    def in_place_of(self, rules: Rules) -> Rules:
        select, exclude = (
            tuple(self.followed.get(one, one) for one in own) for own in (self.select, self.exclude)
        )
        return replace(rules, select=select, exclude=exclude)


@dataclass(frozen=True, slots=True)
class Screenshot:
    image: bytes = field(repr=False)
    media_type: str


class BeforeAndAfter(NamedTuple):
    before: Screenshot | None
    after: Screenshot | None
