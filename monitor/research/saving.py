"""What becomes of the pages that `discover` read: kept, saved as files, or subscribed to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from monitor.config.editing import add_subscriptions
from monitor.config.secrets import EnvText, escape
from monitor.config.types import checked_url
from monitor.domain.errors import UsageError
from monitor.history.pages import ReadPage
from monitor.runtime.config_file import rule_problems
from monitor.runtime.runtime import Runtime
from monitor.store.page_texts import PageText, PageTexts

_LONGEST_NAME = 50


def archive(runtime: Runtime, pages: Sequence[ReadPage]) -> None:
    """They are searched with the history, and kept for as long as snapshots are."""
    now, kept_for = runtime.clock.now(), runtime.settings.retention.snapshots
    with runtime.database.write() as tx:
        tx.wait_for_others()
        for page in pages:
            tx.of(PageTexts).put(PageText(page.url, page.title, page.text, now))
        if kept_for is not None:
            tx.of(PageTexts).prune_archive(now - kept_for)


def save_pages(runtime: Runtime, urls: Sequence[str], folder: Path) -> list[Path]:
    with runtime.database.read() as tx:
        pages = tx.of(PageTexts).archived(urls)
    paths = []
    for page in pages:
        moment = page.read_at.astimezone(runtime.settings.zone)
        text = f"{page.title}\n{page.url}\n{moment.isoformat(timespec='seconds')}\n\n{page.text}\n"
        paths.append(write_new(folder, f"{moment.date()} {page.title}", ".txt", text.encode()))
    return paths


def write_new(folder: Path, title: str, suffix: str, content: bytes) -> Path:
    """Under a name of letters, digits and hyphens, and never over another file."""
    stem = "-".join(re.findall(r"[^\W_]+", title))[:_LONGEST_NAME].rstrip("-")
    number = 1
    try:
        folder.mkdir(parents=True, exist_ok=True)
        while (path := folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}").exists():
            number += 1
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
    return path


def subscribe(path: Path, sources: Sequence[Mapping[str, Any]]) -> list[str]:
    """Watch the pages that the ranking rests on, unless they are watched."""
    urls = (escape(one["url"]) for one in sources if one["chosen"] and not one["watched"])
    entries = [{"url": url, "trusted": False, "robots": True} for url in urls if _is_valid(url)]
    return add_subscriptions(path, entries, check=rule_problems)


def _is_valid(url: str) -> bool:
    try:
        checked_url(EnvText(url))
    except ValueError:
        return False
    return True
