"""The base of every configuration section, and the value types that sections share."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails

from monitor.config.languages import parse_language
from monitor.config.secrets import EnvText, expand
from monitor.config.times import parse_digest_times, parse_duration, parse_quiet_hours, parse_zone
from monitor.domain.errors import ConfigError
from monitor.domain.schedule import DigestSchedule, QuietHours, format_duration

T = TypeVar("T")


class Section(BaseModel):
    """Fields that hold `EnvText` keep `${NAME}` as written; the others expand it when read."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    kept_as_written: ClassVar[frozenset[str]] = frozenset()
    """Further fields in which `${NAME}` is not expanded."""

    @model_validator(mode="before")
    @classmethod
    def _expand_and_drop_empty_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        expands, values = _expands_by_key(cls), {}
        errors: list[InitErrorDetails] = []
        for key, value in given.items():
            if value is None and key in expands:
                continue
            try:
                values[key] = _expanded(value) if expands.get(key) else value
            except ValueError as error:
                errors.append(
                    {"type": "value_error", "loc": (key,), "input": value, "ctx": {"error": error}}
                )
        if errors:
            raise ValidationError.from_exception_data(cls.__name__, errors, hide_input=True)
        return values


class Server(Section):
    """A section that names an address to connect to."""

    _trusted: bool = PrivateAttr(default=True)
    _public_only: bool = PrivateAttr(default=False)

    @property
    def trusted(self) -> bool:
        return self._trusted

    @property
    def public_only(self) -> bool:
        return self._public_only

    def untrusted(self, *, public_only: bool) -> Self:
        """For one that the operator did not write."""
        server = self.model_copy()
        server._trusted, server._public_only = False, public_only
        return server


@cache
def _expands_by_key(section: type[Section]) -> dict[str, bool]:
    return {
        field.alias or name: not (
            name in section.kept_as_written or _holds_env_text(field.annotation)
        )
        for name, field in section.model_fields.items()
    }


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    return resolved(value) if isinstance(value, str) and "${" in value else value


def _holds_env_text(annotation: Any) -> bool:
    return annotation is EnvText or any(map(_holds_env_text, get_args(annotation)))


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list, where one value may stand for a list of one."""


def _split_at_commas(value: Any) -> Any:
    """`price, sale` is two words. Read as one phrase, it would silently match nothing."""
    if isinstance(value, str):
        value = re.split(r",\s", value)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        return value
    return [word for item in value for word in re.split("[，、]", item.strip("，、"))]


AT_COMMAS = BeforeValidator(_split_at_commas)
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Words = Annotated[Many[Word], AT_COMMAS]


def resolved(text: str) -> str:
    """`expand` for validators, which report through ValueError."""
    try:
        return expand(text)
    except ConfigError as error:
        raise ValueError(str(error)) from None


def checked_url(text: EnvText, schemes: tuple[str, ...] = ("http", "https")) -> EnvText:
    text = EnvText(text.strip())
    url = resolved(text)
    if not url.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ValueError(f"expected a URL that starts with {starts}")
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise ValueError("the URL's host or port is not valid") from None
    if not host or any(map(str.isspace, host)):
        raise ValueError("the URL has no valid host")
    if re.search(r"[\x00-\x1f\x7f]", url):
        raise ValueError("the URL holds a line break or another control character")
    if re.search(r"\shttps?://", url):
        raise ValueError("expected one URL, but found several")
    return text


def _http_url(text: EnvText) -> EnvText:
    return checked_url(text)


def _proxy_url(text: EnvText) -> EnvText:
    return checked_url(text, ("http", "https", "socks5", "socks5h"))


def _positive(duration: timedelta) -> timedelta:
    if duration < timedelta(milliseconds=1):
        raise ValueError("must be longer than 0s")
    return duration


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _parsed_by(parse: Callable[[Any], Any]) -> PlainValidator:
    return PlainValidator(parse, json_schema_input_type=str)


_AS_TEXT = PlainSerializer(lambda value: str(value), return_type=str, when_used="json")

Duration = Annotated[
    timedelta, _parsed_by(parse_duration), PlainSerializer(format_duration, when_used="json")
]
Zone = Annotated[ZoneInfo, _parsed_by(parse_zone), _AS_TEXT]
DigestTimes = Annotated[DigestSchedule, _parsed_by(parse_digest_times), _AS_TEXT]
QuietRange = Annotated[QuietHours, _parsed_by(parse_quiet_hours), _AS_TEXT]
Language = Annotated[str, BeforeValidator(parse_language)]
HttpUrlText = Annotated[EnvText, AfterValidator(_http_url)]
ProxyUrlText = Annotated[EnvText, AfterValidator(_proxy_url)]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
AnyCase = Annotated[T, BeforeValidator(_lower)]
"""A choice among lower-case words, which may be written in any case."""
