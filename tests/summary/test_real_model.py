"""The protocol and the checks against a real server. `.ci/model` provides one."""

import os
import re

import pytest

from monitor.config.llm import LlmSettings
from monitor.domain.clock import SystemClock
from monitor.llm.errors import ContextOverflowError, CutOffError
from monitor.llm.gateway import Gateway
from monitor.llm.prompt import Prompt
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask
from tests.summary.samples import BERTH, FERRY, PAGE, PRICE, covered
from tests.support.model import ListMeter
from tests.support.needs import absent

pytestmark = [pytest.mark.model, pytest.mark.timeout(300)]


def gateway(**settings):
    url = os.environ.get("MONITOR_TEST_MODEL_URL")
    if not url:
        absent("MONITOR_TEST_MODEL_URL is not set; .ci/model starts a model and sets it")
    given = {"preset": "llama.cpp", "base_url": url, **settings}
    return Gateway.from_settings(LlmSettings.model_validate(given), SystemClock())


@pytest.mark.parametrize(("limit", "chunks"), [(4000, 1), (50, 2)], ids=["short", "chunked"])
def test_a_real_model_cannot_hide_or_invent(limit, chunks):
    units, meter = [BERTH, FERRY, PRICE], ListMeter()
    task = SummaryTask(units, PAGE)
    summary = summarize(task, gateway(max_token_limit=limit), SystemClock(), meter=meter)

    response = summary.response
    told = " ".join(response.content + response.key_points)
    assert sum(use["purpose"] == "summary" for use in meter.records) >= chunks
    assert '"points"' in response.raw_response
    assert "failed" not in (response.error_message or "")
    assert (covered(summary), summary.sources[-1].kind == "rest") == ([0, 1, 2], False)
    assert "149" in told
    assert set(re.findall(r"\d{2,}", told)) <= {"199", "149"}
    assert {url for urls in response.url_list for url in urls} == {PAGE, *BERTH.urls, *FERRY.urls}


def test_a_real_stream_is_counted_and_its_cut_is_noticed():
    meter, parts = ListMeter(), []
    prompt = Prompt("test", (("user", "Write a long story about a harbour."),), reply_tokens=8)
    with pytest.raises(CutOffError):
        for part in gateway().with_meter(meter).stream_text(prompt):
            parts.append(part)
    assert len(parts) > 1
    assert meter.records[0]["completion_tokens"] == 8


def test_a_real_overflow_is_recognized():
    prompt = Prompt("test", (("user", "harbour " * 20_000),), reply_tokens=8)
    with pytest.raises(ContextOverflowError):
        gateway().ask_json(prompt, dict)
