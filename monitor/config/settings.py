"""The whole configuration file, and its small sections."""

import os
import re
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from monitor.config.browser import BrowserSettings
from monitor.config.channels import ChannelSettings, SmtpSettings
from monitor.config.llm import LlmSettings
from monitor.config.request import HeaderValue
from monitor.config.secrets import EnvText
from monitor.config.subscription import Subscription, with_masked_names
from monitor.config.types import (
    AnyCase,
    Duration,
    HttpUrlText,
    Language,
    Many,
    PositiveDuration,
    ProxyUrlText,
    Section,
    Zone,
    resolved,
)
from monitor.domain.errors import ConfigError

MEGABYTE = 1024 * 1024
_DEFAULT_DATABASE = "sqlite:///monitor.db"
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?)\s*(?:([kmg])i?)?b?", re.IGNORECASE)
_DATABASE = re.compile(r"sqlite(\+\w+)?:///.|postgres(ql)?(\+\w+)?://")


def _host_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        raise ValueError("expected a host name such as nas.local, without a scheme or port")
    return name


HostName = Annotated[AnyCase[str], AfterValidator(_host_name)]


class WebSettings(Section):
    password: EnvText | None = None
    api_token: EnvText | None = None
    public_url: HttpUrlText | None = None
    allowed_hosts: Many[HostName] = ()

    @property
    def link_base(self) -> str:
        """`public_url`, ready for a path to follow. Empty if there is none."""
        return self.public_url.resolve().rstrip("/") if self.public_url else ""

    @field_validator("password", "api_token")
    @classmethod
    def _is_not_blank(cls, secret: EnvText | None) -> EnvText | None:
        if secret is not None and not resolved(secret).strip():
            raise ValueError("is empty; give it a value, or leave the key out")
        return secret

    @field_validator("public_url")
    @classmethod
    def _can_be_asked_for(cls, url: EnvText | None) -> EnvText | None:
        """Every request's Host header is compared with it."""
        host = urlsplit(resolved(url or "")).hostname or ""
        with suppress(UnicodeError):
            if re.fullmatch(rb"[\w.:%-]*", host.encode("idna")):
                return url
        raise ValueError("the URL has no valid host")


class SearchSettings(Section):
    provider: AnyCase[Literal["searxng", "brave", "tavily", "serpapi"]]
    url: HttpUrlText | None = None
    """For the hosted providers, their own address by default."""
    api_key: EnvText | None = None
    engine: AnyCase[Literal["google", "baidu"]] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.provider == "searxng" and self.url is None:
            raise ValueError("searxng needs the url of its server")
        if self.provider != "searxng" and self.api_key is None:
            raise ValueError(f"{self.provider} needs an api_key")
        if self.engine and self.provider != "serpapi":
            raise ValueError("only serpapi has a choice of engine")
        return self


class ImageSettings(Section):
    model: str = Field(min_length=1)
    base_url: HttpUrlText | None = None
    """By default that of `llm`, with its key."""
    api_key: EnvText | None = None
    folder: str = Field("images", min_length=1)


def _bytes(value: Any) -> int:
    size = _SIZE.fullmatch(str(value).strip())
    if not size:
        raise ValueError("expected a size such as 500 KB or 20 MB")
    return int(float(size[1]) * 1024 ** " kmg".index((size[2] or " ").lower()))


def _forever_as_none(value: Any) -> Any:
    return None if str(value).strip().lower() in ("forever", "永久") else value


KeptFor = Annotated[PositiveDuration | None, BeforeValidator(_forever_as_none)]


class FetchSettings(Section):
    per_host_delay: Duration = timedelta(seconds=1)
    timeout: PositiveDuration = timedelta(seconds=30)
    allow_private: bool = False
    max_size: Annotated[int, Field(gt=0), BeforeValidator(_bytes)] = 20 * MEGABYTE
    """In bytes, after decompression."""
    user_agent: HeaderValue | None = None
    proxy: ProxyUrlText | None = None


