"""A POST by the Standard Webhooks rules, with our JSON or the user's own body."""

import html
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote_plus

from markupsafe import Markup

from monitor.config.channels import WebhookSettings, signing_key
from monitor.domain.clock import Clock
from monitor.notify.channel import Envelope, Part
from monitor.notify.http import PERMANENT, Call
from monitor.notify.payload import BODY_LIMIT, Json, payloads, to_json
from monitor.notify.text import clip


@dataclass(frozen=True)
class Webhook:
    settings: WebhookSettings
    clock: Clock
    spacing = 0.0

    def recipients(self) -> tuple[None]:
        return (None,)

    def parts(self, envelope: Envelope) -> list[Part]:
        shares = payloads(envelope.event, envelope.public_url)
        if template := self.settings.template:
            return [
                self._shaped(template, replace(envelope, event=share), payload)
                for share, payload in shares
            ]
        return [Part(to_json(payload)) for _, payload in shares]

    def _shaped(self, template: str, envelope: Envelope, payload: Json) -> Part:
        from monitor.notify.compose import compose
        from monitor.notify.lines import plain_text

        call, report = Call("the receiver", self.settings), compose(envelope)
        source = call.value(template)
        content_type = self._headers(call).get("content-type", "application/json")
        text = clip(plain_text(report), BODY_LIMIT // 4)
        values = {**payload, "title": report.subject, "text": text}
        try:
            return Part(render_body(source, values, content_type))
        except Exception as error:  # A template is a program, and can raise anything.
            raise call.error(f"the template failed on {envelope.event.type}: {error}") from None

    def send(self, envelope: Envelope, part: Part, index: int) -> None:
        call, now = Call("the receiver", self.settings), self.clock.now()
        url = call.url(self.settings.url)
        # Receivers drop repeats by id, so each part needs its own.
        message_id = f"{envelope.id}-{index + 1}" if index else envelope.id
        headers = self._headers(call)
        headers |= {"webhook-id": message_id, "webhook-timestamp": str(int(now.timestamp()))}
        permanent = PERMANENT
        if self.settings.secret is not None:
            from standardwebhooks.webhooks import Webhook as Signer

            try:
                signer = Signer(signing_key(call.secret(self.settings.secret)))
            except ValueError as error:
                raise call.error(str(error)) from None
            headers["webhook-signature"] = signer.sign(message_id, now, part.body)
            # Many receivers answer a wrong signature with 400, and a secret can be mended.
            permanent -= {400}
        call.check_status(call.post(url, part.body, headers), permanent)

    def _headers(self, call: Call) -> dict[str, str]:
        headers = {name.lower(): call.secret(v) for name, v in self.settings.headers.items()}
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()):
                raise call.error(f"the {name} header may hold only one line of ASCII")
        return headers


def render_body(template: str, values: Mapping[str, Any], content_type: str) -> str:
    """Each value is escaped for `content_type`, so that page text cannot alter the body's shape."""
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    content_type = content_type.lower()
    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, finalize=_escaper(content_type)
    )
    body = environment.from_string(template).render(values)
    if "json" in content_type:
        try:
            json.loads(body)
        except ValueError as error:
            raise ValueError(
                f"it does not give JSON ({error}); for another format, set a Content-Type header"
            ) from None
    return body


def _escaper(content_type: str) -> Callable[[Any], str]:
    if "json" in content_type:
        return _in_json
    if "x-www-form-urlencoded" in content_type:
        return lambda value: quote_plus(str(value))
    if "xml" in content_type or "html" in content_type:
        return lambda value: value if isinstance(value, Markup) else html.escape(str(value))
    return str


def _in_json(value: Any) -> str:
    from jinja2 import StrictUndefined

    # `tojson` gives Markup, and an undefined name raises its error when made text.
    if isinstance(value, Markup | StrictUndefined):
        return str(value)
    return to_json(value)[1:-1] if isinstance(value, str) else to_json(value)
