"""Cutting text where a reader would, in languages with and without spaces."""

import re
from collections.abc import Callable, Iterator
from os.path import commonprefix

HAN = "\u3400-\u9fff"
UNSPACED = f"\u3040-\u30ff{HAN}"

# Widths, in letters.
HEADLINE, SUBJECT = 110, 60

# A range of Chinese characters takes milliseconds to compile, so those are left to first use.
_WIDE = f"[\u3000-\u30ff{HAN}\uac00-\ud7af\uff00-\uffef]"
_SENTENCE_END = re.compile(
    r"[。！？；]+[”’」）]*\s*|(?<!\b[A-Z])(?<!^[a-z])(?<![ (][a-z])"
    r"(?<!\b(?:No|Mr|Ms|Dr|St|vs|Co))(?<!\b(?:Art|Sec|Mrs|e\.g|i\.e))(?!(?<=Inc|Ltd|orp)\. [(“\"])"
    r"(?<!^\d)(?<!^\d\d)[.!?][\"”’)]*\s+(?![a-z])"
)
# A word, a number with its scale, a link, or one Chinese character.
_ATOM = rf"(?s)[^\s\u3000-\u303f{UNSPACED}\uff00-\uffef]+[万亿]*\s*|."
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def tidy(text: str | None) -> str:
    return " ".join(storable(text or "").split())


def width(text: str) -> int:
    """A Chinese character says, and takes the room of, about two letters."""
    return len(text) if text.isascii() else len(text) + len(re.findall(_WIDE, text))


def sentences(text: str) -> list[str]:
    """Parts that join to give `text`. The last is what follows the last full stop, if anything."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def clip(text: str, room: int) -> str:
    """The start of `text`, with no word, number or link cut in half."""
    if len(text) <= room and width(text) <= room:
        return text
    kept = _take(iter(re.findall(_ATOM, text[: room + 2])), room)
    return ("".join(kept).rstrip(" ,;:|，、；：") or text[:room]) + "…"


def clip_start(text: str, room: int) -> str:
    """The end of `text`."""
    if len(text) <= room and width(text) <= room:
        return text
    kept = _take(reversed(re.findall(_ATOM, text[-room - 2 :])), room)
    return "…" + "".join(reversed(kept)).lstrip()


def clip_to_difference(
    old: str | None, new: str | None, room: int
) -> tuple[str | None, str | None]:
    """Two versions of a text, each from shortly before the first place where they differ."""
    if old and new and old != new and max(width(old), width(new)) > room:
        shared = commonprefix([old, new])  # noqa: RUF071 - these are no paths
        lead = clip_start(shared, room // 3)
        if lead == "…" != shared:  # They differ within one very long word.
            lead += shared[-room // 3 :]
        old, new = lead + old[len(shared) :], lead + new[len(shared) :]
    return old and clip(old, room), new and clip(new, room)


def _take(atoms: Iterator[str], room: int) -> list[str]:
    kept = []
    for atom in atoms:
        room -= width(atom)
        if room < 0:
            break
        kept.append(atom)
    return kept


def split_to_fit(text: str, room: int, size: Callable[[str], int]) -> list[str]:
    """Parts no larger than `room`, cut between sentences, or failing that between words."""
    parts, used = [""], 0
    for atom in _fitting_atoms(text, room, size):
        needed = size(atom)
        if used + needed > room and parts[-1]:
            parts.append("")
            used = 0
        parts[-1] += atom
        used += needed
    return [part.strip() for part in parts if part.strip()]


def _fitting_atoms(text: str, room: int, size: Callable[[str], int]) -> Iterator[str]:
    step = max(room // 2, 1)
    for sentence in sentences(text):
        for atom in [sentence] if size(sentence) <= room else re.findall(_ATOM, sentence):
            if size(atom) <= room:
                yield atom
            else:
                yield from (atom[start : start + step] for start in range(0, len(atom), step))


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which JSON can carry and databases cannot."""
    return _UNSTORABLE.sub("", text)
