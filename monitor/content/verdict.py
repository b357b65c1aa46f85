"""What a comparison comes to, and the filters that a subscription puts on it."""

from dataclasses import dataclass, field
from typing import Any

from monitor.content.noise.lessons import Lesson
from monitor.domain.changes import ChangeUnit, CheckStatus, Ignored, Notice
from monitor.domain.document import Rules
from monitor.domain.prices import Reading
from monitor.text.keywords import EXCLUDED, UNASKED, why_unwanted

_ONLY = "only: "


@dataclass(frozen=True, slots=True)
class Verdict:
    status: CheckStatus
    changes: tuple[ChangeUnit, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    notices: tuple[Notice, ...] = ()
    error: str | None = None
    memory: dict[str, Any] = field(default_factory=dict)
    digest: str | None = None
    title: str | None = None
    prices: tuple[Reading, ...] = ()
    """New points of the price history. If there are any, the page must become the baseline."""
    lessons: tuple[Lesson, ...] = ()
    """Those that have followed a block to its new text, and must be stored again."""

    @property
    def is_untold(self) -> bool:
        """No change, but only by a filter, a price's threshold or a guess."""
        return self.status in ("noise", "unchanged") and (
            bool(self.prices and self.ignored)
            or any(
                one.doubtful or one.reason.startswith((_ONLY, EXCLUDED, UNASKED))
                for one in self.ignored
            )
        )


def filtered(unit: ChangeUnit, rules: Rules) -> str | None:
    """Which of the subscription's `only`, `keywords` and `exclude_keywords` leaves it out."""
    if rules.only and unit.kind not in rules.only:
        return _ONLY + ", ".join(rules.only)
    return why_unwanted(unit, rules.keywords, rules.exclude_keywords)
