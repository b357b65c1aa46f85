"""The form of every reply: our own words, then a block of data, then how to get the next page."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from monitor.domain.errors import InvalidEntryError
from monitor.text.sentences import width

T = TypeVar("T")

LONGEST_REPLY = 8000
ROOM = LONGEST_REPLY - 1000
"""For the data, in letters. The rest is for our own words."""

# Controls, and characters that a person who reads along would not see.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e01ef]"
)
_LIKE_A_TAG = re.compile(r"<(?=\s*/?\s*data-)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reply:
    says: str
    """Never text from a page or a server, nor a name, which may have been a page's title."""
    data: str = ""
    then: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.says, self.data and _as_data(self.data), self.then]))


def _as_data(text: str) -> str:
    """The tag is made after the page was written, so the page cannot hold its end."""
    tag = f"data-{secrets.token_hex(4)}"
    text = _LIKE_A_TAG.sub("‹", _UNSEEN.sub("\ufffd", text[:ROOM]))
    return f"<{tag}>\n{text}\n</{tag}>"


def more(cursor: object, **pinned: str) -> str:
    if cursor is None:
        return ""
    changed = " and ".join(f'{k}="{v}"' for k, v in {"cursor": cursor, **pinned}.items())
    return f"There is more: repeat this call with {changed}."


def position(cursor: str | None) -> tuple[int, int]:
    """An entry's number, and how many of its characters have been shown."""
    found = re.fullmatch(r"([0-9]{1,18})(?::([0-9]{1,12}))?", (cursor or "0").strip())
    if not found:
        raise bad_cursor()
    return int(found[1]), int(found[2] or 0)


def bad_cursor() -> InvalidEntryError:
    return InvalidEntryError([("cursor", "give the one from the last reply, or none to start")])


def one_page(
    entries: Sequence[T],
    worded: Callable[[T], str],
    cursor: str | None,
    *,
    above: Iterable[str] = (),
) -> tuple[str, str | None]:
    """As many entries as fit, and the next cursor. One that is too long goes on over pages."""
    first, shown = position(cursor)
    if first and first >= len(entries):
        raise bad_cursor()
    lines = list(above)
    room = ROOM - sum(width(line) + 1 for line in lines)
    for number in range(first, len(entries)):
        text = worded(entries[number])[shown:]
        if (needed := width(text[: ROOM + 1]) + 1) > room:
            if number > first and (needed <= ROOM or room < ROOM // 4):
                return "\n".join(lines), str(number)
            start = _start_of(text, max(room - 1, 2))
            return "\n".join([*lines, start]), f"{number}:{shown + len(start)}"
        lines.append(text)
        room, shown = room - needed, 0
    return "\n".join(lines), None


def _start_of(text: str, room: int) -> str:
    start = text[:room]
    if width(start) > room:
        start = start[: room // 2]
    space = start.rfind(" ", len(start) // 2)
    return start[: space + 1] or start
