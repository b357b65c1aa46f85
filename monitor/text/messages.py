"""Errors and notices in the reader's language.

They are raised, logged, stored and given by the API in English, often by another process and long
before anyone reads them. So they are translated when shown: a message is cut at its punctuation,
and each part that is a known phrase is looked up. The rest, such as a server's own words, stays.
"""

import re
from functools import cache, lru_cache
from string import Formatter

from monitor.text.message_phrases import ADVICE, OF_LIBRARIES, PHRASES
from monitor.text.translation import Translator

_LONGEST = 2000
_BREAK = r"[:;.] | \(|\)|\.?\Z"
_NEXT_BREAK = re.compile(_BREAK)
# What a phrase's value may be, by its name. A `cause` is translated too.
_NUMBER, _WITHIN_A_PART = r"\d[\d,.]*?", r"(?:(?![:;.] ).){1,200}?"
_VALUES = {"n": _NUMBER, "count": _NUMBER, "url": r"\S+?", "quote": r".{1,400}?", "question": ".+"}


def worded(t: Translator, message: str) -> str:
    """For a page, where advice names the form and not the file."""
    return _worded(t.language, message[:_LONGEST]) + message[_LONGEST:]


def translated(t: Translator, message: str) -> str:
    """For a mail or a chat, where English stays as it is."""
    return message if t.language == "en" else worded(t, message)


@lru_cache(maxsize=1000)
def _worded(language: str, message: str) -> str:
    t, lowered = Translator(language), message.lower()
    phrases = [phrase for phrase, words in _known(language) if words in lowered]
    if not phrases:
        return message
    text, at, marks = "", 0, _marks(t)
    mark, was_known = "", False
    while at < len(message):
        found = _phrase_at(t, message, at, phrases)
        part, end = found or (None, at)
        after = _NEXT_BREAK.search(message, end)
        assert after is not None, "the end is a break"
        text += marks.get(mark, mark) if was_known or found else mark
        text += part or message[at : after.start()]
        # A closing bracket goes with what is around it.
        was_known = bool(found) or (after.start() == at and mark == ")")
        mark, at = after[0], after.end()
    return text + (marks.get(mark, mark) if was_known else mark)


def _phrase_at(t: Translator, message: str, at: int, phrases: list[str]) -> tuple[str, int] | None:
    """The phrase that starts here in the reader's words, and where it ends."""
    for phrase in phrases:
        if match := _pattern(phrase).match(message, at):
            values = match.groupdict()
            if "cause" in values:
                values["cause"] = worded(t, values["cause"])
            said = t.gettext(ADVICE.get(phrase, phrase), **values)
            is_capital = t.language == "en" and message[at].isupper()
            return said[0].upper() + said[1:] if is_capital else said, match.end()
    return None


def _marks(t: Translator) -> dict[str, str]:
    return {
        ": ": t.pgettext("in a message", ": "),
        "; ": t.pgettext("in a message", "; "),
        ". ": t.pgettext("in a message", ". "),
        ".": t.pgettext("in a message", "."),
    }


@cache
def _known(language: str) -> list[tuple[str, str]]:
    """Each phrase with its longest run of fixed words. The one that says most comes first."""
    phrases = [*ADVICE] if language == "en" else [*ADVICE, *PHRASES, *OF_LIBRARIES]
    fixed = {one: [words.lower() for words, *_ in Formatter().parse(one)] for one in phrases}
    phrases.sort(key=lambda one: -sum(map(len, fixed[one])))
    return [(one, max(fixed[one], key=len)) for one in phrases]


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    pieces = (
        re.escape(words) + (f"(?P<{name}>{_VALUES.get(name, _WITHIN_A_PART)})" if name else "")
        for words, name, *_ in Formatter().parse(phrase)
    )
    return re.compile(f"{''.join(pieces)}(?={_BREAK})", re.IGNORECASE)
