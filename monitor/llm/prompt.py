"""A prompt, the tokens that it takes, and who counts them."""

import json
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from monitor.config.llm import ModelSettings

# Tokenizers give a token to about four letters, and some to every digit and mark.
_ASCII_TOKEN = re.compile(r"[A-Za-z]{1,4}|[!-~\n\t]| {2,4}")
# Hashes and encoded data hold no words, and cost nearly a token a character.
_OPAQUE_RUN = re.compile(r"[A-Za-z0-9+/]{24,}")
Role = Literal["system", "user", "assistant"]
Message = tuple[Role, str]
_TOKENS_PER_MESSAGE = 8


def estimate_tokens(text: str) -> int:
    """A Chinese character counts as 1.5 tokens; common tokenizers need 0.6 to 1.5."""
    ascii_length = len(text.encode("ascii", "ignore"))
    other_bytes = len(text.encode("utf-8", "replace")) - ascii_length
    opaque = sum(map(len, _OPAQUE_RUN.findall(text)))
    words = max(_ASCII_TOKEN.subn("", text)[1], (ascii_length + 3) // 4)
    return words + opaque // 2 + (other_bytes + 1) // 2


def fitting_length(text: str, tokens: int) -> int:
    """How many of the first characters of `text` fit into `tokens`."""
    low, high = 0, min(len(text), tokens * 4)
    while low < high:
        middle = (low + high + 1) // 2
        if estimate_tokens(text[:middle]) <= tokens:
            low = middle
        else:
            high = middle - 1
    return low


def clip_tokens(text: str, tokens: int) -> str:
    if len(text) <= tokens * 4 and estimate_tokens(text) <= tokens:
        return text
    kept = text[: fitting_length(text, tokens - 2)].rstrip()
    return kept and kept + "…"


@dataclass(frozen=True, slots=True)
class Prompt:
    purpose: str
    """The name under which its tokens are recorded."""
    messages: tuple[Message, ...]
    reply_tokens: int
    schema: dict[str, Any] | None = None
    """The JSON Schema of the reply. Not every server takes one, so the messages must describe
    the reply too, and use the word "JSON"."""

    def tokens(self) -> int:
        """Some servers put the schema into the prompt, so it counts."""
        schema = json.dumps(self.schema, separators=(",", ":")) if self.schema else ""
        texts = (estimate_tokens(text) + _TOKENS_PER_MESSAGE for _, text in self.messages)
        return sum(texts) + len(schema) // 3


class Meter(Protocol):
    def spent_today(self) -> int:
        """Prompt and completion tokens together."""

    def reserving(self, tokens: int, budget: int) -> AbstractContextManager[None]:
        """Surrounds a call. It waits while calls under way could spend what is left."""

    def record(
        self, *, model: str, purpose: str, prompt_tokens: int, completion_tokens: int
    ) -> None: ...

    def note_outcome(self, model: ModelSettings, failure: str | None) -> None:
        """How a call ended, after its retries."""
