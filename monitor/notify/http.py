"""One POST to a service, and what its answer means for the delivery."""

import json
from collections.abc import Mapping
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from monitor.config.types import Server
from monitor.domain.errors import DeliveryError, FetchError
from monitor.fetch.post import PostReply, post
from monitor.notify.credentials import Credentials

TIMEOUT = 30.0
# The message itself was refused, or the address is gone for good. Any other refusal, 401, 403
# and 404 too, ends when someone mends a setting or a deployment, and so is worth retrying.
PERMANENT = frozenset({400, 410, 413, 422})


def with_query(url: str, **values: str) -> str:
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query, keep_blank_values=True)) | values
    return parts._replace(query=urlencode(query)).geturl()


def reply_fields(reply: PostReply) -> dict[str, Any]:
    try:
        fields = json.loads(reply.body)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def seconds(value: object) -> float | None:
    """A wait that a service asked for, if it is a believable one."""
    try:
        wait = float(str(value))
    except ValueError:
        return None
    return min(wait, 86_400) if wait >= 0 else None


class Call(Credentials):
    def __init__(self, service: str, settings: Server) -> None:
        super().__init__()
        self._service = service
        self._public_only = settings.public_only

    def post(self, url: str, body: str, headers: Mapping[str, str] | None = None) -> PostReply:
        headers = {"content-type": "application/json; charset=utf-8", **(headers or {})}
        try:
            return post(
                url,
                content=body.encode(),
                headers=headers,
                timeout=TIMEOUT,
                public_only=self._public_only,
            )
        except FetchError as error:
            raise self.error(str(error), retry_after=error.retry_after) from None

    def check_status(
        self,
        reply: PostReply,
        permanent: frozenset[int] = PERMANENT,
        retry_after: float | None = None,
    ) -> None:
        if 200 <= reply.status < 300:
            return
        text = f"{self._service} answered HTTP {reply.status} {responses.get(reply.status, '')}"
        body = reply.body.decode(errors="replace").strip()
        if 300 <= reply.status < 400:
            text += ": redirects are not followed, so give the final address"
        elif body and not body.startswith("<"):
            text += f": {body}"
        raise self.error(
            text, permanent=reply.status in permanent, retry_after=retry_after or reply.retry_after
        )

    def check_code(
        self,
        reply: PostReply,
        names: tuple[str, str],
        *,
        permanent: frozenset[int],
        waits: Mapping[int, float],
    ) -> None:
        """For services that answer with a code and a message, under any status. 0 is success."""
        fields = reply_fields(reply)
        code = fields.get(names[0])
        if isinstance(code, int) and code:
            raise self.error(
                f"{self._service} answered with error {code}: {fields.get(names[1], '')}",
                permanent=code in permanent,
                retry_after=reply.retry_after or waits.get(code),
            )
        self.check_status(reply)
        if code != 0:
            raise self.unconfirmed()

    def unconfirmed(self) -> DeliveryError:
        return self.error(f"the answer is not one that {self._service} gives; check the url")
