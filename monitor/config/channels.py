"""Where notifications go: the mail server, and one section for each kind of channel."""

import base64
import re
from contextlib import suppress
from email.utils import getaddresses
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from monitor.config.secrets import EnvText, references
from monitor.config.types import (
    AnyCase,
    DigestTimes,
    HttpUrlText,
    Language,
    Many,
    QuietRange,
    Server,
    Words,
    Zone,
)
from monitor.domain.summary import Importance

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*")
# One entry of a list of mailboxes; a quoted name may hold a separator.
_MAILBOX = re.compile(r'(?:"(?:\\.|[^"\\])*"|[^,;，；、\r\n])+')
# The parser calls itself for each comment within a comment.
_MOST_COMMENTS = 20
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_OWN_HEADERS = ("content-length", "webhook-id", "webhook-signature", "webhook-timestamp")


def split_mailbox(mailbox: str) -> tuple[str, str]:
    """`Ada <ada@example.com>` as its name and its address."""
    parsed = getaddresses([mailbox]) if mailbox.count("(") <= _MOST_COMMENTS else []
    name, address = parsed[0] if len(parsed) == 1 else ("", "")
    # The parser drops spaces, which would turn a typo into another person's address.
    if not _ADDRESS.fullmatch(address) or address not in mailbox or not mailbox.isprintable():
        raise ValueError(f"{mailbox!r} is not an email address, such as name@example.com")
    return name, address


def _mailbox(text: str) -> str:
    text = " ".join(text.split()).removeprefix("mailto:")
    split_mailbox(text)
    return text


Mailbox = Annotated[str, AfterValidator(_mailbox)]


def _mailboxes(value: Any) -> Any:
    entries = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(entry, str) for entry in entries):
        raise ValueError("give an email address, or a list of them")
    found = [box for entry in entries for box in _MAILBOX.findall(entry) if box.strip()]
    if not found:
        raise ValueError("give at least one email address")
    return found


def _security(value: Any) -> Any:
    if value is False:
        return "none"
    name = str(value).lower()
    return {"ssl": "tls", "off": "none"}.get(name, name)


class SmtpSettings(Server):
    host: str = Field(min_length=1)
    port: int = Field(default=587, ge=1, le=65535)
    security: Annotated[Literal["starttls", "tls", "none"], BeforeValidator(_security)] = "starttls"
    username: EnvText | None = None
    password: EnvText | None = None
    sender: Mailbox | None = Field(default=None, alias="from")

    @model_validator(mode="before")
    @classmethod
    def _port_and_security_imply_each_other(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if values.get("security") is None and str(values.get("port")) == "465":
            return {**values, "security": "tls"}
        if values.get("port") is None and values.get("security") is not None:
            port = {"tls": 465, "none": 25}.get(_security(values["security"]), 587)
            return {**values, "port": port}
        return values

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        if re.search(r"[/\s]", self.host) or self.host.count(":") == 1:
            raise ValueError(
                "host takes a bare name, such as mail.example.com; port has its own key"
            )
        return self


class BaseChannel(Server):
    digest: DigestTimes | None = None
    timezone: Zone | None = None
    quiet_hours: QuietRange | None = None
    language: Language | None = None
    tags: Many[str] = ()
    send_empty: bool = False
    min_importance: AnyCase[Importance] = "low"
    keywords: Words = ()
    exclude_keywords: Words = ()


def signing_key(secret: str) -> bytes:
    """Decoded as the Standard Webhooks library does, so that a receiver gets the same key."""
    with suppress(ValueError):
        if key := base64.b64decode(secret.removeprefix("whsec_") + "=="):
            return key
    raise ValueError(
        "the secret must be whsec_ followed by base64, such as `openssl rand -base64 32` gives"
    )


def _header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a header name")
    if name.lower() in _OWN_HEADERS:
        raise ValueError(f"the {name} header is set for each message, and cannot be replaced")
    return name


def _template(source: str) -> str:
    from jinja2 import Environment, TemplateSyntaxError

    try:
        Environment().compile(source)
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno} of the template: {error.message}") from None
    except (RecursionError, SyntaxError):
        raise ValueError("the template is nested too deeply") from None
    return source


def _signing_secret(secret: EnvText) -> EnvText:
    if not references(secret):
        signing_key(secret)
    return secret


class WebhookSettings(BaseChannel):
    type: AnyCase[Literal["webhook"]]
    url: HttpUrlText
    secret: Annotated[EnvText, AfterValidator(_signing_secret)] | None = None
    headers: dict[Annotated[str, AfterValidator(_header_name)], EnvText] = Field(
        default_factory=dict
    )
    template: Annotated[EnvText, AfterValidator(_template)] | None = None


class EmailSettings(BaseChannel):
    type: AnyCase[Literal["email"]]
    to: Annotated[tuple[Mailbox, ...], BeforeValidator(_mailboxes)]


class SlackSettings(BaseChannel):
    type: AnyCase[Literal["slack"]]
    url: HttpUrlText


class DiscordSettings(BaseChannel):
    type: AnyCase[Literal["discord"]]
    url: HttpUrlText


class TelegramSettings(BaseChannel):
    type: AnyCase[Literal["telegram"]]
    token: EnvText
    chat_id: EnvText
    url: HttpUrlText = EnvText("https://api.telegram.org")


class FeishuSettings(BaseChannel):
    type: AnyCase[Literal["feishu", "lark"]]
    url: HttpUrlText
    secret: EnvText | None = None


class DingTalkSettings(BaseChannel):
    type: AnyCase[Literal["dingtalk"]]
    url: HttpUrlText
    secret: EnvText | None = None


class WeComSettings(BaseChannel):
    type: AnyCase[Literal["wecom"]]
    url: HttpUrlText


class AppriseSettings(BaseChannel):
    type: AnyCase[Literal["apprise"]]
    url: EnvText


def _type_of(value: Any) -> str | None:
    name = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
    return None if name is None else str(name).lower()


ChannelSettings = Annotated[
    Annotated[WebhookSettings, Tag("webhook")]
    | Annotated[EmailSettings, Tag("email")]
    | Annotated[SlackSettings, Tag("slack")]
    | Annotated[DiscordSettings, Tag("discord")]
    | Annotated[TelegramSettings, Tag("telegram")]
    | Annotated[FeishuSettings, Tag("feishu")]
    | Annotated[FeishuSettings, Tag("lark")]
    | Annotated[DingTalkSettings, Tag("dingtalk")]
    | Annotated[WeComSettings, Tag("wecom")]
    | Annotated[AppriseSettings, Tag("apprise")],
    Discriminator(_type_of),
]
