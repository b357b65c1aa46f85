"""The one kind of evidence, whether it comes from the history, a search or a page."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True, slots=True)
class Evidence:
    title: str
    url: str
    text: str
    at: datetime | None = None
    """When it was seen or published, in the reader's time zone."""
    links: tuple[str, ...] = ()
    """Those that a recorded change holds."""
    change_id: int | None = None
    subscription: str | None = None
    snapshot_id: int | None = None
    """The capture that it is the text of."""
    brief: tuple[str, ...] = ()
    """A recorded change's headlines, in which a model may find what was asked in other words."""
    name: str | None = None
    """What to call its page, where the title need not be given."""

    @property
    def day(self) -> str | None:
        return self.at.date().isoformat() if self.at else None

    def stated(self) -> str:
        """All that a claim may rest on."""
        moment = f"{self.at:%A %Y-%m-%d}" if self.at else ""
        named = (self.title, self.subscription or "", moment)
        return "\n".join([*named, self.text, *self.brief, self.url, *self.links])

    def reference(self, index: int) -> dict[str, Any]:
        return {
            "index": index,
            "title": self.title,
            "url": self.url,
            "date": self.day,
            "change_id": self.change_id,
            "snapshot_id": self.snapshot_id,
        }
