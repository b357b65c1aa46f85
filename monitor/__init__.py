"""Watches web pages and tells people what changed, in plain words, with links.

The names in `__all__` are the whole Python API. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from monitor.domain.errors import UsageError
    from monitor.domain.summary import SummaryResponse
    from monitor.manage.comparison import Comparison, compare
    from monitor.research.fact_extractor import FactExtractorAgent
    from monitor.research.facts import ExtractedItem, ExtractedOutput
    from monitor.research.investigator import InvestigatorAgent
    from monitor.research.tools import tool
    from monitor.summary.subscription_agent import SubscriptionAgent

__all__ = [
    "Comparison",
    "ExtractedItem",
    "ExtractedOutput",
    "FactExtractorAgent",
    "InvestigatorAgent",
    "SubscriptionAgent",
    "SummaryResponse",
    "UsageError",
    "compare",
    "tool",
]

# Imported on first use, so that the command starts quickly.
_HOMES = {
    "Comparison": "monitor.manage.comparison",
    "ExtractedItem": "monitor.research.facts",
    "ExtractedOutput": "monitor.research.facts",
    "FactExtractorAgent": "monitor.research.fact_extractor",
    "InvestigatorAgent": "monitor.research.investigator",
    "SubscriptionAgent": "monitor.summary.subscription_agent",
    "SummaryResponse": "monitor.domain.summary",
    "UsageError": "monitor.domain.errors",
    "compare": "monitor.manage.comparison",
    "tool": "monitor.research.tools",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
