"""Holds an answer to its evidence, a sentence at a time, while it streams."""

import re
from collections.abc import Sequence
from typing import Any

from monitor.domain.evidence import Evidence
from monitor.text import grounding

_MARK = (
    r"(?:\[\[?|【)(?:\^|(?i:citation|source|evidence|index|来源|证据)[:：]? ?)?"
    r"(\d{1,9}(?: ?[,，、–-] ?\d{1,9})*)(?:†[^\]】]{0,30})?(?:\]\]?|】)"
)
_CITATION = re.compile(rf" ?{_MARK}")
_LEADING = re.compile(rf"(?: ?{_MARK})*")
_END = re.compile(
    r"[。！？\n]|(?<!\b[A-Z])(?<!\b(?:No|Mr|Dr|St|vs))"
    r"(?<!\b(?:Jan|Feb|Mar|Apr|Aug|Sep|Oct|Nov|Dec|e\.g|i\.e))(?<!^\d)(?!!\[\D)[.!?](?=[\s\[])"
)
_SHORT = 20
# Also in a Markdown heading, in bold, or as a table's first cell.
_LIST_NUMBER = re.compile(r"^[ \t#*>|]*\d{1,2}(?:[.)][ *]|、| ?\|)")


class CheckedAnswer:
    """Removes citations that point nowhere, repeats, and sentences whose figures or links no
    source has.

    `known` is further text that a sentence may rest on, such as the question and today's date.
    """

    def __init__(self, evidence: Sequence[Evidence], known: str) -> None:
        self._evidence = evidence
        self._pieces = [grounding.Evidence(f"{piece.stated()}\n{known}") for piece in evidence]
        self._whole = grounding.Evidence("\n".join([*(one.stated() for one in evidence), known]))
        self._held = ""
        self._kept_last = True
        self._cited: set[int] = set()
        self._said: set[str] = set()
        self.repeats = 0
        self.text = ""
        self.unsupported: list[str] = []

    def feed(self, part: str) -> str:
        """The sentences that `part` completes."""
        self._held += part
        passed = ""
        while end := self._end():
            sentence, self._held = self._held[: end.end()], self._held[end.end() :]
            passed += self._pass(sentence)
        return passed

    def finish(self) -> str:
        rest, self._held = self._held, ""
        return self._pass(rest.rstrip())

    def add(self, text: str, cited: Sequence[int] = ()) -> str:
        """Append text that no model wrote."""
        self._cited.update(cited)
        self.text += text
        return text

    def references(self) -> list[dict[str, Any]]:
        """Those cited. An answer that cites none is given all, so that it can still be checked."""
        numbers = sorted(self._cited) or range(1, len(self._evidence) + 1)
        return [self._evidence[number - 1].reference(number) for number in numbers]

    def _end(self) -> re.Match[str] | None:
        """A table's row stands or falls whole, and a number stays with what it numbers."""
        if self._held.lstrip(" ").startswith("|"):
            return re.search("\n", self._held)
        number = _LIST_NUMBER.match(self._held)
        return _END.search(self._held, number.end() if number else 0)

    def _pass(self, sentence: str) -> str:
        # Citations written after a full stop belong to the sentence before.
        leading = _LEADING.match(sentence)
        late, sentence = (leading[0], sentence[leading.end() :]) if leading else ("", sentence)
        passed = self._cleaned(late) if self._kept_last else ""
        if sentence.strip():
            checked = self._checked(sentence)
            self._kept_last = checked is not None
            sentence = sentence[len(sentence.rstrip()) :] if checked is None else checked
        passed += sentence
        return self.add(passed if self.text else passed.lstrip())

    def _checked(self, sentence: str) -> str | None:
        cited = [number for mark in _CITATION.finditer(sentence) for number in self._numbers(mark)]
        claim = _LIST_NUMBER.sub("", _CITATION.sub("", sentence))
        is_table_head = claim.lstrip().startswith("|") and not cited
        if len(claim) > _SHORT and not is_table_head and sentence.strip() in self._said:
            self.repeats += 1
            return None
        self._said.add(sentence.strip())
        counts = {str(count) for count in range(len(cited) + 1)} if len(cited) > 1 else set()
        if invented := [one for one in self._whole.unsupported(claim) if one not in counts]:
            self.unsupported += invented
            return None
        missed = self._also_needed(claim, cited) if cited else []
        if missed:
            end = list(_CITATION.finditer(sentence))[-1].end()
            sentence = sentence[:end] + _marks(missed) + sentence[end:]
        return self._cleaned(sentence)

    def _also_needed(self, claim: str, cited: Sequence[int]) -> list[int]:
        """The sources of figures that are true, but not in the sources cited for them."""
        lacks = [set(piece.unsupported(claim)) for piece in self._pieces]
        lacking = set.intersection(*(lacks[number - 1] for number in cited))
        needed = []
        for number, own in sorted(enumerate(lacks, 1), key=lambda pair: len(pair[1])):
            if lacking - own:
                needed.append(number)
                lacking &= own
        return needed

    def _cleaned(self, text: str) -> str:
        def clean(mark: re.Match[str]) -> str:
            numbers = self._numbers(mark)
            self._cited.update(numbers)
            return (" " if numbers and mark[0][0] == " " else "") + _marks(numbers)

        return _CITATION.sub(clean, text)

    def _numbers(self, mark: re.Match[str]) -> list[int]:
        spans = [re.findall(r"\d+", span) for span in re.split("[,，、]", mark[1])]
        return [
            number
            for number in range(1, len(self._evidence) + 1)
            if any(int(span[0]) <= number <= int(span[-1]) for span in spans)
        ]


def _marks(numbers: Sequence[int]) -> str:
    return "".join(f"[{number}]" for number in numbers)
