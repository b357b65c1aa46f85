"""What markup says within a line: icons that stand for words, and words that only tags part."""

import re
from collections.abc import Mapping
from functools import lru_cache

from monitor.content.page import AGE, CLOCK, CLOSE, COUNTER, OPEN
from monitor.text.vocabulary import words

_SIGNS = {"check": "✓", "tick": "✓", "times": "✗", "xmark": "✗", "cross": "✗", "x": "✗"}
_SCRIPTS = {
    "sup": str.maketrans("0123456789-−,", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻˒"),
    "sub": str.maketrans("0123456789-−", "₀₁₂₃₄₅₆₇₈₉₋₋"),
}
_SCRIPT = re.compile(r"[-−]?[0-9]{1,3}(?:,[0-9]{1,3})*")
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
