"""Reads a channel's secrets for one send, and keeps them out of what is said about it."""

import re
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from monitor.config.secrets import EnvText, redact
from monitor.domain.errors import ConfigError, DeliveryError
from monitor.notify.text import short

# Shorter pieces, such as "v2" or "send", are no secrets, and hiding them would garble the text.
_SHORTEST_PIECE = 8


class Credentials:
    def __init__(self) -> None:
        self._hidden: set[str] = set()

    def value(self, setting: str) -> str:
        """An unset variable is not permanent: the message waits until the operator sets it."""
        try:
            value = (
                (setting if isinstance(setting, EnvText) else EnvText(setting)).resolve().strip()
            )
        except ConfigError as error:
            raise DeliveryError(str(error)) from None
        if not value:
            raise DeliveryError(f"the setting {setting or 'of a secret'} is empty")
        return value

    def secret(self, setting: str) -> str:
        value = self.value(setting)
        self.hide(value, *(word for word in value.split() if len(word) >= _SHORTEST_PIECE))
        return value

    def url(self, setting: str) -> str:
        url = self.value(setting)
        try:
            parts = urlsplit(url)
        except ValueError:
            raise DeliveryError("the channel's url is not a valid address") from None
        pieces = [*parts.path.split("/"), *(value for _, value in parse_qsl(parts.query))]
        self.hide(parts.path, parts.query, parts.password or "")
        self.hide(*(piece for piece in pieces if len(piece) >= _SHORTEST_PIECE))
        return url

    def hide(self, *values: str) -> None:
        for value in values:
            if len(value) > 2:
                spellings = (unquote(value), quote(value, safe=""), quote_plus(value))
                self._hidden.update((value, value.replace("/", "\\/"), *spellings))

    def error(
        self, text: str, *, permanent: bool = False, retry_after: float | None = None
    ) -> DeliveryError:
        if self._hidden:
            longest_first = sorted(self._hidden, key=len, reverse=True)
            text = re.sub("|".join(map(re.escape, longest_first)), "***", text)
        return DeliveryError(short(redact(text), 300), permanent=permanent, retry_after=retry_after)
