"""A message as its reader meets it, before any channel's markup. Every text is one line."""

from dataclasses import dataclass
from typing import Literal

from monitor.text.translation import Translator


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Retelling:
    """The same story in another source."""

    source: Link
    headline: str
    """Empty where it says the same in the same words."""


@dataclass(frozen=True, slots=True)
class Row:
    kind: Literal["text", "point", "note", "warning", "page"]
    """`page`: names the pages of a site that the rows under it are about."""
    text: str
    source: str = ""
    """Named with the text, where the section's title does not say it."""
    detail: str = ""
    url: str | None = None
    """Where the text itself leads, in HTML."""
    links: tuple[Link, ...] = ()
    also: tuple[Retelling, ...] = ()
    command: str = ""
    """Shows the whole change, where there is no page for it."""
    quotes: tuple[str, ...] = ()
    """What a spot said and says, one wording each."""


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    rows: tuple[Row, ...]
    kind: Literal["top", "main", "aside", "quiet"] = "main"
    link: Link | None = None
    flag: str = ""


@dataclass(frozen=True, slots=True)
class Report:
    t: Translator
    subject: str
    """Stands alone, in an inbox or a notification."""
    kind: str
    title: str
    when: str
    sections: tuple[Section, ...]
    link: Link | None = None
    urgent: bool = False
    closing: tuple[str, ...] = ()
    unsubscribe_url: str | None = None
