"""What chat services share: a report is split between points into messages that fit."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from monitor.content.diff.words import split_words
from monitor.notify.channel import Envelope, Part
from monitor.notify.compose import compose
from monitor.notify.lines import Line, Paragraph, Span, heading, paragraphs, plain_line
from monitor.notify.report import Report
from monitor.notify.text import clip

# More messages than this flood a group, so detail gives way first.
_FEW = 4
# Services find mentions and tags even in plain text: @all, <at …>, <@id>, <!channel>, [a](b).
_ACTIVE = re.compile(r"(?<![A-Za-z0-9])@(?=\S)|@(?=everyone|here|all)|<(?=[A-Za-z@!#/])|\](?=\()")


def inert(text: str) -> str:
    """Reads the same, with a zero-width space in whatever a service might act on."""
    return _ACTIVE.sub("\\g<0>\u200b", text)


class Chat(ABC):
    limit: int
    """The most that the lines of one message may cost."""

    def cost(self, line: Line) -> int:
        """A line's size with its line break, as the service counts. Here: bytes of plain text."""
        return len(plain_line(line).encode()) + 1

    def body(self, lines: Sequence[Line]) -> str:
        return "\n".join(map(plain_line, lines))

    @abstractmethod
    def send(self, envelope: Envelope, part: Part, index: int) -> float | None: ...

    def recipients(self) -> tuple[None]:
        return (None,)

    def parts(self, envelope: Envelope) -> list[Part]:
        for details in (True, False):
            report = compose(replace(envelope, unsubscribe_url=None), details=details)
            room = self.limit - self.cost(self._title(report, 9999, 9999))
            messages = list(self._messages(paragraphs(report), room))
            if len(messages) <= _FEW:
                break
        return [
            Part(self.body([self._title(report, n, len(messages)), *lines]), inert(report.subject))
            for n, lines in enumerate(messages, 1)
        ]

    def _title(self, report: Report, number: int, total: int) -> Line:
        text = clip(heading(report), self.limit // 16)
        if total > 1:
            text = report.t.gettext("{text} ({n}/{total})", text=text, n=number, total=total)
        return (Span(inert(text), bold=True),)

    def _messages(self, paragraphs: Iterable[Paragraph], room: int) -> Iterator[list[Line]]:
        message: list[Line] = []
        used = 0
        for paragraph in paragraphs:
            lines = [piece for line in paragraph.lines for piece in self._wrapped(line, room)]
            # Only a paragraph that no message could hold is split between its lines.
            whole = sum(map(self.cost, lines)) <= room
            for block in [lines] if whole else [[line] for line in lines]:
                cost = sum(map(self.cost, block))
                if used + cost > room:
                    yield message
                    under = _inert_line(paragraph.under)
                    message = [under] if under and self.cost(under) + cost <= room else []
                    used = sum(map(self.cost, message))
                message += block
                used += cost
        yield message

    def _wrapped(self, line: Line, room: int) -> Iterator[Line]:
        line = _inert_line(line)
        if self.cost(line) <= room:
            yield line
            return
        current: Line = ()
        for atom in (atom for span in line for atom in self._atoms(span, room)):
            joined = _joined(current, atom)
            if self.cost(joined) > room:
                yield current
                joined = (atom,)
            current = joined
        yield current

    def _atoms(self, span: Span, room: int) -> Iterator[Span]:
        if span.url and self.cost((span,)) <= room:
            yield span
            return
        # A link too long for any message is named only; the whole change has it.
        for word in split_words(span.text):
            fits = self.cost((Span(word, span.bold),)) <= room
            yield from (Span(piece, span.bold) for piece in ([word] if fits else word))


def _inert_line(line: Line) -> Line:
    # A mention may lie across two spans, which the service would read as one.
    merged: Line = ()
    for span in line:
        if merged and not span.url and _ACTIVE.match(merged[-1].text[-1:] + span.text):
            span = replace(span, text="\u200b" + span.text)
        if span.text:
            merged += (replace(span, text=inert(span.text)),)
    return merged


def _joined(line: Line, atom: Span) -> Line:
    if line and not line[-1].url and not atom.url and line[-1].bold == atom.bold:
        return (*line[:-1], Span(line[-1].text + atom.text, atom.bold))
    return (*line, atom)
