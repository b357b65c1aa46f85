"""Slack incoming webhooks. Rich text blocks are used since Slack reads no markup inside them."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.config.channels import SlackSettings
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.http import Call
from monitor.notify.lines import Line, Span
from monitor.notify.payload import Json, to_json
from monitor.notify.text import short


@dataclass(frozen=True)
class Slack(Chat):
    settings: SlackSettings
    spacing = 1.0
    limit = 3000

    def cost(self, line: Line) -> int:
        return sum(len(span.text) + len(span.url or "") for span in line) + 1

    def body(self, lines: Sequence[Line]) -> str:
        spans = [span for line in lines for span in (*line, Span("\n"))][:-1]
        section = {"type": "rich_text_section", "elements": [_element(span) for span in spans]}
        preview = short("".join(span.text for span in spans), 300)
        return to_json(
            {
                # Shown in notifications, in place of the blocks.
                "text": html.escape(preview, quote=False),
                "mrkdwn": False,
                "unfurl_links": False,
                "unfurl_media": False,
                "blocks": [{"type": "rich_text", "elements": [section]}],
            }
        )

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        call = Call("Slack", self.settings)
        call.check_status(call.post(call.url(self.settings.url), part.body))


def _element(span: Span) -> Json:
    if span.url:
        return {"type": "link", "url": span.url, "text": span.text}
    return {"type": "text", "text": span.text, **({"style": {"bold": True}} if span.bold else {})}
