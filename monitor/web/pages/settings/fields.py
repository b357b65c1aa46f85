"""The fields of each settings form, and the way between a form's text and a section's keys."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from monitor.config.llm import PRESETS
from monitor.domain.errors import InvalidEntryError
from monitor.manage.settings import Shown
from monitor.runtime.untrusted import Keys, as_list
from monitor.text.translation import LANGUAGES, N_
from monitor.web.pages.draft import BETWEEN_KEYWORDS


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    label: str
    kind: Literal["text", "password", "words", "lines", "headers", "tick"] = "text"
    example: str = ""
    hint: str = ""
    choices: tuple[tuple[str, str], ...] = ()
    """Each value with its label. The first is the default."""
    is_required: bool = False
    is_folded: bool = False


def _languages(default: str) -> tuple[tuple[str, str], ...]:
    return ("", default), *((code, one.own_name) for code, one in LANGUAGES.items())


def _address(hint: str, example: str = "https://") -> Field:
    return Field("url", N_("Webhook address"), example=example, hint=hint, is_required=True)


_ROBOT = _address(N_("Add a custom robot to the group, and copy its webhook address."))
_SIGNING = Field("secret", N_("Signing secret"), "password", hint=N_("If the robot has one."))

CHANNEL_NAMES = {
    "email": N_("Email"),
    "webhook": N_("Webhook"),
    "slack": "Slack",
    "discord": "Discord",
    "telegram": "Telegram",
    "feishu": N_("Feishu"),
    "lark": "Lark",
    "dingtalk": N_("DingTalk"),
    "wecom": N_("WeCom"),
    "apprise": "Apprise",
}
_OWN_FIELDS = {
    "email": (
        Field(
            "to",
            N_("Send to"),
            example="name@example.com",
            hint=N_("Put commas between addresses."),
            is_required=True,
        ),
    ),
    "webhook": (
        _address(N_("Each message is a POST with JSON.")),
        Field(
            "secret",
            N_("Signing secret"),
            "password",
            "whsec_…",
            N_("Messages are then signed by the rules of Standard Webhooks."),
            is_folded=True,
        ),
        Field("headers", N_("Headers"), "headers", "Authorization: Bearer …", is_folded=True),
        Field(
            "template", N_("A body of your own"), "lines", '{"text": "{{ text }}"}', is_folded=True
        ),
    ),
    "slack": (_address(N_("Turn on Incoming Webhooks for a Slack app, and copy the address.")),),
    "discord": (_address(N_("In the channel's settings, see Integrations, then Webhooks.")),),
    "telegram": (
        Field("token", N_("Bot token"), "password", hint=N_("From @BotFather."), is_required=True),
        Field(
            "chat_id",
            N_("Chat ID"),
            hint=N_("A number, or the @name of a channel. The bot must be in the chat."),
            is_required=True,
        ),
        Field("url", N_("Address of your own Bot API server"), is_folded=True),
    ),
    "feishu": (_ROBOT, _SIGNING),
    "lark": (_ROBOT, _SIGNING),
    "dingtalk": (_ROBOT, _SIGNING),
    "wecom": (_ROBOT,),
    "apprise": (
        replace(
            _address(N_("For the many other services that Apprise knows."), "ntfy://…"),
            label=N_("Apprise URL"),
        ),
    ),
}
_ZONE = Field("timezone", N_("Time zone"))
_ANY_CHANNEL = (
    Field("name", N_("Name"), is_required=True),
    Field(
        "min_importance",
        N_("Which changes"),
        choices=(
            ("low", N_("All changes")),
            ("medium", N_("Medium and high importance")),
            ("high", N_("Only high importance")),
        ),
    ),
    Field(
        "digest",
        N_("Gather them into a digest at"),
        hint=N_("Such as 08:00, weekdays 8:00 or Mon 9:00. Leave it empty to be told at once."),
    ),
    *(
        replace(field, is_folded=True)
        for field in (
            Field("send_empty", N_("Send the digest even if nothing changed"), "tick"),
            Field("quiet_hours", N_("Quiet hours"), example="22:00-07:00"),
            _ZONE,
            Field("language", N_("Language"), choices=_languages(N_("As set under General"))),
            Field("tags", N_("Only subscriptions with these tags"), "words"),
            Field("keywords", N_("Only with these keywords"), "words"),
            Field("exclude_keywords", N_("Not with these keywords"), "words"),
        )
    ),
)
CHANNELS = {kind: (*own, *_ANY_CHANNEL) for kind, own in _OWN_FIELDS.items()}

MAIL = (
    Field("host", N_("Server"), example="smtp.example.com", is_required=True),
    Field(
        "security",
        N_("Encryption"),
        choices=(
            ("", N_("Automatic")),
            ("starttls", "STARTTLS"),
            ("tls", "SSL/TLS"),
            ("none", N_("No encryption")),
        ),
    ),
    Field("port", N_("Port"), hint=N_("Usually 587, or 465 for SSL/TLS. It may be left empty.")),
    Field("username", N_("User name")),
    Field(
        "password",
        N_("Password"),
        "password",
        hint=N_("Gmail, QQ Mail and 163 want an app password, not the one you log in with."),
    ),
    Field("from", N_("Sender"), hint=N_("By default, the user name.")),
)
TEST_RECIPIENT = Field("to", N_("Send the test to"), example="name@example.com")

_PROVIDERS = {
    "dashscope": N_("Alibaba Cloud (Qwen)"),
    "openai": "OpenAI",
    "deepseek": "DeepSeek",
    "ollama": "Ollama",
    "llama.cpp": "llama.cpp",
}
MODEL = (
    Field(
        "preset",
        N_("Provider"),
        choices=(
            ("", N_("Any server with OpenAI's API")),
            *((name, _PROVIDERS[name]) for name in PRESETS),
        ),
    ),
    Field("base_url", N_("Address"), example="https://…/v1"),
    Field("model", N_("Model")),
    Field("api_key", N_("API key"), "password"),
    Field(
        "daily_token_budget",
        N_("Most tokens a day"),
        hint=N_("Past this, changes are quoted until the next day."),
    ),
    Field("max_token_limit", N_("Most tokens in one request"), is_folded=True),
    Field("timeout", N_("Longest wait for a reply"), example="2m", is_folded=True),
)

GENERAL = (
    Field(
        "language",
        N_("Language of summaries and messages"),
        choices=_languages(N_("That of each watched page")),
    ),
    replace(_ZONE, hint=N_("For schedules, digests and the times that are shown.")),
    Field(
        "public_url",
        N_("Address of this service"),
        example="https://monitor.example.com",
        hint=N_("With it, each message links to the whole change, and mail can be unsubscribed."),
    ),
)


def texts_of(fields: Iterable[Field], shown: Shown | None) -> dict[str, str]:
    """What the form starts with. The field of a secret is empty."""
    keys = {"name": shown.name, **shown.keys} if shown else {}
    withheld = shown.withheld if shown else ()
    return {
        one.key: _text(one, None if one.key in withheld else keys.get(one.key)) for one in fields
    }


def _text(field: Field, value: Any) -> str:
    if field.kind == "tick":
        return "true" if str(value).lower() in ("true", "yes", "on", "1") else ""
    default = field.choices[0][0] if field.choices else ""
    return default if value in (None, {}) else ", ".join(as_list(value))


def edits_in(fields: tuple[Field, ...], shown: Shown | None, typed: Mapping[str, str]) -> Keys:
    """Only what was changed, so that what a form cannot spell stays as it is."""
    before, given = texts_of(fields, shown), {}
    # A box without a tick is not sent. Nor is any other field, by a button that stands alone.
    has_fields = bool(before.keys() & typed.keys())
    for field in fields:
        is_unticked = field.kind == "tick" and has_fields
        text = typed.get(field.key, "" if is_unticked else before[field.key])
        if (text := text.replace("\r\n", "\n").strip()) != before[field.key].strip():
            given[field.key] = _value(field, text) or None
        elif typed.get(f"remove_{field.key}"):
            given[field.key] = None
    return given


def _value(field: Field, text: str) -> Any:
    if field.kind == "tick":
        return bool(text)
    if field.kind == "words":
        return [word.strip() for word in re.split(BETWEEN_KEYWORDS, text) if word.strip()]
    if field.kind != "headers":
        return text
    lines = [re.split("[:：]", line, maxsplit=1) for line in text.splitlines() if line.strip()]
    if any(len(line) < 2 for line in lines):
        raise InvalidEntryError([(field.key, "write each header on a line, as Name: value")])
    return {name.strip(): value.strip() for name, value in lines}
