"""Learns which places are rewritten on every check, and tells a page's clock from its news."""

import re

from monitor.content.diff.places import is_label
from monitor.content.memory import Memory, fingerprint
from monitor.content.noise.vocabulary import MOMENT
from monitor.content.page import Block, width
from monitor.text.facts import has_date, has_obligation, has_schedule, has_status, pattern, terms

_TO_THE_SECOND = r"\d:\d\d:(?!00)\d\d"
_ODD_MINUTE = r"(?<![\d:+-])\d\d?[:h時时](?!59)\d[^05\D]"
_LATEST_EVENT = r"\b(?:last|latest|recent|letzte|derni|[úu]ltim)|最[近新后]|上次|前回"
_RUN = 3
_TOKEN = re.compile(r"\b(?=[\w-]{0,64}\d[a-zA-Z]{1,64}\d)[a-zA-Z\d-]{8,128}\b")
_NAMES_A_RELEASE = re.compile(r"version|release|commit|build|sha|md5|sum|code|key|版本", re.I)


def may_be_clock(old: Block, new: Block) -> bool:
    """In unknown wording, only a time to the second differs. History must bear this out."""
    if max(len(old.text), len(new.text)) > 100 or new.kind != "text":
        return False
    rests = {pattern(MOMENT).sub("", block.text) for block in (old, new)}
    is_worded = len(rests) == 1 and any(map(str.isalpha, rests.pop()))
    is_exact = has_date(new.text) and pattern(_TO_THE_SECOND).search(f"{old.text} {new.text}")
    return bool(is_worded and is_exact) and not _names_an_event(f"{new.heading or ''} {new.text}")


def is_bare_clock(old: Block, new: Block, above: Block | None) -> bool:
    """A line with nothing but a time that nobody would schedule, and nothing to introduce it.

    `above` is the line before it.
    """
    if new.kind != "text" or new.anchors or max(len(old.text), len(new.text)) > 60:
        return False
    both = f"{old.text} | {new.text}"
    is_odd = pattern(_TO_THE_SECOND).search(both) or (
        pattern(_ODD_MINUTE).search(both) and has_date(new.text)
    )
    if not is_odd or not all(pattern(MOMENT).fullmatch(block.text) for block in (old, new)):
        return False
    if _names_an_event(new.heading or ""):
        return False
    if above is None or above.region != new.region:
        return True
    return new.region == "footer" and not is_label(above) and not _names_an_event(above.text)


def _names_an_event(text: str) -> bool:
    return has_schedule(text) or pattern(_LATEST_EVENT).search(text) is not None


class Churn:
    def __init__(self, memory: Memory) -> None:
        self._before = memory.locations
        self._now = memory.locations = {}

    def is_learned(self, old: Block, new: Block) -> bool:
        """Note this edit, and say whether its location has shown itself to be noise."""
        if len(self._now) > 200 or new.kind in ("item", "record") or new.identity:
            return False
        location = fingerprint(new.location, new.heading or "")
        values = self._before.get(location, [])
        if values[-1:] != [fingerprint(old.text)]:
            values = [fingerprint(old.text)]
        value = fingerprint(new.text)
        self._now[location] = [*values, value]
        if len(values) <= _RUN:
            return False
        if _TOKEN.sub("", old.text) == _TOKEN.sub("", new.text) and old.text != new.text:
            return not _NAMES_A_RELEASE.search(f"{new.heading} {new.text}")
        if may_be_clock(old, new):
            return True
        if _states_a_fact(old) or _states_a_fact(new):
            return False
        # The main content may well be news each time. Only its repeats are noise.
        return new.region != "main" or (value in values and len(set(values)) > _RUN)


def _states_a_fact(block: Block) -> bool:
    text = block.text
    if width(text) < 25 or any(map(str.isdigit, text)):
        return True
    return has_status(text) or has_obligation(text) or bool(terms(text))
