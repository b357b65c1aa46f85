"""The summarizer as a library: no database and no configuration file."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from monitor.config.llm import DEFAULT_TOKEN_LIMIT, LlmSettings
from monitor.domain.clock import SystemClock
from monitor.domain.summary import SummaryResponse
from monitor.llm.gateway import Gateway
from monitor.llm.replies import extract_json
from monitor.summary.chunking import pack, pieces_of
from monitor.summary.diff_text import real_changes, spell
from monitor.summary.prompts import Prompts
from monitor.summary.stories import find_stories
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask
from monitor.text.language import template_language
from monitor.text.translation import Translator

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


class SubscriptionAgent:
    """Summarizes a diff of any length. One agent may serve many diffs and threads.

    `llm` is any LangChain chat model; by default qwen-plus at DashScope, with the key in
    `DASHSCOPE_API_KEY`. `max_retries` counts attempts after the first, and `retry_delay` is the
    first wait between them, in seconds. No prompt is larger than `max_token_limit`; a limit under
    2,000 bounds only the diff text in each prompt.
    """

    def __init__(
        self,
        max_retries: int = 3,
        retry_delay: float = 2,
        max_token_limit: int = DEFAULT_TOKEN_LIMIT,
        *,
        llm: BaseChatModel | None = None,
    ) -> None:
        if retry_delay < 0:
            raise ValueError("retry_delay must not be negative")
        settings = LlmSettings.model_validate(
            {
                "preset": "dashscope",
                "max_retries": max_retries,
                "retry_delay": timedelta(seconds=retry_delay),
                "max_token_limit": max_token_limit,
            }
        )
        gateway = replace(Gateway.from_settings(settings, SystemClock()), max_chunks=None)
        self._gateway = gateway if llm is None else gateway.with_model(llm)

    def generate_summary(self, contentdiff: str) -> SummaryResponse:
        """Never raises because of the model: what it fails on is quoted, and `status` says so."""
        task = SummaryTask(real_changes(contentdiff))
        return summarize(task, self._gateway, self._gateway.clock).response

    def generate_summary_with_memory(self, contentdiff: str) -> SummaryResponse:
        """The same as `generate_summary`, which uses memory whenever a diff needs two chunks."""
        return self.generate_summary(contentdiff)

    def chunking_content(self, contentdiff: str) -> list[str]:
        """The diff as it is divided between calls, one change a line."""
        task = SummaryTask(real_changes(contentdiff))
        language = template_language(task.units)
        pieces = pieces_of(task, find_stories(task.units, Translator(language)))
        chunks = pack(pieces, Prompts(task, language, self._gateway.token_limit).room)
        return ["\n".join(spell(u) for piece in chunk for u in piece.shown) for chunk in chunks]

    def extract_json(self, raw_content: str) -> str:
        """The JSON in a model's reply, without the prose, code fences or reasoning around it.

        A reply with no complete JSON is returned as it is, less any reasoning.
        """
        return extract_json(raw_content)
