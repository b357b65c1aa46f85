"""Any page as it stood at some time, and what the stored copy proves."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from monitor.config.tokens import masked
from monitor.domain.document import Document
from monitor.store.database import Transaction


@dataclass(frozen=True, slots=True)
class Capture:
    """A snapshot as evidence."""

    id: int
    subscription_id: int
    url: str
    """The one that answered, after redirects."""
    captured_at: datetime
    content_type: str
    body: bytes
    """As stored, and so with any secret masked."""

    @property
    def document(self) -> Document:
        return Document(self.url, self.body, self.content_type)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    @property
    def file_name(self) -> str:
        """Unique, and plain ASCII. Its ending lets no browser or spreadsheet run the content."""
        address = re.split(r"[?#]", self.url.partition("://")[2])[0]
        words = re.findall(r"[a-z0-9]+", re.sub(r"%\w\w", " ", address.lower()))
        stem = "-".join(words)[:80].rstrip("-") or "page"
        if self.body[:1024].lstrip().startswith(b"%PDF-"):
            ending = "pdf"
        elif self.body.startswith(b"\x1f\x8b"):
            ending = "gz"
        else:
            ending = "html.txt" if "html" in self.content_type.lower() else "txt"
        return f"{stem}-{self.captured_at.astimezone(UTC):%Y%m%dT%H%M%SZ}-{self.id}.{ending}"


def read_capture(tx: Transaction, snapshot_id: int) -> Capture | None:
    """None once it has been pruned."""
    outline, snapshot = tx.snapshots.outline(snapshot_id), tx.snapshots.get(snapshot_id)
    if outline is None or snapshot is None:
        return None
    return Capture(
        snapshot_id,
        outline.subscription_id,
        masked(outline.url),
        outline.taken_at,
        outline.content_type,
        snapshot.document.body,
    )
