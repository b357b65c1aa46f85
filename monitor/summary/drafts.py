"""The form of a model's reply: the schema that asks for it, and a lenient reading of it."""

from dataclasses import dataclass
from typing import Any

from monitor.text.sentences import clip, tidy

_HEADLINE_LENGTH, _TEXT_LENGTH = 120, 400
_MOST_CITED = 20


@dataclass(frozen=True, slots=True)
class Draft:
    """A point as the model wrote it, before any check."""

    headline: str
    text: str
    cited: tuple[int, ...] = ()
    """Numbers in the prompt, from 1."""
    importance: int = 3


@dataclass(frozen=True, slots=True)
class Reply:
    drafts: tuple[Draft, ...]
    verdict: str = ""


@dataclass(frozen=True, slots=True)
class Judgement:
    outside: tuple[int, ...]
    """The numbers of the lines that do not bear on the goal."""
    reason: str


def reply_schema(count: int, most_points: int) -> dict[str, Any]:
    """Every list and text is bounded: a small model would otherwise write until it is cut off."""
    point = _object(
        units=_array(_number(count), 1, min(count, _MOST_CITED)),
        headline=_string(_HEADLINE_LENGTH),
        summary=_string(_TEXT_LENGTH),
        importance=_number(5),
    )
    return _object(points=_array(point, 1, most_points), verdict=_string(_TEXT_LENGTH))


def judgement_schema(count: int) -> dict[str, Any]:
    return _object(reason=_string(_TEXT_LENGTH // 2), outside=_array(_number(count), 0, count))


def read_reply(value: Any) -> Reply:
    """Raises ValueError unless `value` holds points."""
    fields = value if isinstance(value, dict) else {"points": value}
    if isinstance(listed := fields.get("points"), list):
        items = [item for item in listed if isinstance(item, dict)]
    elif "content" in fields:
        # The shape of a `SummaryResponse`, which a model tuned for it may answer in.
        headlines = iter(_listed(fields.get("key_points")))
        items = [
            {"summary": s, "headline": next(headlines, "")} for s in _listed(fields["content"])
        ]
    else:
        items = [fields]
    drafts = tuple(draft for draft in map(_draft, items) if draft.text)
    if not drafts:
        raise ValueError("the reply holds no points")
    return Reply(drafts, _text(fields.get("verdict")))


def read_judgement(value: Any) -> Judgement:
    if not (isinstance(value, dict) and isinstance(value.get("outside"), list)):
        raise ValueError('the reply has no list named "outside"')
    return Judgement(_numbers(value["outside"]), _text(value.get("reason")))


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _array(items: dict[str, Any], least: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _number(highest: int) -> dict[str, Any]:
    return {"type": "integer", "enum": list(range(1, highest + 1))}


def _string(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}


def _draft(item: dict[str, Any]) -> Draft:
    headline, text = _text(item.get("headline")), _text(item.get("summary") or item.get("text"))
    importance = next((n for n in _numbers(item.get("importance")) if 1 <= n <= 5), 3)
    headline = clip(headline or text, _HEADLINE_LENGTH * 3 // 2)
    return Draft(headline, text or headline, _numbers(item.get("units")), importance)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    text = clip(tidy(value), _TEXT_LENGTH * 2) if isinstance(value, str) else ""
    return text if any(map(str.isalnum, text)) else ""


def _numbers(value: Any) -> tuple[int, ...]:
    written = (str(item).strip("[]# ") for item in _listed(value))
    return tuple(dict.fromkeys(int(item) for item in written if item.isdecimal() and len(item) < 9))
