"""Fact extraction as a library: no database and no configuration file."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from monitor.config.llm import DEFAULT_TOKEN_LIMIT
from monitor.domain.evidence import Evidence
from monitor.llm.errors import ModelError
from monitor.research.facts import ExtractedItem, ExtractedOutput, FactSearch
from monitor.research.model import language_of, own_gateway

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


class FactExtractorAgent:
    """Finds the facts that answer a query in documents of any length.

    `llm` is any LangChain chat model; by default qwen-plus at DashScope, with the key in
    `DASHSCOPE_API_KEY`. No prompt is larger than `max_token_limit`.
    """

    def __init__(
        self, *, llm: BaseChatModel | None = None, max_token_limit: int = DEFAULT_TOKEN_LIMIT
    ) -> None:
        self._gateway = own_gateway(llm, max_token_limit)

    async def extract(
        self, query: str, documents: Sequence[str]
    ) -> AsyncIterator[ExtractedItem | ExtractedOutput]:
        """Each fact the moment it is complete and checked, then all of them together.

        If the model fails, an exception that names the cause is raised in place of the last.
        """
        texts = [documents] if isinstance(documents, str) else list(documents)
        given = [Evidence("", "", text) for text in texts]
        search = FactSearch(query, given, language_of(query, None), quote_on_failure=False)
        events = search.run(self._gateway)
        try:
            while event := await asyncio.to_thread(next, events, None):
                if event.type == "item":
                    yield ExtractedItem.model_validate(event.data)
                elif event.type == "result":
                    if event.data["error_message"]:
                        raise ModelError(event.data["error_message"])
                    yield ExtractedOutput.model_validate(event.data)
        finally:
            # After a cancellation it is still running, and is closed when its thread lets go of it.
            with suppress(ValueError):
                events.close()
