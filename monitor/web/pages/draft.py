"""The form of a subscription, and the way between its fields and an entry's keys."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, Field

from monitor.config.subscription import Subscription
from monitor.config.yamlfile import UnreadableError, parse
from monitor.domain.errors import InvalidEntryError
from monitor.runtime.untrusted import CREDENTIAL_KEYS, Keys, as_list
from monitor.web.pages.rendering import LARGEST_ID

_COMMAS = "[,，、]"
# Not the comma of "$5,000".
BETWEEN_KEYWORDS = r"[，、]|(?<!\d),|,(?!\d)"
# Each of these keys is the field of the same name, as it was typed.
_LINES = (
    *("name", "topic", "every", "cron", "timezone", "jitter", "stale_after", "goal", "language"),
    *("wait_for", "method", "timeout", "encoding"),
)
_TEXTS = ("instructions", "ca")
_COUNTS = ("max_pages", "follow_links")
_LISTS = {
    "tags": _COMMAS,
    "keywords": BETWEEN_KEYWORDS,
    "exclude_keywords": BETWEEN_KEYWORDS,
    **dict.fromkeys(("select", "exclude", "exclude_pages"), "\n"),
}
_SWITCHES = ("browser", "screenshot", "robots")
_LIMITS = ("below", "above", "drops_by")


class Draft(BaseModel):
    """The form as it was filled in. A selector or a pattern comes from a tick or a typed line."""

    editing: int = Field(0, ge=0, le=LARGEST_ID)
    url: str = ""
    is_site: bool = False
    topic: str = ""
    max_pages: str = ""
    exclude_pages: list[str] = []
    name: str = ""
    every: str = ""
    tags: str = ""
    goal: str = ""
    offered: list[str] = []
    """The channels that the form listed."""
    notify: list[str] = []
    follows_tags: bool = False
    """Nobody has chosen channels: they were ticked by the tags in `ticked_for`."""
    ticked_for: str = ""

    keywords: str = ""
    exclude_keywords: str = ""
    select: list[str] = []
    exclude: list[str] = []
    ignore: str = ""
    only: list[str] = []
    reports_noise: bool = False

    track_labels: list[str] = []
    track_selectors: list[str] = []
    below: str = ""
    above: str = ""
    drops_by: str = ""
    back_in_stock: bool = False
    skips_offers: bool = False

    instructions: str = ""
    language: str = ""
    follow_links: str = ""

    cron: str = ""
    timezone: str = ""
    jitter: str = ""
    stale_after: str = ""

    browser: bool = False
    wait_for: str = ""
    screenshot: bool = False

    method: str = ""
    timeout: str = ""
    encoding: str = ""
    ca: str = ""
    robots: bool = False

    # Stored credentials are never shown, so a blank field keeps them.
    username: str = ""
    password: str = ""
    headers: str = ""
    cookies: str = ""
    body: str = ""
    steps: str = ""
    forget: list[str] = []
    """The keys whose stored credentials are to go."""

    @classmethod
    def of(cls, typed: Keys, own: Subscription) -> Self:
        """The form of a stored entry. `typed` is as it was entered, and `own` what it means."""
        when = typed.get("when") or {}
        fields: dict[str, Any] = {key: str(typed.get(key, "")) for key in _TEXTS}
        fields |= {key: re.sub(r"[\r\n]+", " ", str(typed.get(key, ""))) for key in _LINES}
        fields |= {key: str(getattr(own, key)) for key in _COUNTS if key in typed}
        fields |= {key: getattr(own, key) for key in _SWITCHES}
        fields |= {key: str(when[key]) for key in _LIMITS if when.get(key) is not None}
        for key, separator in _LISTS.items():
            items = as_list(typed.get(key))
            fields[key] = items if separator == "\n" else ", ".join(items)
        return cls(
            **fields | {"name": own.name},
            url=typed.get("url") or typed.get("site", ""),
            is_site="site" in typed,
            ignore="\n".join(as_list(typed.get("ignore"))),
            only=list(own.only),
            reports_noise=not own.noise,
            track_labels=list(own.track or ()),
            track_selectors=list((own.track or {}).values()),
            back_in_stock=bool(own.when and own.when.back_in_stock),
            skips_offers=not own.prices,
        )

    @property
    def address(self) -> str:
        url = self.url.strip()
        return url if "://" in url or not url else f"https://{url}"

    @property
    def tracked(self) -> list[tuple[str, str]]:
        """The labels and selectors of the rows that are not blank."""
        rows = zip(self.track_labels, self.track_selectors, strict=False)
        return [(a.strip(), b.strip()) for a, b in rows if a.strip() or b.strip()]

    def items(self, key: str) -> list[str]:
        value = getattr(self, key)
        return _split(_LISTS[key], [value] if isinstance(value, str) else value)

    def entry(self) -> Keys:
        """As in the configuration file. None takes a key away."""
        when = {key: getattr(self, key).strip() for key in _LIMITS}
        when["back_in_stock"] = self.back_in_stock
        keys: Keys = {
            "url": None if self.is_site else self.address,
            "site": self.address if self.is_site else None,
            **{key: _text(getattr(self, key)) for key in (*_LINES, *_TEXTS)},
            **{key: _count(getattr(self, key).strip()) for key in _COUNTS},
            **{key: self.items(key) for key in _LISTS},
            **{key: getattr(self, key) for key in _SWITCHES},
            # A space may be part of a pattern.
            "ignore": [line for line in re.split(r"\r?\n", self.ignore) if line.strip()],
            "only": self.only,
            "track": _by_name("track", self.tracked),
            "when": {key: value for key, value in when.items() if value},
        }
        if not self.is_site:
            keys |= dict.fromkeys(("max_pages", "exclude_pages"))
        turned_off = {"noise": self.reports_noise, "prices": self.skips_offers}
        return (
            {key: value or None for key, value in keys.items()}
            | {key: False if is_off else None for key, is_off in turned_off.items()}
            | dict.fromkeys(set(self.forget) & set(CREDENTIAL_KEYS))
            | self._credentials()
        )

    def edits(self, shown: "Draft") -> Keys:
        """The keys whose fields differ from `shown`.

        The others stay as they are stored, which a field cannot always spell: it would cut the
        keyword "Acme, Inc." in two.
        """
        before, keys = shown.entry(), self.entry()
        edits = {key: one for key, one in keys.items() if key not in before or one != before[key]}
        for key, rival in (("every", "cron"), ("cron", "every")):
            if edits.get(key):
                edits.setdefault(rival, None)
        # It may have been implied by a key that is now taken away.
        return edits | {"browser": keys["browser"]}

    def _credentials(self) -> Keys:
        login = {"username": self.username.strip(), "password": self.password}
        keys = {
            "auth": login if any(login.values()) else None,
            "headers": _by_name("headers", map(_header, _split("\n", [self.headers]))),
            "cookies": self.cookies.strip(),
            "body": _text(self.body),
            "steps": _steps(self.steps),
        }
        return {key: value for key, value in keys.items() if value}


def _text(typed: str) -> str:
    return typed.replace("\r\n", "\n").strip()


def _count(typed: str) -> int | str:
    return int(typed) if re.fullmatch("[1-9][0-9]{0,8}", typed) else typed


def _split(separator: str, texts: list[str]) -> list[str]:
    parts = (part.strip() for text in texts for part in re.split(separator, text))
    return list(dict.fromkeys(filter(None, parts)))


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise InvalidEntryError([("headers", "write each as Name: value, on a line of its own")])
    return name.strip(), value.strip()


def _by_name(key: str, pairs: Iterable[tuple[str, str]]) -> Mapping[str, str]:
    listed = list(pairs)
    if len(named := dict(listed)) < len(listed):
        raise InvalidEntryError([(key, "give each a name of its own")])
    return named


def _steps(typed: str) -> Any:
    try:
        file = parse(typed)
    except UnreadableError as error:
        problems = [error.problem]
    else:
        if not (problems := file.problems):
            return file.root and file.root.value
    raise InvalidEntryError(("steps", f"line {one.line}: {one.text}") for one in problems)
