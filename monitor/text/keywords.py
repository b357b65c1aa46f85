"""Which differences a list of keywords asks for, and which a list of exclusions leaves out."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from monitor.domain.changes import ChangeUnit
from monitor.text.sentences import clip, sentences, split_to_fit, width

if TYPE_CHECKING:
    import regex

# These scripts do not part words with spaces, or join small words to the next one.
_UNSPACED = (
    r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tibetan}\p{Arabic}\p{Hebrew}"
)
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
# A capital begins a word within "OpenAI" and "unitPrice".
_WORD_START = rf"(?:(?<!{_LETTER})|(?-i:(?<=\p{{Ll}})(?=\p{{Lu}})))"
_WORD_END = rf"(?!{_LETTER})"
_ABBREVIATION = r"(?<![^\W\d_])(?:[A-Z]{1,4}|[A-Za-z]{1,2})$"
_INNER_HYPHEN = re.compile(r"(?<=[a-zA-Z])-(?=\w)")
_UNSEEN = re.compile("[\u0300-\u036f\u200b\xad\ufeff\u2060]")
_PLAIN_SIGNS = str.maketrans("‘’“”‐‑–™", "''\"\"--- ")
_LONG_CLAUSE = 200
EXCLUDED, UNASKED = "excluded keyword", "no keyword"


def why_unwanted(unit: ChangeUnit, keywords: Sequence[str], excluded: Sequence[str]) -> str | None:
    """The reason to leave a unit out, if there is one. An exclusion outranks a keyword."""
    if excluded and _is_excluded(unit, excluded):
        return EXCLUDED
    if keywords and not any(find(keywords, text) for text in texts_of(unit)):
        return UNASKED
    return None


def texts_of(unit: ChangeUnit) -> list[str]:
    """Where a keyword may stand: both versions, then the unit's place."""
    texts = (unit.new, unit.old, *_place(unit), unit.moved_from, *unit.columns)
    return [text for text in texts if text]


def find(keywords: Sequence[str], text: str, *, whole_words: bool = False) -> str | None:
    """The first of the keywords that the text holds."""
    text = _regular(text)
    if "-" in text and (closed := _INNER_HYPHEN.sub("", text)) != text:
        text += f"\0{closed}"
    return next((word for word in keywords if _pattern(word, whole_words).search(text)), None)


def excerpt(keyword: str, text: str) -> str:
    """The words around a keyword that the text holds."""
    parts = [part for one in sentences(text) for part in split_to_fit(one, _LONG_CLAUSE, width)]
    # A phrase may run from one part into the next.
    candidates = [*parts, *map(" ".join, pairwise(parts))]
    return next((one for one in candidates if find([keyword], one)), clip(text, _LONG_CLAUSE))


def found_anywhere(text: str) -> str:
    """The keyword that finds this text even inside a word."""
    is_unspaced = all(_is(f"[{_UNSPACED}]", end) for end in (text[0], text[-1]))
    return text if is_unspaced else f"*{text}"


def _place(unit: ChangeUnit) -> list[str]:
    return [text for text in (unit.title, unit.lead_in, unit.heading, *unit.sections) if text]


def _is_excluded(unit: ChangeUnit, excluded: Sequence[str]) -> bool:
    """Hiding too much costs more than telling too much, so this asks more than a keyword does."""

    def holds(text: str) -> bool:
        return find(excluded, text, whole_words=True) is not None

    text = unit.new or unit.old or ""
    old, new = _sentences(unit.old), _sentences(unit.new)
    if unit.form == "item" or (width(text) <= _LONG_CLAUSE and max(len(old), len(new)) < 2):
        # A table's header stands over every row, and says nothing about this one.
        header = " | ".join(unit.columns)
        return holds(text) or any(holds(part) for part in _place(unit) if part != header)
    if not (unit.old and unit.new):
        return holds(clip(text, _LONG_CLAUSE))
    edited = old ^ new
    return bool(edited) and all(width(one) <= _LONG_CLAUSE and holds(one) for one in edited)


def _sentences(text: str | None) -> set[str]:
    return {sentence.strip() for sentence in sentences(text or "")} - {""}


def _regular(text: str) -> str:
    """Without accents, full-width forms and typographic signs."""
    if text.isascii():
        return text
    bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", text.translate(_PLAIN_SIGNS)))
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=4096)
def _pattern(keyword: str, whole_words: bool) -> "regex.Pattern[str]":
    import regex

    word = _regular(keyword).strip()
    is_anywhere, is_open = word.startswith("*"), bool(re.search(r"[^\W\d]\*$", word))
    word = word[is_anywhere : len(word) - is_open].strip() or keyword
    start = "" if is_anywhere else _start(word)
    end = "" if is_anywhere or is_open else _end(word, whole_words)
    spelled = _spellings(word)
    if re.search("[a-z]{2}[^aeiouy]y$", word, re.IGNORECASE):
        spelled = spelled[:-1] + "(?:y|ies)"
    return regex.compile(start + spelled + end, regex.V1 | regex.IGNORECASE)


def _start(word: str) -> str:
    if word[0].isdigit():
        return r"(?<!\d|\d\.)"
    return _WORD_START if _is(_LETTER, word[0]) else ""


def _end(word: str, whole_words: bool) -> str:
    if word[-1].isdigit():
        return r"(?!\d|,\d{3})"
    if short := re.search(_ABBREVIATION, word, re.ASCII):
        # "AI" is not the start of "aid", but it is of "AIOps".
        in_capitals = "" if whole_words else f"|(?-i:(?<={short[0].upper()}))"
        return f"(?:(?:s|(?<=x)es)?{_WORD_END}{in_capitals})"
    if not (whole_words and _is(_LETTER, word[-1])):
        return ""
    # A short word with an ending is often another word: "feed", "rating".
    tenses = "|ed|(?<=e)d|ing" if len(word) > 3 else ""
    return f"(?:s|(?<=[hsxz])es{tenses})?{_WORD_END}"


def _spellings(word: str) -> str:
    """Also "opt-out" for "opt out", "1,000" for "1000", and "生成式 AI" for "生成式AI"."""
    import regex

    parts = regex.findall(rf"\d(?:,?\d)*|[{_UNSPACED}]+|{_LETTER}+|[\s\-]+|.", word, regex.V1)
    spelled = []
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        if part[0].isdecimal():
            spelled.append(",?".join(part.replace(",", "")))
        elif _is(f"[{_UNSPACED}]", part[0]):
            spelled.append(r"\s*" * bool(before) + regex.escape(part) + r"\s*" * bool(after))
        elif before and after and not part.strip("- \t\n"):
            is_optional = _is(f"[{_UNSPACED}]", before[-1] + after[0])
            is_optional |= part == "-" and before[-1].isalpha()
            # Contracts write "thirty (30) days".
            spelled.append(r"\)?[\s\-]" + ("*" if is_optional else "+"))
        else:
            spelled.append(regex.escape(part))
    return "".join(spelled)


def _is(characters: str, text: str) -> bool:
    import regex

    return regex.search(characters, text, regex.V1) is not None
