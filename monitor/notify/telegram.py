"""Telegram bots."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.config.channels import TelegramSettings
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.http import PERMANENT, Call, reply_fields, seconds
from monitor.notify.lines import Line, Span
from monitor.notify.payload import to_json

# Telegram drops formatting, links too, after 100 entities. At this cost each, no more fit.
_ENTITY_COST = 41


@dataclass(frozen=True)
class Telegram(Chat):
    settings: TelegramSettings
    limit = 4096

    @property
    def spacing(self) -> float:
        """A person may get one message a second; a group or channel, 20 a minute."""
        return 1.0 if self.settings.chat_id.isdecimal() else 3.0

    def cost(self, line: Line) -> int:
        sizes = ((span, len(_html(span).encode("utf-16-le")) // 2) for span in line)
        return 1 + sum(max(n, _ENTITY_COST) if s.bold or s.url else n for s, n in sizes)

    def body(self, lines: Sequence[Line]) -> str:
        return "\n".join("".join(map(_html, line)) for line in lines)

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        call = Call("Telegram", self.settings)
        token = call.secret(self.settings.token).removeprefix("bot")
        call.hide(token, token.partition(":")[2])
        message = {
            "chat_id": call.value(self.settings.chat_id),
            "text": part.body,
            "parse_mode": "HTML",
            "link_preview_options": {"is_disabled": True},
        }
        url = f"{call.url(self.settings.url).rstrip('/')}/bot{token}/sendMessage"
        reply = call.post(url, to_json(message))
        fields = reply_fields(reply)
        parameters = fields.get("parameters")
        wait = seconds(parameters.get("retry_after")) if isinstance(parameters, dict) else None
        # A wrong chat_id or missing rights are a 400 too, and the operator can mend those.
        about_chat = any(word in str(fields.get("description")) for word in ("chat", "rights"))
        call.check_status(reply, frozenset() if about_chat else PERMANENT, wait)
        if fields.get("ok") is not True:
            raise call.unconfirmed()


def _html(span: Span) -> str:
    text = html.escape(span.text, quote=False)
    if span.url:
        return f'<a href="{html.escape(span.url, quote=False)}">{text}</a>'
    return f"<b>{text}</b>" if span.bold else text
