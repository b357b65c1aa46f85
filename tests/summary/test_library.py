import json

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI

from monitor import SubscriptionAgent
from monitor.llm.prompt import estimate_tokens
from tests.summary.samples import names
from tests.support.model import point, points

LINES = [
    "Added: 'The owner's \"new\" berth, https://example.com/berth'",
    "Changed: 'Kiel -> Oslo | $199' -> 'Kiel -> Oslo | $149'",
    "Deleted: '免费停车'",
]
LONG_DIFF = "\n".join(
    f"Added: 'Pier {name} is shut for repairs until spring'" for name in names(40)
)


def fake(*replies, **options):
    return SubscriptionAgent(retry_delay=0, llm=FakeListChatModel(responses=replies), **options)


def test_free_text_is_read_to_its_last_sentence():
    text = " ".join(f"Pier {name} is open." for name in names(200)) + " Fees rise to $90 a day."
    assert "$90" in fake("garbage").generate_summary(text).content[0]


@pytest.mark.parametrize("text", ["", " \n", "[]", "Changed: '2 minutes ago' -> '1 hour ago'"])
def test_without_a_real_change_no_model_is_asked(text):
    response = fake("garbage").generate_summary(text)
    assert (response.content, response.status, response.raw_response) == ([], "success", None)


def test_any_langchain_model_serves():
    reply = json.dumps(points(point([1], "Kiel to Oslo now costs $149.")))
    response = fake("garbage", f"Here you are:\n```json\n{reply}\n```").generate_summary(LINES[1])
    assert (response.content, response.method) == (["Kiel to Oslo now costs $149."], "model")


def test_a_model_that_raises_gives_extracts():
    class Broken(FakeListChatModel):
        def _call(self, *args, **kwargs):
            raise RuntimeError("out of memory")

    response = SubscriptionAgent(retry_delay=0, llm=Broken(responses=[])).generate_summary(LINES[0])
    assert (response.status, response.url_list) == ("error", [["https://example.com/berth"]])
    assert "out of memory" in response.error_message


def test_a_callers_own_client_is_sent_the_schema_and_keeps_its_settings(model):
    llm = ChatOpenAI(
        base_url=model.base_url, api_key="k", model="m", temperature=0.9, extra_body={"top_k": 3}
    )
    response = SubscriptionAgent(max_token_limit=300, llm=llm).generate_summary_with_memory(
        LONG_DIFF
    )
    assert (response.method, response.key_points[-1]) == ("model", "33 more changes")
    sent = model.calls[0]
    assert (sent.format, sent.body["temperature"], sent.body["top_k"]) == ("json_schema", 0.9, 3)


def test_without_the_default_models_key_the_summary_says_so(monkeypatch):
    monkeypatch.delenv("DASHSCOPE_API_KEY", raising=False)
    response = SubscriptionAgent().generate_summary(LINES[1])
    assert (response.status, response.method) == ("error", "extract")
    assert "DASHSCOPE_API_KEY is not set" in response.error_message


def test_chunks_hold_every_unit_whole_and_in_order():
    chunks = fake("", max_token_limit=300).chunking_content(LONG_DIFF)
    assert len(chunks) > 2
    assert "\n".join(chunks) == LONG_DIFF
    assert max(map(estimate_tokens, chunks)) <= 300
    assert fake("").chunking_content(LONG_DIFF) == [LONG_DIFF]


def test_extract_json():
    assert fake("").extract_json('Result: ```json\n{"a": 1}\n```') == '{"a": 1}'
    assert fake("").extract_json("no JSON here") == "no JSON here"


@pytest.mark.parametrize(("amount", "method"), [("23.6", "model"), ("236", "extract")])
def test_a_translation_that_was_not_asked_for_is_judged_by_its_figures(amount, method):
    reply = json.dumps({"summary": f"Shore power gets a ${amount} million subsidy"})
    agent = SubscriptionAgent(llm=FakeListChatModel(responses=[reply]))
    summary = agent.generate_summary("Added: '岸电改造获2360万美元补贴'")
    assert (summary.method, len(summary.content)) == (method, 1)
    assert ("2360万美元" if method == "extract" else amount) in summary.content[0]
