"""Custom bots of Feishu and Lark."""

import base64
import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.config.channels import FeishuSettings
from monitor.domain.clock import Clock
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.http import Call
from monitor.notify.lines import Line, Span
from monitor.notify.payload import Json, to_json

_TOO_FREQUENT = 11232


@dataclass(frozen=True)
class Feishu(Chat):
    settings: FeishuSettings
    clock: Clock
    spacing = 0.65  # 100 a minute
    limit = 19_000  # of a 20 KB request

    def cost(self, line: Line) -> int:
        return len(to_json(_nodes(line)).encode()) + 1

    def body(self, lines: Sequence[Line]) -> str:
        post = {"title": lines[0][0].text, "content": [_nodes(line) for line in lines[1:]]}
        # A post with one language is shown to every reader, whichever key it is under.
        return to_json({"msg_type": "post", "content": {"post": {"zh_cn": post}}})

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        call, message = Call("Feishu", self.settings), json.loads(part.body)
        if self.settings.secret is not None:
            timestamp = str(int(self.clock.now().timestamp()))
            key = f"{timestamp}\n{call.secret(self.settings.secret)}".encode()
            sign = base64.b64encode(hmac.digest(key, b"", "sha256")).decode()
            call.hide(sign)
            message |= {"timestamp": timestamp, "sign": sign}
        reply = call.post(call.url(self.settings.url), to_json(message))
        # No code is taken as permanent: 9499, "bad request", is also given for too many requests.
        call.check_code(reply, ("code", "msg"), permanent=frozenset(), waits={_TOO_FREQUENT: 60})


def _nodes(line: Line) -> list[Json]:
    return [
        {"tag": "a", "text": span.text, "href": span.url}
        if span.url
        else {"tag": "text", "text": span.text}
        for span in line or (Span(" "),)
    ]
