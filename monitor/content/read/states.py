"""States that only the markup shows: a booked slot, a disabled button, a part still loading."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from monitor.content.page import Block, plain
from monitor.text.facts import has_status, has_word
from monitor.text.vocabulary import name_words, words

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

Attributes = Mapping[str, str | None]

LOADING = "loading"
DISABLED = "unavailable"
PAST = "past"
_FLAGS = ("data-available", "data-in-stock", "data-sold-out", "data-booked")
_VALUES = ("data-status", "data-availability", "data-stock", "data-stock-status", "data-state")
_DATA = frozenset(_FLAGS + _VALUES)
SIGNS = _DATA | {"disabled", "aria-disabled", "aria-busy", "role"}
"""Besides `class`, the attributes that may hold a state."""

_BUILD_HASH = re.compile(r"__+(?=[a-z]*[A-Z\d])[\w-]{5}$")
_GROUPS = frozenset(("html", "body", "main", "header", "nav", "form", "ul", "ol", "table", "tbody"))
_CODE = ("script", "style", "iframe")
_SLOT, _BRIEF, _LONGEST = 20, 60, 400


def text_of(node: "LexborNode") -> str:
    """Its words, without those of any script in it."""
    if not node.css_first(",".join(_CODE)):
        return plain(node.text(separator=" "))
    parts = node.traverse(include_text=True)
    shown = (part for part in parts if part.parent and part.parent.tag not in _CODE)
    return plain(" ".join(part.text_content or "" for part in shown))


@lru_cache(maxsize=8192)
def may_name_state(classes: str | None) -> bool:
    """The quick test, which nearly every element fails."""
    text = (classes or "")[:1000]
    is_possible = not _last_words().isdisjoint(name_words(text))
    return is_possible and (_names_past(text) or any(_named(name, True) for name in text.split()))


@lru_cache(maxsize=1024)
def _names_past(classes: str) -> bool:
    names = (name_words(_BUILD_HASH.sub("", name)) for name in classes[:1000].split())
    return any(
        parts and parts[-1] in words("past") and {"not", *words("conditions")}.isdisjoint(parts)
        for parts in names
    )


@cache
def _last_words() -> frozenset[str]:
    phrases = words("marked_states", "slot_states", "spinners", "disabled", "past")
    return frozenset(phrase.rpartition(" ")[2] for phrase in phrases)


@lru_cache(maxsize=1024)
def _named(name: str, is_slot: bool) -> str:
    """The state that ends a name such as `size--sold-out`. `is_slot`: "free" is one too."""
    if ":" in name:  # A style for when it is in that state.
        return ""
    parts = name_words(_BUILD_HASH.sub("", name))
    for at in range(max(0, len(parts) - 3), len(parts)):
        phrase, before = " ".join(parts[at:]), parts[:at]
        if phrase in words("slot_states"):
            is_own = is_slot and before in ([], ["is"])
            if not is_own and words("slots").isdisjoint(before):
                continue
        elif phrase not in words("marked_states", "spinners", "disabled"):
            continue
        if not words("conditions").isdisjoint(before):
            return ""
        return f"not {phrase}" if before and before[-1] in ("not", "no", "non") else phrase
    return LOADING if parts and parts[0] in words("spinners") else ""


def state_of(node: "LexborNode", tag: str, attributes: Attributes) -> str:
    """What its markup says and its text does not. LOADING if it only stands in for content."""
    if _names_past(attributes.get("class") or "") and _is_slot(node, tag):
        return PAST
    state = _marked(tag, attributes) or ("disabled" if _labels_disabled(node, tag) else "")
    is_live = attributes.get("role") in ("status", "progressbar") or "aria-busy" in attributes
    if not (state or is_live) or tag in _GROUPS:
        return ""
    text = text_of(node)
    is_spinner = state in words("spinners")
    if (is_live or is_spinner) and _is_placeholder(text, attributes):
        return LOADING
    if is_spinner or not state:
        return ""
    if state in words("disabled"):
        state = DISABLED if tag == "td" or _is_offer(text) else ""
    is_said = len(text) <= _BRIEF and has_word(text, "marked_states", "shown_states")
    return "" if is_said or len(text) > _LONGEST or state in text.lower() else state


def _is_slot(node: "LexborNode", tag: str) -> bool:
    """A day, a time, or an empty cell of a grid."""
    text = text_of(node)
    return text[0].isdigit() and len(text) <= _SLOT if text else tag == "td"


def _is_offer(text: str) -> bool:
    """What else gets disabled is the arrow of a pager, or an option of the site's theme."""
    named = re.findall(r"\w+", text.lower())
    return bool(named) and len(text) <= 2 * _BRIEF and not words("page_turners").issuperset(named)


def _marked(tag: str, attributes: Attributes) -> str:
    if may_name_state(classes := attributes.get("class")):
        names = (classes or "")[:1000].split()
        is_slot = tag == "td" or any(
            word in words("slots") for name in names for word in name_words(name)[-1:]
        )
        if found := [state for name in names if (state := _named(name, is_slot))]:
            return min(found, key=lambda state: (state in words("disabled", "spinners"), state))
    if "disabled" in attributes or attributes.get("aria-disabled") == "true":
        return "disabled"
    if _DATA.isdisjoint(attributes):
        return ""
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
    """A size or a time is often the label of a radio button or a checkbox that is disabled."""
    if tag != "label":
        return False
    before = node.prev
    if before is not None and before.is_empty_text_node:
        before = before.prev
    field = node.css_first("input") or before
    found = field.attributes if field is not None and field.tag == "input" else {}
    is_choice = found.get("type") == "radio" or (
        found.get("type") == "checkbox" and not _is_task(node, found)
    )
    return is_choice and "disabled" in found


def _is_task(label: "LexborNode", box: Attributes) -> bool:
    """A to-do list draws its ticks with disabled checkboxes, which belong to no form."""
    return "name" not in box and label.parent is not None and label.parent.tag == "li"


def disabled_box(box: "LexborNode") -> str:
    """What a disabled checkbox reads as. The label of a choice says that it is unavailable."""
    found, after = box.attributes, box.next
    if after is not None and after.is_empty_text_node:
        after = after.next
    label = next((one for one in (box.parent, after) if one and one.tag == "label"), None)
    tick = "☑ " if "checked" in found else ""
    if label is not None and not _is_task(label, found):
        return tick
    return f" {tick}({DISABLED}) " if "name" in found else tick or "☐ "


def _is_placeholder(text: str, attributes: Attributes) -> bool:
    """A live region or a progress bar may also hold the very thing that is watched."""
    if not 0 < len(text) <= _BRIEF or any(map(str.isdigit, text)):
        return False
    trails_off = text.endswith(("...", "…"))
    if text.lower().rstrip(".… ") in words("waits") or (trails_off and has_word(text, "waits")):
        return True
    names = (attributes.get("class") or "").split()
    is_named = not words("spinners").isdisjoint(name.partition("-")[0] for name in names)
    is_busy = is_named or attributes.get("aria-busy") == "true"
    return is_busy and trails_off and not has_status(text)


def add_state(lines: list[Block], state: str) -> bool:
    """To the last of an element's lines, which leaves its name as it is. False if it has none."""
    for line in reversed(lines):
        if line.text and line.region != "hidden":
            line.text, line.marked = f"{line.text} ({state})", f"{line.marked} ({state})"
            return True
    return False
