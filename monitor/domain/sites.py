"""The addresses that are found on a site, and where each one stands."""

from typing import Literal, NamedTuple

Standing = Literal[
    "site", "sitemap", "waiting", "watched", "gone", "left_out", "copy", "endless", "excluded"
]
"""`site`: the subscription itself. `sitemap`: is read for addresses, and is no page.
`waiting`: there is no room for it. `gone`: was watched, and is no longer there.
`left_out`: cannot be read, as a broken link. `copy`: a watched page under another session's token.
`endless`: lies too far into a calendar or a search.
"""

SERIES = "?"
"""The family of an address that is a further step in a calendar, a search or a paged list."""


class Address(NamedTuple):
    url: str
    key: str
    """Alike for the ways to write one address."""
    family: str | None = None
    """`SERIES`, or a key that addresses share if they differ only in what looks like a token."""
    loops: int = 0
    """Grows with each link from a page to its own like on the way here."""
    is_news: bool = False
    is_sitemap: bool = False

    @property
    def has_token(self) -> bool:
        return self.family not in (None, SERIES)


class Family(NamedTuple):
    """How the addresses that differ only in a token have turned out so far."""

    pages: int = 0
    copies: int = 0
    failing: int = 0
    waiting: int = 0

    @property
    def is_a_session(self) -> bool:
        return self.copies > self.pages > 0
