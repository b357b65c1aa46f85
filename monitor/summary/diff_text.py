"""Change units from a diff that is given as text."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from monitor.content.noise.small_print import only_time_differs
from monitor.domain.changes import ChangeKind, ChangeUnit
from monitor.summary.linked_titles import as_item
from monitor.summary.unified_diff import DIFF_START, read_files
from monitor.text.links import find_urls
from monitor.text.sentences import split_to_fit, storable, tidy, width

_KIND = "(?:Added|Deleted|Changed)"
_UNIT = re.compile(
    rf"\s*(?:[-*•] |\d{{1,4}}[.)] )?({_KIND}) ?[:：]\s*(.*)", re.DOTALL | re.IGNORECASE
)
_QUOTED_UNIT = re.compile(rf"^[\[\"]*{_KIND}: '", re.MULTILINE)
_CSV_CELL = re.compile(r'"(\[\s*""(?:[^"]++|"")*+)"')
_LIST_START = re.compile(rf'^"?\[\s*+("++)(?={_KIND}:)', re.MULTILINE)
# What Python's str() makes of a list: a text that holds both kinds of quote escapes one.
_PRINTED_LIST = re.compile(rf"\[(?=[\"']).*?(?<=[\[ ])'{_KIND}: \\'")
_FENCE = re.compile(r"^```\w*[ \r]*$", re.MULTILINE)
_COLOUR = re.compile(r"(?:\x1b|\\u001[bB])\[[\d;]*[mK]")
_LINE_BREAK = re.compile(rf"[\r\n]+|(?<=')[,;]?[^\S\r\n]++(?={_KIND}: ')")
_LIST_LINE = re.compile(rf'\s*("{_KIND}: .*"),?\s*')
_OPENING_QUOTE = re.compile(r"(?<!\S)'(?=\S)")
_CLOSING_QUOTE = re.compile(r"(?<=\S)'(?!\w)")
_MOST_ARROWS_WEIGHED = 20
_QUOTES = {"'": "'", '"': '"', "‘": "’", "“": "”"}
_QUOTED_ARROW = re.compile(r"(?<=['\"’”])\s*(?:->|→)\s*(?=['\"‘“])")
_ARROW = re.compile(r"\s*(?:->|→)\s*")
# Free text is cut into units that an extract can quote whole.
_FREE_TEXT_WIDTH = 400


def parse_units(text: str) -> list[ChangeUnit]:
    """The units of a unified diff, or of any of the three spellings. Other text is added."""
    text = _FENCE.sub("", _COLOUR.sub("", storable(text)).lstrip("\ufeff"))
    entries = [text] if _is_unified(text) else _entries(text.strip())
    # A diff may come as a JSON string too, or as a JSON list of its lines.
    whole = "\n".join(entry.removesuffix("\n") for entry in entries)
    if _is_unified(whole):
        from monitor.summary.hunks import units_of

        return list(units_of(read_files(whole)))
    units = (unit for entry in entries for line in _lines(entry) for unit in _units(line))
    return [as_item(unit) for unit in units if unit.old or unit.new]


def real_changes(text: str) -> list[ChangeUnit]:
    """The units of a diff text, less those in which only a relative time or a clock differs."""
    return [
        unit
        for unit in parse_units(text)
        if not (unit.old and unit.new)
        or not (unit.old == unit.new or only_time_differs(unit.old, unit.new))
    ]


def spell(unit: ChangeUnit) -> str:
    """The line that `parse_units` reads as this unit."""
    if unit.kind == "changed":
        return f"Changed: '{tidy(unit.old)}' -> '{tidy(unit.new)}'"
    return f"{unit.kind.capitalize()}: '{tidy(unit.new or unit.old)}'"


def _is_unified(text: str) -> bool:
    """A unit may quote a diff, and a diff may hold units. What comes first decides."""
    start = DIFF_START.search(text.replace("\r", "\n") if "\n" not in text else text)
    return start is not None and not _QUOTED_UNIT.search(text, 0, start.start())


def _entries(text: str) -> list[str]:
    if text.startswith(("[", '"')):
        try:
            value = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            pass
        else:
            if isinstance(value, str):
                return _entries(value.strip())
            return [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in value]
    if _PRINTED_LIST.match(text):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [str(entry) for entry in ast.literal_eval(text)]
    cells = list(_CSV_CELL.finditer(text))
    if cells and all(cell[1].rstrip().endswith("]") for cell in cells) and not _UNIT.match(text):
        return _csv_entries(text, cells)
    start = _LIST_START.search(text)
    if start and start.start():
        return [text[: start.start()], *_entries(text[start.start() :])]
    if start:
        # A list that was cut short, or whose writer escaped nothing.
        quote = start[1]
        body = re.sub(rf'{quote}\s*+,?\s*+(?:\]"?)?\Z', "", text[start.end() :])
        entries = re.split(rf'{quote}\s*(?:,|\]"?\s*"?\[)\s*{quote}(?={_KIND}:)', body)
        return [_unescaped(entry.replace(quote, '"')) for entry in entries]
    return [text]


def _unescaped(entry: str) -> str:
    try:
        return str(json.loads(f'"{entry}"', strict=False))
    except ValueError:
        return entry


def _csv_entries(text: str, cells: list[re.Match[str]]) -> list[str]:
    """The lists in an export. Its header and other columns are no changes; a unit line is."""
    entries = [entry for cell in cells for entry in _entries(cell[1].replace('""', '"'))]
    rest = _CSV_CELL.sub("", text).splitlines()
    if not cells[0].start() and rest and not rest[0].strip():
        # With neither a header nor a second column, it is a list that was pasted among text.
        return entries + [line for line in rest if line.strip('"[], ')]
    return entries + [line for line in rest if _UNIT.match(line)]


def _lines(text: str) -> Iterator[str]:
    """Lines, with a quoted text that runs over several of them kept together."""
    held: list[str] = []
    for line in _LINE_BREAK.split(text):
        if listed := _LIST_LINE.fullmatch(line):
            line = _unescaped(listed[1][1:-1])
        unit = _UNIT.match(line)
        is_quoted = bool(unit and unit[2].startswith(tuple(_QUOTES)))
        # Release notes have lines such as "Added: dark mode" of their own.
        if unit and (is_quoted or not held or _closes(held[-1])):
            yield from _joined(held)
            held = []
        if held or (unit and unit[2].startswith("'")):
            held.append(line)
        else:
            yield line
    yield from _joined(held)


def _joined(lines: list[str]) -> list[str]:
    """A unit's lines as one, then the lines that follow its closing quote."""
    ends = [at for at, line in enumerate(lines, 1) if _closes(line)]
    if not ends:
        return lines
    end = ends[0]
    for later in ends[1:]:
        # The quote that seemed to close the unit was an apostrophe, or closed a quotation in it.
        more = " ".join(lines[end:later])
        if _OPENING_QUOTE.search(_QUOTED_ARROW.sub("", more)):
            break
        end = later
    return [" ".join(lines[:end]), *lines[end:]]


