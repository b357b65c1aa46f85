"""Streamed replies that always end, and the language that they are asked for in."""

from __future__ import annotations

import re
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from monitor.config.llm import LlmSettings
from monitor.domain.clock import SystemClock
from monitor.domain.threads import merged
from monitor.llm.errors import CutOffError, UnavailableError
from monitor.llm.gateway import Gateway
from monitor.llm.prompt import Prompt
from monitor.text.language import english_name, is_chinese
from monitor.text.sentences import sentences

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

LONGEST_WAIT = 600.0
# No tokenizer averages this many characters, so only a server that ignores the limit gets here.
_CHARACTERS_PER_TOKEN = 20
_SHORTEST_ECHO = 5


def own_gateway(llm: BaseChatModel | None, token_limit: int) -> Gateway:
    """For the agents that Python users make, which have no configuration file."""
    settings = LlmSettings.model_validate({"preset": "dashscope", "max_token_limit": token_limit})
    gateway = replace(Gateway.from_settings(settings, SystemClock()), max_chunks=None)
    return gateway if llm is None else gateway.with_model(llm)


def streamed(gateway: Gateway, prompt: Prompt) -> Generator[str, None, None]:
    """Raises ModelError, also when the reply runs on for too long in length or in time."""
    room = prompt.reply_tokens * _CHARACTERS_PER_TOKEN
    parts = merged([lambda: gateway.stream_text(prompt)], deadline=time.monotonic() + LONGEST_WAIT)
    with closing(parts):
        try:
            for part in parts:
                yield part
                room -= len(part)
                if room < 0:
                    raise CutOffError("The model's reply ran on without end, and was stopped.")
        except TimeoutError:
            raise UnavailableError(f"The model did not finish in {LONGEST_WAIT:g}s.") from None


def without_echoes(reply: str, instructions: str) -> str:
    """Less the sentences that a model has copied from its instructions."""
    told = _words(instructions)
    for line in reply.splitlines():
        for sentence in sentences(line):
            if (said := _words(sentence)).count(" ") >= _SHORTEST_ECHO and said in told:
                reply = reply.replace(sentence.strip(), "")
    return reply


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W\d]+", text.casefold())])


def reply_room(gateway: Gateway, wanted: int) -> int:
    return min(wanted, gateway.token_limit // 4)


def language_of(question: str, configured: str | None) -> str | None:
    """None is the question's own language, which only a model can tell."""
    return configured or ("zh" if is_chinese(question) else None)


def language_rule(language: str | None) -> str:
    return f"Write in {english_name(language) if language else 'the language of the question'}."
