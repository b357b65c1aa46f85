"""What markup says within a line: icons for words, numbers that tick, and words that tags part."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from monitor.content.page import AGE, CLOCK, CLOSE, COUNTER, OPEN
from monitor.text.counters import is_counter_class, is_counter_label
from monitor.text.vocabulary import words

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_SIGNS = {"check": "✓", "tick": "✓", "times": "✗", "xmark": "✗", "cross": "✗", "x": "✗"}
_SCRIPTS = {
    "sup": str.maketrans("0123456789-−,", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻˒"),
    "sub": str.maketrans("0123456789-−", "₀₁₂₃₄₅₆₇₈₉₋₋"),
}
_SCRIPT = re.compile(r"[-−]?[0-9]{1,3}(?:,[0-9]{1,3})*")
_CLOCK_NAME = re.compile(r"(?<![a-z])clock(?!-)|(?:current|server|local)[-_]?time", re.IGNORECASE)
_HEAVY = re.compile(r"font-weight: ?(?:bold|[6-9]00)")
_SEAM = rf"{CLOSE}*{OPEN}+[{COUNTER}{CLOCK}{AGE}]?"
# An odometer has an element for each digit, and is one number.
_NUMBERS = rf"(?<=\d{CLOSE})(?={_SEAM}\d\d)|(?<=\d\d{CLOSE})(?={_SEAM}\d)"
_WORDS = (
    rf"(?:(?<=[a-z]{{3}}{CLOSE})|(?<=[\d.:!?)]{CLOSE}))(?={_SEAM}[A-Z][a-z])"
    rf"|(?<=[a-z]{{3}}{CLOSE})(?={_SEAM}(?:\d|\([a-z]{{3}}))"
)
_TOUCHING = re.compile(rf"{CLOSE}(?:{_NUMBERS}|{_WORDS})")


def stated(attributes: Mapping[str, str | None], title: str = "", *, in_cell: bool = False) -> str:
    """The state that an element without text stands for, if any. Most are decoration."""
    get = attributes.get
    name = get("alt") or get("aria-label") or get("title") or title
    if name and len(name) <= 24 and (name.lower() == "no" or _is_state(name)):
        return f" {name} "
    return _sign(get("class") or "") if in_cell else ""


@lru_cache(maxsize=1024)
def _is_state(name: str) -> bool:
    return not words("shown_states").isdisjoint(name.lower().removeprefix("stock ").split())


@lru_cache(maxsize=256)
def _sign(classes: str) -> str:
    names = classes[:200].replace("-", " ").split()
    return next((_SIGNS[word] for word in names[1:] if word in _SIGNS), "")


def marked_number(number: "LexborNode", text: str, href: str | None, *, in_block: bool) -> str:
    """A bare number, with a mark if the element around it names a clock or a counter."""
    if ":" in text:
        found = number.parent.attributes if number.parent else {}
        names = f"{found.get('id')} {found.get('class')}"
        ticks = _CLOCK_NAME.search(names) and ("id" in found or text.count(":") > 1)
        return f"{OPEN}{CLOCK}{text}{CLOSE}" if ticks else text
    return f"{OPEN}{COUNTER}{text}{CLOSE}" if _is_counter(number, href, in_block=in_block) else text


def _is_counter(number: "LexborNode", href: str | None, *, in_block: bool) -> bool:
    """Whether the element around a bare number, or the icon before it, names a counter."""
    parent = number.parent
    if parent is None:
        return False
    icon = number.prev or parent.prev
    if icon is not None and icon.is_empty_text_node:
        icon = icon.prev
    holders = [parent]
    if icon is not None and icon.tag in ("i", "svg", "span", "img") and not icon.text():
        holders.append(icon)
    if not in_block and (outer := parent.parent) and outer.tag in ("a", "span"):
        holders.append(outer)
    for holder in holders:
        found = holder.attributes
        label = found.get("title") or found.get("aria-label")
        if is_counter_class(found.get("class") or "") or (label and is_counter_label(label)):
            return True
    return href is not None and is_counter_class(href.partition("#")[2])


def is_age_class(names: str | None) -> bool:
    return bool(names and re.search(r"(?<![a-z])(?:age|timestamp|posted|date)\b|ago\b", names))


def is_bold(tag: str, attributes: Mapping[str, str | None]) -> bool:
    """Underlining counts too, as it sets off a clause's name just as well."""
    if tag in ("b", "strong", "u"):
        return True
    style, classes = attributes.get("style"), attributes.get("class")
    return bool((style and _HEAVY.search(style)) or (classes and "bold" in classes))


def in_script(tag: str, text: str, before: str) -> str | None:
    """The raised or lowered form of a number that follows another: $10¹ is not $101."""
    if before.rstrip(OPEN + CLOSE)[-1:].isdecimal() and _SCRIPT.fullmatch(text):
        return text.translate(_SCRIPTS[tag])
    return None


def spaced(marked: str) -> str:
    """Adds the space that a style sheet puts between two elements that hold words or numbers."""
    return _TOUCHING.sub(f" {CLOSE}", marked) if CLOSE + OPEN in marked else marked
