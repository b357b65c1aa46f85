"""An investigation's calls in words for a person, who is shown none of the model's own protocol."""

import json
from contextlib import suppress
from typing import Any

from monitor.config.tokens import masked
from monitor.text.sentences import clip, tidy

# For each tool: the parameter that tells its calls apart, and what is said with and without it.
_DOING = {
    "search_history": ("query", "Searching the history for “{}”", "Looking at the latest changes"),
    "show_change": ("change_id", "Reading change {}", "Reading a change"),
    "search_web": ("query", "Searching the web for “{}”", "Searching the web"),
    "read_page": ("url", "Reading {}", "Reading a page"),
    "extract_facts": ("query", "Looking for facts on “{}”", "Extracting facts"),
    "generate_image": ("", "", "Drawing a picture"),
}


def parameters_of(call: dict[str, Any]) -> Any:
    """Some models give them as JSON within the JSON."""
    parameters = call.get("parameters") or {}
    if isinstance(parameters, str):
        with suppress(ValueError, RecursionError):
            return json.loads(parameters)
    return parameters


def subject_of(call: dict[str, Any]) -> str:
    given, key = parameters_of(call), _DOING.get(str(call["tool"]), ("",))[0]
    value = given.get(key) if isinstance(given, dict) else None
    return clip(masked(tidy(str(value))), 150) if isinstance(value, str | int) else ""


def doing(call: dict[str, Any]) -> str:
    """In English, as a phrase that `text.messages` can translate."""
    if call["tool"] not in _DOING:
        return f"Using {call['tool']}"
    _, with_subject, bare = _DOING[call["tool"]]
    return with_subject.format(subject) if (subject := subject_of(call)) else bare


def finished(step: dict[str, Any]) -> tuple[str, list[Any]] | None:
    """What a call did, and what it gave. Thoughts and mistakes are only the model's business."""
    outcome = step.get("ActionResult", {})
    if "result" not in outcome:
        return None
    found = outcome["result"]
    return doing(outcome), found if isinstance(found, list) else [found]
