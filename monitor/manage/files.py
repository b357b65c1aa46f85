"""Summarizes a diff text from a file."""

from monitor.config.settings import Settings
from monitor.domain.clock import SystemClock
from monitor.domain.errors import UsageError
from monitor.domain.summary import SummaryResponse
from monitor.summary.diff_text import real_changes
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask


def summarize_bytes(settings: Settings, data: bytes) -> SummaryResponse:
    """The database is opened only to count a model's tokens against the budget."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("the diff is not UTF-8 text; save it as UTF-8") from None
    task = SummaryTask(real_changes(text), language=settings.language)
    if settings.llm is None or not task.units:
        return summarize(task, None, SystemClock()).response
    from monitor.runtime.budget import StoredMeter
    from monitor.runtime.runtime import open_runtime
    from monitor.store.database import Use

    with open_runtime(settings, use=Use.RESEARCH) as runtime:
        return summarize(task, runtime.gateway, runtime.clock, meter=StoredMeter(runtime)).response
