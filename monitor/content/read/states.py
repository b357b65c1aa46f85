"""States that only the markup shows: a booked slot, a disabled button, a part still loading."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from monitor.content.page import Block, plain
from monitor.text.vocabulary import any_word, words

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

Attributes = Mapping[str, str | None]

LOADING = "loading"
DISABLED = "unavailable"
_FLAGS = ("data-available", "data-in-stock", "data-sold-out", "data-booked")
_VALUES = ("data-status", "data-availability", "data-stock", "data-stock-status", "data-state")
SIGNS = frozenset(("disabled", "aria-disabled", "aria-busy", "role", *_FLAGS, *_VALUES))
"""Besides `class`, the attributes that may hold a state."""

_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BUILD_HASH = re.compile(r"__+(?=[a-z]*[A-Z\d])[\w-]{5}$")
_GROUPS = frozenset(("html", "body", "main", "header", "nav", "form", "ul", "ol", "table", "tbody"))
_BRIEF, _LONGEST = 60, 400


def name_words(name: str) -> list[str]:
    """The words of a class or a file's name, however they are joined."""
    return " ".join(_NAME_WORDS.findall(name)).lower().split()


@cache
def _listed(*keys: str) -> frozenset[str]:
    return words(*keys)


@lru_cache(maxsize=64)
def _finder(*keys: str) -> re.Pattern[str]:
    return re.compile(any_word(*keys), re.IGNORECASE)


def says(text: str, *keys: str) -> bool:
    """Whether it holds a phrase of these lists."""
    return _finder(*keys).search(text) is not None


@lru_cache(maxsize=8192)
def may_name_state(classes: str | None) -> bool:
    """The quick test, which nearly every element fails."""
    return bool(classes) and any(map(_may_be_state, (classes or "")[:1000].split()))


@lru_cache(maxsize=8192)
def _may_be_state(name: str) -> bool:
    return bool(_named(name, True))


def _named(name: str, is_slot: bool) -> str:
    """The state that ends a name such as `size--sold-out`. `is_slot`: "free" is one too."""
    if ":" in name:  # A style for when it is in that state.
        return ""
    parts = name_words(_BUILD_HASH.sub("", name))
    for at in range(max(0, len(parts) - 3), len(parts)):
        phrase, before = " ".join(parts[at:]), parts[:at]
        if phrase in _listed("slot_states"):
            is_own = is_slot and before in ([], ["is"])
            if not is_own and _listed("slots").isdisjoint(before):
                continue
        elif phrase not in _listed("marked_states", "spinners", "disabled"):
            continue
        if not _listed("conditions").isdisjoint(before):
            return ""
        return f"not {phrase}" if before and before[-1] in ("not", "no", "non") else phrase
    return ""


def state_of(node: "LexborNode", tag: str, attributes: Attributes) -> str:
    """What its markup says and its text does not. LOADING if it only stands in for content."""
    state = _marked(tag, attributes) or ("disabled" if _labels_disabled(node, tag) else "")
    role = attributes.get("role")
    is_busy = attributes.get("aria-busy") == "true" or role == "progressbar"
    if not (state or is_busy or role == "status") or tag in _GROUPS:
        return ""
    text = plain(node.text(separator=" "))
    is_spinner = state in _listed("spinners")
    if is_busy or is_spinner or not state:
        if _is_placeholder(text, is_sure=is_busy or (is_spinner and state != LOADING)):
            return LOADING
        state = "" if is_spinner else state
    if state in _listed("disabled"):
        state = DISABLED if tag == "td" or _is_offer(text) else ""
    is_said = len(text) <= _BRIEF and says(text, "marked_states", "shown_states")
    return "" if is_said or len(text) > _LONGEST or state in text.lower() else state


def _is_offer(text: str) -> bool:
    """What else gets disabled is the arrow of a pager, or an option of the site's theme."""
    named = re.findall(r"\w+", text.lower())
    return bool(named) and len(text) <= 2 * _BRIEF and not _listed("page_turners").issuperset(named)


def _marked(tag: str, attributes: Attributes) -> str:
    names = (attributes.get("class") or "")[:1000].split()
    if any(map(_may_be_state, names)):
        is_slot = tag == "td" or any(
            word in _listed("slots") for name in names for word in name_words(name)[-1:]
        )
        if found := [state for name in names if (state := _named(name, is_slot))]:
            return min(found, key=lambda state: (state in _listed("disabled"), state))
    if "disabled" in attributes or attributes.get("aria-disabled") == "true":
        return "disabled"
    for key in _VALUES:
        # Menus and accordions keep "open" and "closed" in data-state.
        if (value := attributes.get(key)) and (state := _named(value, key != "data-state")):
            return state
    for key in _FLAGS:
        if (value := attributes.get(key)) in ("true", "false", "1", "0"):
            state = " ".join(name_words(key)[1:])
            return state if value in ("true", "1") else f"not {state}"
    return ""


def _labels_disabled(node: "LexborNode", tag: str) -> bool:
    """A size or a time is often the label of a radio button, which is what gets disabled."""
    if tag != "label":
        return False
    before = node.prev
    if before is not None and before.is_empty_text_node:
        before = before.prev
    field = node.css_first("input") or before
    found = field.attributes if field is not None and field.tag == "input" else {}
    return found.get("type") == "radio" and "disabled" in found


def _is_placeholder(text: str, *, is_sure: bool) -> bool:
    """A live region or a progress bar may also hold the very thing that is watched."""
    if len(text) > _BRIEF or any(map(str.isdigit, text)) or says(text, "states", "troubles"):
        return False
    return is_sure or text.endswith(("...", "…")) or says(text, "waits")


def add_state(line: Block, state: str) -> None:
    line.text, line.marked = f"{line.text} ({state})".lstrip(), f"{line.marked} ({state})"
