"""Picks out the credentials among the values that a subscription spells out and sends."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from monitor.config.browser import actions_of
from monitor.config.subscription import Subscription
from monitor.config.tokens import MASK, Found, in_body, in_urls, looks_like_a_token

# A shorter value is as likely to be a word of the page as an echo of the secret.
SHORTEST_ECHO = 6
HARMLESS_HEADERS = ("accept", "accept-language", "content-type", "user-agent")
_SECRET_NAME = re.compile(r"auth|token|key|secret|pass|pwd|session|密码", re.IGNORECASE)


def has_secret_name(name: str) -> bool:
    """Of a header, a cookie or a form field."""
    return _SECRET_NAME.search(name) is not None


def literal_credentials(own: Subscription) -> dict[str, str]:
    """Each by the text that stands in for it. That is stored in snapshots, so keep its form.

    Other values, such as a language, are left: they may well be words of the page.
    """
    actions = list(actions_of(own.steps))
    headers = {name: value.resolve() for name, value in own.headers.items()}
    cookies = dict(_cookies_in(headers)) | {k: v.resolve() for k, v in own.cookies.items()}
    typed = {step.fill: step.value.resolve() for step in actions if step.fill and step.value}
    found = {
        _stand_in(name): re.sub(r"(?i)^(?:bearer|basic|token) +", "", value)
        for name, value in (headers | cookies | typed).items()
        if has_secret_name(name) or (name in cookies and looks_like_a_token(value))
    }
    if own.auth:
        found[_stand_in("auth")] = own.auth.password.resolve()
    urls = [url.resolve() for url in (own.site or own.url, *(step.goto for step in actions)) if url]
    written = [one for text in (*urls, *headers.values()) for one in in_urls(text)]
    return _with_stand_ins([*written, *in_body(own.body.resolve() if own.body else "")], found)


def url_credentials(url: str) -> dict[str, str]:
    """As `literal_credentials`, for a URL by itself."""
    return _with_stand_ins(in_urls(url), {})


def _with_stand_ins(written: Iterable[Found], found: dict[str, str]) -> dict[str, str]:
    for one in written:
        if one.value == MASK:
            continue
        name, plain = one.name, unquote(one.value)
        # The usual escapes are looked for anyway.
        is_usual = one.value in (plain, quote(plain), quote(plain, safe=""))
        for value in (plain,) if is_usual else (plain, one.value):
            # A short one is known only by the name before it.
            before = f"{one.name}=" if len(value) < SHORTEST_ECHO else ""
            while found.setdefault(before + _stand_in(name), before + value) != before + value:
                name += "_"
    return found


def _cookies_in(headers: dict[str, str]) -> Iterator[tuple[str, str]]:
    for header, text in headers.items():
        if header.lower() == "cookie":
            yield from re.findall(r"([^\s=;]+)=([^;]*)", text)


def _stand_in(name: str) -> str:
    return f"${{hidden:{re.sub(r'[^A-Za-z0-9_-]', '', name)}}}"
