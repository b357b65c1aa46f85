"""Every other service, through the Apprise library."""

import logging
import re
from contextlib import nullcontext
from functools import cached_property
from typing import Any
from urllib.parse import unquote, unquote_plus, urlsplit

from pydantic import TypeAdapter

from monitor.config.channels import AppriseSettings, ChannelSettings
from monitor.config.secrets import escape
from monitor.domain.errors import DeliveryError, needs_extra
from monitor.notify.apprise_guard import public_addresses_only
from monitor.notify.channel import Envelope, Part
from monitor.notify.chat import Chat
from monitor.notify.credentials import Credentials
from monitor.notify.http import TIMEOUT, Call

# Its warnings can quote the URL. They reach the operator through our errors, with secrets hidden.
_log = logging.getLogger("apprise")
_log.propagate = False
_log.setLevel(logging.WARNING)

_SMALLEST = 140
# changedetection.io adds these to Apprise's schemes: an HTTP method, with an s for HTTPS.
_PLAIN_HTTP = re.compile(r"(post|put|patch|get|head|delete)(s?)://(.*)", re.IGNORECASE)
_LONGEST_POST = 65_536
# These refuse a message under HTTP 200, which Apprise takes for success.
_ROBOT = re.compile(r"(?i)(dingtalk|wecombot|feishu|lark)://(?:([^@/]+)@)?([\w-]+)")
_ROBOT_URLS = {
    "dingtalk": "https://oapi.dingtalk.com/robot/send?access_token=",
    "wecombot": "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=",
    "feishu": "https://open.feishu.cn/open-apis/bot/v2/hook/",
    "lark": "https://open.larksuite.com/open-apis/bot/v2/hook/",
}


def as_own_channel(settings: AppriseSettings) -> ChannelSettings:
    """The same robot as a channel of ours, which notices a refusal. Other services stay."""
    url = settings.url.resolve().strip()
    for scheme, start in _ROBOT_URLS.items():
        url = url.replace(start, f"{scheme}://")
    if not (robot := _ROBOT.match(url)):
        return settings
    scheme, secret, token = robot[1].lower(), robot[2], robot[3]
    keys = {"type": scheme.removesuffix("bot"), "url": _ROBOT_URLS[scheme] + token}
    if secret and scheme == "dingtalk":
        keys["secret"] = escape(unquote(secret))
    own: ChannelSettings = TypeAdapter(ChannelSettings).validate_python(keys)
    return own if settings.trusted else own.untrusted(public_only=settings.public_only)


class Apprise(Chat):
    spacing = 1.0

    def __init__(self, settings: AppriseSettings) -> None:
        self._settings = settings

    @cached_property
    def limit(self) -> int:  # type: ignore[override]
        """Apprise states it in characters; counting bytes against it is on the safe side."""
        if self._plain_http():
            return _LONGEST_POST
        return max(int(self._open(Credentials())[0].body_maxlen), _SMALLEST)

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        if plain := self._plain_http():
            _post(Call("the receiver", self._settings), plain, part.body)
            return
        credentials = Credentials()
        services = self._open(credentials)
        title, _, body = part.body.partition("\n")
        guard = public_addresses_only(services[0]) if self._settings.public_only else nullcontext()
        with guard, services.notify(body, title, body_format="text", timeout=TIMEOUT) as result:
            if not result:
                said = " ".join(entry.message for entry in result.logs())
                cause = f"no answer within {TIMEOUT:g} s" if result.timeout_count else said
                raise credentials.error(f"Apprise could not send: {cause or 'no cause given'}")

    def _plain_http(self) -> re.Match[str] | None:
        return _PLAIN_HTTP.fullmatch(Credentials().value(self._settings.url))

    def _open(self, credentials: Credentials) -> Any:
        try:
            import apprise
        except ImportError:
            raise credentials.error(needs_extra("this channel", "apprise")) from None
        url = credentials.url(self._settings.url)
        # Many of its URLs hold the token where a host or a user would stand.
        credentials.hide(url, *urlsplit(url).netloc.split("@"))
        service = apprise.Apprise.instantiate(url)
        if service is None:
            raise credentials.error("Apprise does not understand the channel's url")
        # Should a service's other limits bind, nothing may be cut off.
        service.overflow_mode = apprise.OverflowMode.SPLIT
        return apprise.Apprise(service)


def _post(call: Call, plain: re.Match[str], text: str) -> None:
    """The text is the whole body. In the query, `+name=value` is a header."""
    method, secure, rest = plain.groups()
    address, _, query = call.url(escape(f"http{secure.lower()}://{rest}")).partition("?")
    headers, parameters = {"content-type": "text/plain; charset=utf-8"}, []
    for field in query.split("&"):
        if header := re.fullmatch(r"(?:\+|%2[Bb])([^=]+)=(.*)", field):
            headers[header[1].lower()] = call.secret(escape(unquote_plus(header[2])))
        else:
            parameters.append(field)
    if method.lower() != "post" or "{{" in rest or not headers["content-type"].startswith("text/"):
        raise DeliveryError(
            "of changedetection.io's own URLs, only post:// and posts:// work, with a text body and"
            " no {{tokens}}; use a channel of type webhook, with a template for the body"
        )
    url = f"{address}?{'&'.join(parameters)}".removesuffix("?")
    call.check_status(call.post(url, text, headers))
