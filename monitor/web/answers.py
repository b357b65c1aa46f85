"""The latest research of those who are logged in, so that Back and reload run nothing again."""

import json
import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

_MOST, _MOST_CHARACTERS = 100, 10_000_000


@dataclass
class Answer:
    login: str
    asked: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """As data, since the reader's language and subscriptions may differ when it is shown again."""
    id: str = field(default_factory=lambda: secrets.token_urlsafe(9))
    size: int = 0


class Answers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: list[Answer] = []

    def begin(self, login: str, asked: dict[str, Any]) -> Answer:
        answer = Answer(login, asked, size=_size_of(asked))
        with self._lock:
            self._keep([answer, *self._kept])
        return answer

    def add(self, answer: Answer, event: tuple[str, dict[str, Any]]) -> None:
        with self._lock:
            answer.events.append(event)
            answer.size += _size_of(event)
            self._keep(self._kept)

    def get(self, login: str, answer_id: str) -> Answer | None:
        return next((one for one in self._kept if (one.id, one.login) == (answer_id, login)), None)

    def forget(self, login: str) -> None:
        with self._lock:
            self._kept = [one for one in self._kept if one.login != login]

    def _keep(self, answers: list[Answer]) -> None:
        """The newest that fit. One that is too large by itself pushes out no other."""
        kept, room = [], _MOST_CHARACTERS
        for one in answers[:_MOST]:
            if one.size <= room:
                kept.append(one)
                room -= one.size
        self._kept = kept


def _size_of(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))
