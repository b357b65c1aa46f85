"""The latest research of those who are logged in, so that Back and reload run nothing again."""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

_MOST = 100


@dataclass(frozen=True)
class Answer:
    login: str
    asked: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """As data, since the reader's language and subscriptions may differ when it is shown again."""
    id: str = field(default_factory=lambda: secrets.token_urlsafe(9))


class Answers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: list[Answer] = []

    def begin(self, login: str, asked: dict[str, Any]) -> Answer:
        answer = Answer(login, asked)
        with self._lock:
            self._kept = [answer, *self._kept][:_MOST]
        return answer

    def get(self, login: str, answer_id: str) -> Answer | None:
        return next((one for one in self._kept if (one.id, one.login) == (answer_id, login)), None)

    def forget(self, login: str) -> None:
        with self._lock:
            self._kept = [one for one in self._kept if one.login != login]
