"""`${NAME}` references: kept as written, resolved when used, and hidden again in output."""

import html
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, AnyStr
from urllib.parse import quote, quote_plus, urlsplit

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from monitor.config.tokens import looks_like_a_token, masked
from monitor.domain.errors import ConfigError

_REFERENCE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
# Hiding a value such as "1" or "en" would garble ordinary text.
_SHORTEST_HIDDEN = 4
_URL_PIECE = re.compile(r"[^/?&=#;]{12,}")

_resolved_names: set[str] = set()
_from_file: dict[str, str] = {}


def define(values: Mapping[str, str]) -> None:
    """Give values to names, for where the environment has none."""
    _from_file.update(values)


def variable(name: str) -> str | None:
    return os.environ.get(name, _from_file.get(name))


def references(text: str) -> list[str]:
    return [name for name in _REFERENCE.findall(text) if name]


def escape(text: str) -> str:
    """Write `text` so that `expand` gives it back as it is."""
    return text.replace("${", "$${")


def unescape(text: str) -> str:
    return text.replace("$${", "${")


def expand(text: str, spell: Callable[[str], str] = str) -> str:
    """Replace each `${NAME}` by its value, as `spell` writes it."""

    def value_of(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return "${"
        if (value := variable(name)) is None:
            raise ConfigError(f"the environment variable {name} is not set")
        _resolved_names.add(name)
        return spell(value)

    return _REFERENCE.sub(value_of, text)


class EnvText(str):
    """A setting that may hold `${NAME}`. It prints unexpanded; `resolve` gives its value."""

    __slots__ = ()

    def resolve(self) -> str:
        return expand(self)

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        text = core_schema.str_schema(coerce_numbers_to_str=True)
        return core_schema.no_info_after_validator_function(cls, text)


class Redactor:
    """Puts `${NAME}` back wherever one of the named variables' values appears."""

    def __init__(
        self,
        names: Iterable[str],
        *,
        shortest: int = _SHORTEST_HIDDEN,
        literals: dict[str, str] | None = None,
    ) -> None:
        """`literals` are further values, each by the text that is to stand in for it."""
        self._values = {
            reference: value
            for secrets in (*map(_secrets_of, names), literals or {})
            for reference, value in secrets.items()
            if len(value) >= shortest
        }

        def rank(pair: tuple[str, str]) -> tuple[bool, str]:
            """Of two that stand for one value, a variable's own name is preferred."""
            return pair[0] in (literals or {}), pair[0]

        self._references = {
            spelling: reference
            for reference, value in sorted(self._values.items(), key=rank, reverse=True)
            # A reference stands for itself, so that hiding twice is the same as hiding once.
            for spelling in (*_spellings(value), reference)
        }

    def hide(self, text: str) -> str:
        return _replace_all(text, self._references)

    def hide_bytes(self, body: bytes) -> bytes:
        pairs = self._references.items()
        return _replace_all(body, {_bytes(old): _bytes(new) for old, new in pairs})

    def restore(self, text: str) -> str:
        return _replace_all(text, self._values)


def _secrets_of(name: str) -> dict[str, str]:
    """A URL's password and tokens also turn up by themselves, as in the page's relative links."""
    value = (variable(name) or "").strip()
    found = {f"${{{name}}}": value}
    if url := re.fullmatch(r"[\w+]+://(?:[^/:]*:([^/]*)@)?[^/?#]*(.*)", value):
        tokens = filter(looks_like_a_token, _URL_PIECE.findall(url[2]))
        pieces = filter(None, [url[1], *tokens])
        found |= {f"${{{name}:{place}}}": piece for place, piece in enumerate(pieces, 1)}
    return found


def _replace_all(text: AnyStr, replacements: dict[AnyStr, AnyStr]) -> AnyStr:
    """In one pass, longest first, so that no replacement is itself replaced."""
    present = sorted((old for old in replacements if old in text), key=len, reverse=True)
    if not present:
        return text
    either = "|" if isinstance(text, str) else b"|"
    return re.sub(either.join(map(re.escape, present)), lambda old: replacements[old[0]], text)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _spellings(value: str) -> set[str]:
    raw = _bytes(value)
    in_urls = {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    return {value, *in_urls, html.escape(value), repr(value)[1:-1], json.dumps(value)[1:-1]}


def redact(text: str) -> str:
    """Make error or log text safe to show: hides every value that this process has resolved."""
    return masked(Redactor(tuple(_resolved_names)).hide(text))


def names_a_site(name: str, url: str) -> bool:
    """Whether the variable is only the host or origin of `url`, which links cannot do without."""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    value = (variable(name) or "").rstrip("/")
    return "@" not in value and value in (origin, parts.netloc, parts.hostname)
