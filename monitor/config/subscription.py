"""One entry of `subscriptions`: what to watch, how often, and whom to tell."""

import re
from collections.abc import Container, Mapping
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from monitor.config.browser import Step
from monitor.config.request import (
    Auth,
    Authorities,
    Body,
    Cookies,
    Headers,
    is_pem,
    read_authorities,
    with_implied_keys,
)
from monitor.config.secrets import EnvText
from monitor.config.tokens import masked, without_password
from monitor.config.types import (
    AT_COMMAS,
    AnyCase,
    Duration,
    HttpUrlText,
    Language,
    Many,
    PositiveDuration,
    ProxyUrlText,
    Section,
    Word,
    Words,
    Zone,
)
from monitor.domain.changes import ChangeKind
from monitor.domain.document import Rules
from monitor.domain.prices import PriceRules
from monitor.domain.schedule import Cron, Interval

DEFAULT_INTERVAL = timedelta(hours=1)
DEFAULT_SITE_INTERVAL = timedelta(days=1)
_CRON_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
Pattern = Annotated[str, StringConstraints(min_length=1)]


def _number(value: Any) -> Any:
    """1,299 is a thousand times more in one country than in another, so it is not guessed at."""
    if isinstance(value, str) and not re.fullmatch(r"\s*-?\d+(\.\d+)?\s*", value):
        raise ValueError("expected a plain number such as 1299.50, without a currency or commas")
    return value


def _percentage(value: Any) -> Any:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[%％]?\s*", str(value))
    if not found or not 0 < Decimal(found[1]) <= 100:
        raise ValueError("expected a percentage above 0 and up to 100, such as 10%")
    return found[1]


def _labelled(value: Any) -> Any:
    if isinstance(value, list):
        raise ValueError("expected a selector, or labels with a selector each")
    return {"": value} if isinstance(value, str) else value


Number = Annotated[Decimal, BeforeValidator(_number)]
Tracked = Annotated[dict[str, Word], BeforeValidator(_labelled), Field(max_length=20)]
"""Selectors by label. A bare selector has the label ""."""


class Conditions(Section):
    """Any one of them is enough."""

    below: Number | None = None
    above: Number | None = None
    drops_by: Annotated[Decimal, BeforeValidator(_percentage)] | None = None
    back_in_stock: bool = False

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if self.below is None and self.above is None and not (self.drops_by or self.back_in_stock):
            raise ValueError("expected below, above, drops_by or back_in_stock: true")
        return self


def name_of(entry: Any) -> Any:
    """The name of an entry as it was written, whether or not the rest of it is valid."""
    given = entry if isinstance(entry, Mapping) else {"url": entry}
    if (name := given.get("name")) is not None and name != "":
        return name.strip() if isinstance(name, str) else name
    source = given.get("url") or given.get("site") or given.get("topic")
    return without_password(" ".join(source.split())) if isinstance(source, str) else ""


@lru_cache(maxsize=256)
def _cron(text: str) -> str:
    expression = _CRON_ALIASES.get(text.strip().lower()) or " ".join(text.split())
    return Cron(expression, ZoneInfo("UTC")).expression


def _needs_browser(entry: Mapping[str, Any]) -> bool:
    screenshot = str(entry.get("screenshot")).lower() in ("true", "yes", "on", "1")
    return bool(screenshot or entry.get("wait_for") or entry.get("steps"))


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


def _encoding(label: str) -> str:
    from w3lib.encoding import resolve_encoding

    try:
        # Unlike a look-up, this also refuses codecs that are not text, such as "hex".
        "a".encode(resolve_encoding(label) or "")
    except (LookupError, UnicodeError):
        raise ValueError("expected an encoding such as utf-8, gbk or shift_jis") from None
    return label


Method = Annotated[Literal["GET", "POST", "PUT", "PATCH"], BeforeValidator(_upper)]


