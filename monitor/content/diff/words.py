"""Differences inside one pair of blocks, word by word."""

import re
from functools import cache
from itertools import groupby
from typing import Literal

from monitor.text.sentences import sentences

Mark = Literal["same", "removed", "added"]

_MARKS: dict[int, Mark] = {0: "same", -1: "removed", 1: "added"}
_LONGEST_AT_ONCE = 100_000
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_NUMERALS = "〇零一二两三四五六七八九十百千万亿"


@cache
def _token() -> re.Pattern[str]:
    letter = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"
    return re.compile(
        rf"[$€£¥]?{letter}+(?:(?:['’]|(?<=\d)[.,:/-](?=\d)){letter}+)*[%万亿]*"
        rf"|[{_NUMERALS}]+|\s+|.",
        re.DOTALL,
    )


def split_words(text: str) -> list[str]:
    """Words, whole numbers, single Chinese or Japanese characters, and what lies between."""
    return _token().findall(text)


def word_diff(old: str, new: str) -> list[tuple[Mark, str]]:
    """Runs that spell `old` without the added ones, and `new` without the removed ones."""
    if len(old) + len(new) <= _LONGEST_AT_ONCE:
        return _by_words(old, new)
    from rapidfuzz.distance import Levenshtein

    # After a second the library gives up, and calls all the rest replaced. So it gets less to do.
    left, right, runs = sentences(old), sentences(new), list[tuple[Mark, str]]()
    for is_same, steps in groupby(Levenshtein.opcodes(left, right), lambda s: s.tag == "equal"):
        stretch = list(steps)
        before = "".join(left[stretch[0].src_start : stretch[-1].src_end])
        after = "".join(right[stretch[0].dest_start : stretch[-1].dest_end])
        runs += [("same", before)] if is_same else _by_words(before, after)
    alike = groupby((run for run in runs if run[1]), lambda run: run[0])
    return [(mark, "".join(text for _, text in group)) for mark, group in alike]


def _by_words(old: str, new: str) -> list[tuple[Mark, str]]:
    from diff_match_patch import diff_match_patch

    # The library compares characters, so each distinct word is spelled as one.
    codes: dict[str, str] = {}
    left, right = (
        "".join(codes.setdefault(word, chr(0x100 + len(codes))) for word in split_words(text))
        for text in (old, new)
    )
    words = {code: word for word, code in codes.items()}
    runs = [
        (_MARKS[operation], "".join(words[code] for code in run))
        for operation, run in diff_match_patch().diff_main(left, right, False)
    ]
    return _joined(runs)


def _joined(runs: list[tuple[Mark, str]]) -> list[tuple[Mark, str]]:
    """Join edits that only a space or one Chinese character parts, so they read as phrases."""
    result: list[tuple[Mark, str]] = []
    edits: dict[Mark, str] = {"removed": "", "added": ""}
    for index, (mark, text) in enumerate([*runs, ("same", "")]):
        if mark != "same":
            edits[mark] += text
        elif 0 < index < len(runs) - 1 and (text.isspace() or len(text) == 1):
            edits = {side: edit + text for side, edit in edits.items()}
        else:
            result += [run for run in (*edits.items(), (mark, text)) if run[1]]
            edits = {"removed": "", "added": ""}
    return result
