"""What is remembered of a subscription between checks. Of page text it holds only hashes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_VERSION = 1
_MOST_SCROLLED_OFF, _MOST_UNTOLD, _MOST_TRACKS = 500, 200, 300


def fingerprint(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=6).hexdigest()


@dataclass(slots=True)
class Track:
    """How one place on a page, or one difference that recurs, has moved lately."""

    names: list[str]
    comparison: int = -1
    """The latest one in which it moved."""
    at: int = 0
    moves: int = 0
    run: int = 0
    """How many of its moves came at checks in a row."""
    motion: str = ""
    streak: int = 0
    """How many times running its figures have had that motion."""
    values: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Memory:
    shrunk: int = 0
    """For how many checks running the page has lacked nearly all its text, or its data."""
    scrolled_off: list[str] = field(default_factory=list)
    untold: list[str] = field(default_factory=list)
    """The links that came in teaser boxes, and so raised no alert."""
    comparisons: int = 0
    tracks: list[Track] = field(default_factory=list)
    emptied: list[str] = field(default_factory=list)
    """The selectors that have found text before, and find none at present."""
    unfilled: list[str] = field(default_factory=list)
    """Those that found none before there was a baseline, so that their first text is news."""
    prices: dict[str, Any] = field(default_factory=dict)
    """The last and the highest value of each price."""
    unlisted: list[str] = field(default_factory=list)
    """The keys of those prices that the page no longer has."""

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Memory":
        """Forgetting is safe, since it only leads to reporting more."""
        if stored.get("version") != _VERSION:
            return cls()
        return cls(
            stored.get("shrunk", 0),
            [*stored.get("scrolled_off", ())],
            [*stored.get("untold", ())],
            stored.get("comparisons", 0),
            [Track(*track) for track in stored.get("tracks", ())],
            [*stored.get("emptied", ())],
            [*stored.get("unfilled", ())],
            stored.get("prices", {}),
            [*stored.get("unlisted", ())],
        )

    def dump(self) -> dict[str, Any]:
        # A front page's stream of new items must not crowd out what has shown a habit.
        by_use = sorted(self.tracks, key=lambda track: track.comparison + 20 * min(track.moves, 4))
        optional = {
            "untold": self.untold[-_MOST_UNTOLD:],
            "comparisons": self.comparisons,
            "tracks": [
                [t.names, t.comparison, t.at, t.moves, t.run, t.motion, t.streak, t.values]
                for t in by_use[-_MOST_TRACKS:]
            ],
            "emptied": self.emptied,
            "unfilled": self.unfilled,
            "prices": self.prices,
            "unlisted": self.unlisted,
        }
        return {key: value for key, value in optional.items() if value} | {
            "version": _VERSION,
            "shrunk": self.shrunk,
            "scrolled_off": self.scrolled_off[-_MOST_SCROLLED_OFF:],
        }
