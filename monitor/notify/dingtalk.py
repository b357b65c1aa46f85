"""DingTalk's custom robots. Messages are plain text, since its Markdown has no reliable escape."""

import base64
import hmac
from dataclasses import dataclass

from monitor.config.channels import DingTalkSettings
from monitor.domain.clock import Clock
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.http import Call, with_query
from monitor.notify.lines import Line, plain_line
from monitor.notify.payload import to_json

# An unsafe link, unsuitable text, unsuitable content, too long.
_REFUSED_CONTENT = frozenset({430101, 430102, 430104, 460101})
# Sending too fast blocks the robot for ten minutes.
_WAITS = {130101: 600.0, 410100: 600.0}


@dataclass(frozen=True)
class DingTalk(Chat):
    settings: DingTalkSettings
    clock: Clock
    spacing = 3.1  # 20 a minute
    limit = 19_000  # of a 20,000-byte request

    def cost(self, line: Line) -> int:
        # The two quotes stand in for the escaped line break.
        return len(to_json(plain_line(line)).encode())

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        call = Call("DingTalk", self.settings)
        url = call.url(self.settings.url)
        if self.settings.secret is not None:
            secret = call.secret(self.settings.secret)
            timestamp = str(int(self.clock.now().timestamp() * 1000))
            digest = hmac.digest(secret.encode(), f"{timestamp}\n{secret}".encode(), "sha256")
            sign = base64.b64encode(digest).decode()
            call.hide(sign)
            url = with_query(url, timestamp=timestamp, sign=sign)
        message = {
            "msgtype": "text",
            "text": {"content": part.body},
            "at": {"isAtAll": False},
            "msgUuid": f"{envelope.id}-{index + 1}",
        }
        reply = call.post(url, to_json(message))
        call.check_code(reply, ("errcode", "errmsg"), permanent=_REFUSED_CONTENT, waits=_WAITS)
