"""Text from pages and models, made fit to show."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from monitor.config.tokens import has_mask
from monitor.content.site.addresses import path_of
from monitor.text.messages import worded
from monitor.text.sentences import clip
from monitor.text.translation import N_, Translator

_LABEL = 24
# These are stored, and given by the API, in English.
_TERMS = {
    # A subscription's health
    N_("ok"), N_("new"), N_("failing"), N_("stale"), N_("paused"), N_("removed"),
    # A delivery's state
    N_("pending"), N_("sent"), N_("failed"), N_("cancelled"),
    # A kind of difference
    N_("added"), N_("changed"), N_("deleted"),
    # A tracked figure without a label
    N_("Price"), N_("Value"),
}  # fmt: skip


def term(t: Translator, stored: str) -> str:
    """Anything but a known term stays as it is, since it may hold text from a page."""
    return t.gettext(stored) if stored in _TERMS else stored


def host_of(url: str | None) -> str | None:
    """None unless this is an http(s) link that works as it stands. No other is ever rendered."""
    if not url or not url.lower().startswith(("http://", "https://")) or "${" in url:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.password or has_mask(url):
        return None
    return (parts.hostname or "").removeprefix("www.") or None


def address(url: str) -> str:
    """Enough to tell which page of which site it is."""
    return clip(f"{host_of(url)}{path_of(url)}".removesuffix("/"), 70)


def labelled(urls: Iterable[str]) -> list[tuple[str, str]]:
    """Links with their labels: the host, or the end of the path once that host has been named."""
    links: dict[str, str] = {}
    for url in urls:
        if host := host_of(url):
            page = unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2]
            links.setdefault(url, clip(f"/{page}", _LABEL) if host in links.values() else host)
    return list(links.items())


def within(url: str, folder: str) -> str:
    """What tells an address from the others under the path `folder`."""
    path = path_of(url)
    return path.removeprefix(folder) or path


def fits_date_field(text: str) -> bool:
    return re.fullmatch(r"(\d{4}-\d\d-\d\d)?", text) is not None


def sentence(t: Translator, message: str) -> str:
    """A message as the command line words it, made to stand alone in the reader's language."""
    first_word = message.partition(" ")[0]
    text = message[0].upper() + message[1:] if first_word.isalpha() else message
    return worded(t, text if text.endswith((".", "?", "。")) else f"{text}.")