def _closes(line: str) -> bool:
    return line.rstrip().removesuffix(",").endswith("'")


def _units(line: str) -> Iterator[ChangeUnit]:
    match = _UNIT.match(line)
    if match is None:
        for part in split_to_fit(tidy(line), _FREE_TEXT_WIDTH, width):
            yield _unit("added", None, part)
        return
    kind, body = match[1].lower(), tidy(match[2])
    arrows = list(_QUOTED_ARROW.finditer(body)) or list(_ARROW.finditer(body))
    if kind == "deleted":
        yield _unit("deleted", _unquoted(body), None)
    elif kind == "added" or not arrows:
        yield _unit("added", None, _unquoted(body))
    else:
        arrow = _real_arrow(body, arrows)
        old, new = _unquoted(body[: arrow.start()]), _unquoted(body[arrow.end() :])
        yield _unit("changed" if old and new else "added" if new else "deleted", old, new)


def _real_arrow(body: str, arrows: list[re.Match[str]]) -> re.Match[str]:
    """It stands outside the quotes. Failing that, other arrows are likely to be on both sides."""
    if 1 < len(arrows) <= _MOST_ARROWS_WEIGHED:
        arrows = [arrow for arrow in arrows if _is_balanced(body[: arrow.start()])] or arrows
    return arrows[len(arrows) // 2]


def _is_balanced(text: str) -> bool:
    return len(_OPENING_QUOTE.findall(text)) <= len(_CLOSING_QUOTE.findall(text))


def _unquoted(text: str) -> str:
    closing = _QUOTES.get(text[:1])
    if closing and len(text) > 1 and text.removesuffix(",").endswith(closing):
        return text.removesuffix(",")[1:-1].strip()
    return text


def _unit(kind: ChangeKind, old: str | None, new: str | None) -> ChangeUnit:
    urls = find_urls(f"{new or ''} {old or ''}")
    links = tuple(url for url in urls if url.lower().startswith(("http://", "https://")))
    return ChangeUnit(kind, old or None, new or None, links)
