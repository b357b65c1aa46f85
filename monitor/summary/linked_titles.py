"""Tells a listing's item in a diff text: a line that is a title with its link."""

import re
from dataclasses import replace

from monitor.domain.changes import ChangeUnit
from monitor.text.sentences import sentences, width

_LINK = "\0"
_SPELLINGS = (
    rf"\[(.+)\]\({_LINK}\)[^.。]{{0,30}}",
    rf"<a [^<>]*{_LINK}[^<>]*>([^<>]+)</a>[^.。]{{0,30}}",
    rf"(.+?)[ (<（\[]*(?:(?i:url|link|链接)[:：] ?)?{_LINK}[)>）\]]?",
    rf"{_LINK} (.+)",
)
# A sentence that leads up to its link is no title.
_LEADS_ON = r"(?:\b(?:at|to|on|in|from|via|see|visit|here|is|are|under|and|or)|见|访问|至|[.。=])$"
_LONGEST = 200


def as_item(unit: ChangeUnit) -> ChangeUnit:
    """Any other unit stays as it is."""
    if unit.old or not unit.new or len(unit.urls) != 1 or unit.form != "text":
        return unit
    line = unit.new.replace(unit.urls[0], _LINK)
    if width(line) > 2 * _LONGEST:
        return unit
    found = next(filter(None, (re.fullmatch(one, line) for one in _SPELLINGS)), None)
    cells = found[1].split(" | ") if found else [""]
    title = max(cells, key=width).strip(" -–—|,:，：*•")
    is_title = _LINK not in title and any(map(str.isalpha, title)) and width(title) <= _LONGEST
    if not is_title or re.search(_LEADS_ON, title, re.IGNORECASE) or len(sentences(title)) > 1:
        return unit
    return replace(unit, form="item", title=title)