class Subscription(Section):
    kept_as_written = frozenset({"name"})

    name: str = ""
    url: HttpUrlText | None = None
    site: HttpUrlText | None = None
    """In place of `url`: every page under this address. With both, it is one page of the site."""
    max_pages: int = Field(default=500, ge=1, le=10_000)
    exclude_pages: Annotated[Many[Word], Field(max_length=500)] = ()
    topic: Word | None = None
    paused: bool = False
    tags: Many[Word] = ()

    every: Duration | None = None
    cron: Annotated[str, AfterValidator(_cron)] | None = None
    timezone: Zone | None = None
    jitter: Duration | None = None

    notify: Words | None = None
    """None is every channel; an empty list is none."""
    goal: str | None = None
    instructions: str | None = None
    language: Language | None = None
    follow_links: int = Field(default=0, ge=0)
    stale_after: PositiveDuration | None = None

    trusted: bool = True
    robots: bool = False
    method: Method = "GET"
    headers: Headers = Field(default_factory=dict)
    cookies: Cookies = Field(default_factory=dict)
    auth: Auth | None = None
    body: Body | None = None
    proxy: ProxyUrlText | None = None
    ca: Authorities | None = None
    """Further authorities to trust: certificates in PEM, or the path of a file with them."""
    timeout: PositiveDuration | None = None

    select: Many[Word] = ()
    exclude: Many[Word] = ()
    ignore: Many[Pattern] = ()
    only: Annotated[Many[AnyCase[ChangeKind]], AT_COMMAS] = ()
    keywords: Words = ()
    exclude_keywords: Words = ()
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    noise: bool = True

    browser: bool = False
    """`wait_for`, `steps` and `screenshot` imply it."""
    wait_for: Word | None = None
    steps: Many[Step] = ()
    screenshot: bool = False

    prices: bool = True
    track: Tracked | None = None
    when: Conditions | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_entry(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            entry = {"url": entry}
        if not isinstance(entry, Mapping):
            raise ValueError("expected a URL, or keys such as url and name")
        if entry.get("browser") is None and _needs_browser(entry):
            entry = {**entry, "browser": True}
        return with_implied_keys({**entry, "name": name_of(entry)})

    @field_validator("name")
    @classmethod
    def _is_one_line(cls, name: str) -> str:
        if re.search(r"[\x00-\x1f\x7f]", name):
            raise ValueError("must be a single line, without control characters")
        return name

    @field_validator("every")
    @classmethod
    def _is_a_second_or_more(cls, every: timedelta | None) -> timedelta | None:
        if every is not None and every < timedelta(seconds=1):
            raise ValueError("must be at least 1s")
        return every

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        given = [key for key in ("url", "site", "topic") if getattr(self, key) is not None]
        if not given:
            raise ValueError("needs a url, a site, or a topic to search for")
        if len(given) > 1:
            raise ValueError(f"give {given[0]} or {given[1]}, not both")
        if self.every is not None and self.cron is not None:
            raise ValueError("give every or cron, not both")
        if not self.name:
            raise ValueError("name must not be blank")
        if self.ca and not self.trusted and not is_pem(self.ca):
            raise ValueError("ca must be the certificate's text here, and not a path")
        return self

    @model_validator(mode="after")
    def _can_be_rendered_and_tracked(self) -> Self:
        if not self.browser and (self.wait_for or self.steps or self.screenshot):
            raise ValueError("wait_for, steps and screenshot need browser: true")
        if self.topic is not None and (self.browser or self.track or self.when):
            raise ValueError("browser, track and when need a url, not a topic")
        if self.browser and (self.method != "GET" or self.body is not None):
            raise ValueError("a browser opens its page with GET; send a form with steps")
        if self.browser and (self.encoding or self.robots):
            raise ValueError("encoding and robots do not apply in a browser")
        if self.browser and self.ca:
            raise ValueError("ca does not apply in a browser; add it to Chromium's own store")
        if self.when and not self.prices and (self.when.back_in_stock or not self.track):
            raise ValueError("these conditions need the page's offers; leave out prices: false")
        return self

    @model_validator(mode="after")
    def _can_be_crawled(self) -> Self:
        if self.site is None:
            if self.exclude_pages or "max_pages" in self.model_fields_set:
                raise ValueError("max_pages and exclude_pages need a site in place of the url")
        elif masked(self.site) != self.site:
            raise ValueError("a site's address cannot hold a password or token; use auth")
        elif "robots" in self.model_fields_set and not self.robots:
            raise ValueError("a site always obeys robots.txt; watch such a page by its url")
        elif self.method != "GET" or self.body is not None or self.steps or self.track:
            raise ValueError("method, body, steps and track need a url, not a site")
        return self

    @property
    def address(self) -> EnvText | None:
        """Of the page or the site. A topic has none."""
        return self.url or self.site

    def authorities(self, folder: Path) -> str | None:
        """`ca` in PEM. A file is read each time, so that a renewed one needs no restart."""
        return read_authorities(folder, self.ca) if self.ca and not is_pem(self.ca) else self.ca

    def price_rules(self) -> PriceRules:
        when = self.when or Conditions.model_construct()
        return PriceRules(
            offers=self.prices,
            track=tuple((self.track or {}).items()),
            below=when.below,
            above=when.above,
            drops_by=when.drops_by,
            back_in_stock=when.back_in_stock,
        )

    def rules(self) -> Rules:
        return Rules(
            select=self.select,
            exclude=self.exclude,
            ignore=self.ignore,
            only=self.only,
            keywords=self.keywords,
            exclude_keywords=self.exclude_keywords,
            encoding=self.encoding,
            noise=self.noise,
        )

    def schedule(self, default_zone: ZoneInfo) -> Interval | Cron:
        if self.cron is not None:
            return Cron(self.cron, self.timezone or default_zone)
        return Interval(self.every or (DEFAULT_SITE_INTERVAL if self.site else DEFAULT_INTERVAL))


def numbered(name: str, taken: Container[str]) -> str:
    """`name`, or if that is taken, the first free one of `name (2)`, `name (3)` and so on."""
    others = (f"{name} ({number})" for number in count(2))
    return next(one for one in others if one not in taken) if name in taken else name


def with_masked_names(subscriptions: tuple[Subscription, ...]) -> tuple[Subscription, ...]:
    """Those whose names differ only in a token are numbered, in the order of the file."""
    taken, renamed = {own.name for own in subscriptions}, []
    for own in subscriptions:
        if (name := masked(own.name)) != own.name:
            own = own.model_copy(update={"name": numbered(name, taken)})
            taken.add(own.name)
        renamed.append(own)
    return tuple(renamed)
