"""Turns nested data, from JSON or XML, into blocks: one per record, one per loose value."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from monitor.content.links import untracked
from monitor.content.page import CLOCK, CLOSE, COUNTER, SEPARATOR, TOKEN, Block, plain
from monitor.content.read.html import fragment_blocks
from monitor.text.counters import is_counter_key
from monitor.text.vocabulary import name_words

_IDS = ("id", "_id", "uuid", "guid", "key", "sku", "slug", "code", "loc")
_TITLES = ("title", "name", "headline", "subject", "label")
_LINKS = ("html_url", "url", "link", "permalink", "href", "loc", "web_url", "weburl")
_WRAPPING = re.compile(r"^(?:attributes|properties|fields|data|node|_source)\.|\.rendered$")
"""How APIs wrap a record's own fields."""
_STAMPS = ("timestamp", "timeStamp", "time_stamp", "ts")
_CLOCK_KEY = re.compile(
    r"\b(?:generat|updat|modifi|fetch|retriev|render|cach|refresh|touch|check|sync|(?:ob)?serv)ed"
    r"(?: (?:at|on|time|ts|date|utc))?$|^last (?:update|seen|activ|reply|build)"
    r"|^(?:(?:server|current|response|request|generation|update) ?)?(?:time ?stamp|ts|now)$"
    r"|^(?:server|current|generation|update) ?time|^as of$"
)
_TIMING_KEY = re.compile(
    r"^(?:took|elapsed|(?:query|response|generation|execution) ?time)(?: ms)?$"
)
_TOKEN_KEY = re.compile(
    r"^(?:x )?(?:request|req|trace|correlation|session|span) ?id$|\bnonce|csrf|^etag$"
    r"|^last (?:reply|post|comment)(?:er| by| user)|(?:^|next )cursor$|page token$"
)
_MOMENT = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?$|.*\d:\d\d")
_HTML = re.compile(
    r"</(?:p|a|b|i|em|strong|span|div|li|td|h\d)>|<(?:br ?/?>|(?:img|iframe) [^<>]*src=)",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:#\d+|#x[\da-fA-F]+|[a-zA-Z]{2,8});")
_URL_QUERY = re.compile(r"^(https?://\S+\.(?:png|jpe?g|gif|webp|svg))\?\S*$")


def data_blocks(value: Any, base: str, path: str = "", heading: str | None = None) -> list[Block]:
    return list(_blocks(value, base, path, heading))


def _blocks(value: Any, base: str, path: str, heading: str | None) -> Iterator[Block]:
    if isinstance(value, dict) and (value or not path):
        heading = _first(value, _TITLES) or heading
        for key in sorted(value):
            yield from _blocks(value[key], base, f"{path}.{key}" if path else key, heading)
    elif isinstance(value, list) and not (_are_numbers(value) and (value or path)):
        stamped = _is_stamped(value)
        for member in value:
            if isinstance(member, dict):
                yield from _record(member, base, path, heading, stamped=stamped)
            elif _is_html(member):
                yield from _html_blocks(member, base, path, heading)
            elif text := plain(_spelled(member)):
                text = f"{path}: {text}" if path else text
                yield Block(text, text, _anchors([member]), base, "entry", path, heading=heading)
    elif _is_html(value):
        yield from _html_blocks(value, base, path, heading)
    else:
        text, marked = _field(path, "[]" if value in ([], {}) else value, in_record=False)
        yield Block(text, marked, _anchors([value]), base, "row", path, "main", heading, None, path)


def _is_html(value: Any) -> bool:
    return isinstance(value, str) and "<" in value and _HTML.search(value) is not None


def _html_blocks(markup: str, base: str, path: str, heading: str | None) -> list[Block]:
    blocks = fragment_blocks(_spelled(markup), base)
    for block in blocks:
        block.location, block.heading = path + block.location, block.heading or heading
    if len(blocks) == 1 and blocks[0].kind == "text" and path:  # A value like any other.
        (line,) = blocks
        line.text, line.marked = f"{path}: {line.text}", f"{path}: {line.marked}"
        line.kind, line.location, line.identity = "row", path, path
    return blocks


def _is_stamped(members: list[Any]) -> bool:
    """Whether every record has the same `timestamp`, which then dates the reply, not an event."""
    if len(members) < 2 or not all(isinstance(member, dict) for member in members):
        return False
    return any(
        key in members[0] and all(member.get(key) == members[0][key] for member in members)
        for key in _STAMPS
    )


def _record(
    record: dict[str, Any], base: str, path: str, heading: str | None, *, stamped: bool
) -> Iterator[Block]:
    members = list(_flat(record, ""))
    flat = dict(members)
    rich = {name: _shown(value, base) for name, value in members if _is_html(value)}
    flat |= {name: " ".join(line.text for line in lines) for name, lines in rich.items()}
    ids, titles, links = _roles(tuple(flat))
    title, link = _first(flat, titles), _first(flat, links)
    identity = _first(flat, ids) or link or title or _named_id(record)
    fields, nested = [], []
    for name, value in members:
        if isinstance(value, list) and any(isinstance(member, dict) for member in value):
            nested.append((name, value))
        elif name in rich:
            marked = " ".join(line.marked or line.text for line in rich[name])
            fields.append(
                (name not in titles, "." in name, f"{name}: {flat[name]}", f"{name}: {marked}")
            )
        elif value != "" and value != []:
            text, marked = _field(name, value, in_record=True)
            is_event_time = name in _STAMPS and not stamped
            fields.append(
                (name not in titles, "." in name, text, text if is_event_time else marked)
            )
    fields.sort()
    anchors = [anchor for name in sorted(rich) for line in rich[name] for anchor in line.anchors]
    if fields:
        yield Block(
            SEPARATOR.join(text for *_, text, _ in fields),
            SEPARATOR.join(marked for *_, marked in fields),
            [(link, ""), *anchors] if link else anchors,
            base,
            "record",
            path,
            heading=heading or path or None,
            title=title,
            identity=identity and f"{path}={identity}",
        )
    for name, value in nested:
        # Without an id, its first word, else its first date, says whose members these are.
        words = sorted(v for v in record.values() if isinstance(v, str) and not _MOMENT.match(v))
        owner = identity or plain(min(words, key=lambda word: word[:1].isdigit(), default=""))
        yield from _blocks(value, base, f"{path}[{owner}].{name}", title or owner or None)


def _shown(markup: str, base: str) -> list[Block]:
    return [line for line in fragment_blocks(_spelled(markup), base) if line.region == "main"]


@lru_cache(maxsize=256)
def _roles(names: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Which of these fields may be the id, the title and the link, the likeliest first."""
    plainest = sorted(names, key=lambda name: (len(name), not name.islower(), name))
    keys = [(_WRAPPING.sub("", name).lower(), name) for name in plainest]
    if any(key in _TITLES + _LINKS and "." not in name for key, name in keys):
        keys = [(key, name) for key, name in keys if not _WRAPPING.match(name)]
    return [
        tuple(name for wanted in role for key, name in keys if key == wanted)
        for role in (_IDS, _TITLES, _LINKS)
    ]


def _named_id(record: dict[str, Any]) -> str | None:
    """Its "product_id" or "orderId", if it has only one such key."""
    keys = tuple(key for key in record if key.endswith(("_id", "Id", "ID")))
    return _first(record, keys) if len(keys) == 1 and not _mark_for(keys[0], True) else None


def _flat(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _field(name: str, value: Any, *, in_record: bool) -> tuple[str, str]:
    spelled = _unescaped(plain(_spelled(value)))
    text = f"{name}: {spelled}" if name else spelled
    mark = _mark_for(name, in_record)
    if mark == CLOCK and not _MOMENT.match(spelled) and not _TIMING_KEY.match(_words(name)):
        mark = ""
    if name in ("time", "datetime") and re.search(r"\d:\d\d:(?!00)\d\d", spelled) and not in_record:
        mark = CLOCK  # Nothing is scheduled to the second.
    if mark == COUNTER and not spelled.isdigit():
        mark = ""
    if mark:
        return text, f"{mark}{text}{CLOSE}"
    if spelled.startswith("http") and " " not in spelled:
        return text, f"{name}: " + untracked(_URL_QUERY.sub(r"\1", spelled))
    if isinstance(value, list) and all(isinstance(member, str) for member in value):
        return text, f"{name}: {_spelled(sorted(value))}"
    return text, text


def _words(name: str) -> str:
    return " ".join(name_words(name.rpartition(".")[2]))


@lru_cache(maxsize=2048)
def _mark_for(name: str, in_record: bool) -> str:
    words = _words(name)
    if _TOKEN_KEY.search(words):
        return TOKEN
    if _CLOCK_KEY.search(words) or _TIMING_KEY.match(words):
        return CLOCK
    return COUNTER if is_counter_key(words, embedded=in_record and "." in name) else ""


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spelled, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_spelled(value[key])}" for key in sorted(value))
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).encode(errors="replace").decode()


def _first(record: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        value = record.get(key)
        if isinstance(value, str | int) and value != "":
            return _unescaped(plain(_spelled(value)))
    return None


def _unescaped(text: str) -> str:
    """Only whole entities: the `&copy=1` of a URL is none."""
    return plain(_ENTITY.sub(lambda found: html.unescape(found[0]), text)) if "&" in text else text


def _are_numbers(values: list[Any]) -> bool:
    return all(isinstance(value, int | float) for value in values)


def _anchors(values: list[Any]) -> list[tuple[str, str]]:
    urls = [v for v in values if isinstance(v, str) and re.fullmatch(r"https?://[!-~]+", v)]
    return [(url, "") for url in urls]
