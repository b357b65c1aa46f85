"""WeCom's group robots. Messages are plain text, which members on WeChat can read too."""

from dataclasses import dataclass

from monitor.config.channels import WeComSettings
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.http import Call
from monitor.notify.payload import to_json

# A wrong message type, an invalid field, empty content, too long.
_REFUSED_CONTENT = frozenset({40008, 40058, 44004, 45002})
_WAITS = {45009: 60.0, 45033: 60.0}


@dataclass(frozen=True)
class WeCom(Chat):
    settings: WeComSettings
    spacing = 3.1  # 20 a minute
    limit = 2048

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        call = Call("WeCom", self.settings)
        message = {"msgtype": "text", "text": {"content": part.body}}
        reply = call.post(call.url(self.settings.url), to_json(message))
        call.check_code(reply, ("errcode", "errmsg"), permanent=_REFUSED_CONTENT, waits=_WAITS)