class RetentionSettings(Section):
    """How long each kind of record is kept. None is for ever."""

    snapshots: KeptFor = timedelta(days=90)
    logs: KeptFor = timedelta(days=30)
    changes: KeptFor = None

    @property
    def keeps_evidence(self) -> bool:
        """Whether the archive's captures last as long as changes do. A limit that is set wins."""
        return "snapshots" not in self.model_fields_set

    @model_validator(mode="before")
    @classmethod
    def _null_deletes_nothing(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: "forever" if kept is None else kept for key, kept in given.items()}


class Settings(Section):
    kept_as_written = frozenset({"subscriptions"})

    database: EnvText = EnvText(_DEFAULT_DATABASE)
    broker: EnvText | None = None
    timezone: Zone | None = None
    language: Language | None = None
    lease: PositiveDuration = timedelta(seconds=60)
    alert_after: int = Field(default=3, ge=1)
    fetch: FetchSettings = FetchSettings()
    llm: LlmSettings | None = None
    search: SearchSettings | None = None
    images: ImageSettings | None = None
    browser: BrowserSettings = BrowserSettings()
    smtp: SmtpSettings | None = None
    web: WebSettings = WebSettings()
    retention: RetentionSettings = RetentionSettings()
    channels: dict[str, ChannelSettings] = Field(default_factory=dict)
    subscriptions: Annotated[Many[Subscription], AfterValidator(with_masked_names)] = ()

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _path: Path | None = PrivateAttr(default=None)
    _has_file: bool = PrivateAttr(default=True)

    @field_validator("database")
    @classmethod
    def _is_a_supported_database(cls, database: EnvText) -> EnvText:
        if not _DATABASE.match(resolved(database).strip()):
            raise ValueError("expected sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME")
        return database

    @property
    def path(self) -> Path | None:
        """The file that these were loaded from. Links stay, as some move at every edit."""
        return self._path

    @property
    def has_file(self) -> bool:
        """If not, `path` is where one would be read from."""
        return self._has_file

    def loaded_from(self, path: Path, *, exists: bool = True) -> Self:
        settings = self.in_folder(path.parent)
        settings._has_file = exists
        settings._path = Path(os.path.abspath(path))  # noqa: PTH100
        return settings

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self._folder

    def data_file(self, name: str) -> Path:
        """Beside the file; but a new default database and its key go to `$MONITOR_DATA`."""
        data = os.environ.get("MONITOR_DATA")
        is_default = self.database.resolve().strip() == _DEFAULT_DATABASE
        if (
            data
            and is_default
            and not any((self.folder / n).exists() for n in (name, "monitor.db"))
        ):
            return Path(data).absolute() / name
        return self.folder / name

    def in_folder(self, folder: Path) -> Self:
        settings = self.model_copy()
        settings._folder = folder.absolute()
        return settings

    @property
    def zone(self) -> ZoneInfo:
        return self.timezone or _machine_zone()

    def database_url(self) -> str:
        """The URL for SQLAlchemy. It may hold a password."""
        scheme, _, rest = self.database.resolve().strip().partition("://")
        if scheme in ("postgres", "postgresql"):
            return f"postgresql+psycopg://{rest}"
        if not scheme.startswith("sqlite") or rest.startswith(("/:memory:", "/file:")):
            return f"{scheme}://{rest}"
        file, mark, query = rest[1:].partition("?")
        folder = str(self.data_file("monitor.db").parent)
        # The folder's name is not URL text, so what SQLAlchemy would read as such is escaped.
        folder = re.sub(r"\?|%(?=[0-9A-Fa-f]{2})", lambda found: quote(found[0]), folder)
        path = Path(file).expanduser() if file.startswith("~/") else Path(folder, file)
        return f"{scheme}:///{path}{mark}{query}"


@cache
def _machine_zone() -> ZoneInfo:
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (LookupError, ValueError, OSError):
        raise ConfigError(
            "this machine's time zone cannot be read; set timezone in the configuration file"
        ) from None
