"""Discord webhooks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.config.channels import DiscordSettings
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.http import Call, reply_fields, seconds, with_query
from monitor.notify.lines import Line, Span
from monitor.notify.payload import to_json

# Escaping "://" keeps a URL in page text from becoming a link with backslashes in it.
_MARKUP = re.compile(r"[\\*_~`|<>\[\]#]|:(?=//)")
_SUPPRESS_EMBEDS = 4


@dataclass(frozen=True)
class Discord(Chat):
    settings: DiscordSettings
    spacing = 0.5
    limit = 2000

    def cost(self, line: Line) -> int:
        return len(_markdown(line).encode("utf-16-le")) // 2 + 1

    def body(self, lines: Sequence[Line]) -> str:
        content = "\n".join(map(_markdown, lines))
        return to_json(
            {"content": content, "allowed_mentions": {"parse": []}, "flags": _SUPPRESS_EMBEDS}
        )

    def send(self, envelope: Envelope, part: Part, index: int) -> float | None:
        call = Call("Discord", self.settings)
        # Without `wait`, Discord reports success before it has looked at the message.
        reply = call.post(with_query(call.url(self.settings.url), wait="true"), part.body)
        call.check_status(reply, retry_after=seconds(reply_fields(reply).get("retry_after")))
        headers = {name.lower(): value for name, value in reply.headers.items()}
        if headers.get("x-ratelimit-remaining") == "0":
            return seconds(headers.get("x-ratelimit-reset-after"))
        return None


def _markdown(line: Line) -> str:
    # A dash at the start of a line would open a list.
    return re.sub(r"^(\s*)-", r"\1\\-", "".join(map(_span, line)))


def _span(span: Span) -> str:
    if span.url:
        # Escapes are shown as they are inside a label.
        url = span.url.replace("(", "%28").replace(")", "%29")
        return f"[{_MARKUP.sub(' ', span.text)}](<{url}>)"
    text = _MARKUP.sub(r"\\\g<0>", span.text)
    return f"**{text}**" if span.bold and text.strip() else text
