import asyncio
import json
import threading
from itertools import repeat

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from monitor import ExtractedItem, ExtractedOutput, FactExtractorAgent
from monitor.domain.errors import MonitorError, UsageError
from monitor.llm.prompt import estimate_tokens
from monitor.research import model as bounded
from monitor.research import questions
from tests.research.web import record_prices
from tests.support.installation import page
from tests.support.model import Says, api_error

QUERY = "大厅里常见的家具是什么？"
SOFA = "沙发是大厅里常见的家具。"


def item(index, info, **more):
    return {"query": QUERY, "document_index": index, "extracted_info": info, **more}


def output(*items):
    return {"result": list(items), "has_result": bool(items)}


@pytest.fixture
def files(tmp_path):
    (tmp_path / "rain.txt").write_text("今天下雨，气温12度。", "utf-8")
    (tmp_path / "hall.txt").write_text(f"{SOFA}茶几售价300元。", "utf-8")
    return ["rain.txt", "hall.txt"]


class Streaming(BaseChatModel):
    """Streams whatever `parts()` yields."""

    parts: object

    @property
    def _llm_type(self):
        return "streaming"

    def _generate(self, *args, **options):
        raise NotImplementedError

    def _stream(self, *args, **options):
        return (ChatGenerationChunk(message=AIMessageChunk(part)) for part in self.parts())


def test_only_facts_that_their_document_bears_out_are_given(home, model, monitor, files):
    good = item(2, "大厅里常见的家具是沙发")
    model.default = output(
        good,
        item("2", "大厅里常见的家具是沙发。"),
        item(1, SOFA),
        item(3, SOFA),
        item(2, "大厅里常见的家具是冰箱"),
        item(2, "茶几售价500元"),
        item(2, None),
    )
    run = monitor("facts", QUERY, *files, "--json")
    assert run.rows[:-1] == run.rows[-1]["result"] == [good]
    assert (run.rows[-1]["has_result"], run.rows[-1]["method"]) == (True, "model")
    assert "已被略去" in run.err
    model.default = output()
    [last] = monitor("facts", "明天的股价", *files, "--json").rows
    assert (last["result"], last["has_result"]) == ([], False)


def test_a_translated_fact_must_quote_its_original(home, model, monitor, files):
    model.default = output(
        item(2, "A sofa is common.", quote=SOFA), item(2, "A bed is common.", quote="床很常见")
    )
    run = monitor("facts", "What furniture is common?", *files)
    assert run.out == "- A sofa is common. [2]\n\nReferences\n[2] hall.txt\n"
    assert '"quote"' in model.calls[0].prompt


def test_without_a_model_or_an_installation_sentences_are_quoted(monitor, files, tmp_path):
    assert monitor("facts", QUERY, *files, "--json").rows[:-1] == [item(2, SOFA)]
    assert "未经模型改写" in monitor("facts", QUERY, *files).out
    assert monitor("facts", "火星的直径是多少？", *files, "--json").rows[0]["has_result"] is False
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(files)
    assert "no file or subscription" in monitor("facts", QUERY, "hal.txt", status=2).err


@pytest.mark.parametrize("finish_reason", [None, "length", "stop"])
def test_a_broken_stream_gives_no_partial_item(home, model, monitor, files, finish_reason):
    whole = json.dumps(output(item(2, SOFA), item(2, "茶几售价300元")), ensure_ascii=False)
    model.default = Says(whole[: whole.index("0元")], finish_reason)
    rows = monitor("facts", QUERY, *files, "--json", status=1).rows
    assert rows[:-1] == rows[-1]["result"] == [item(2, SOFA)]


@pytest.mark.parametrize("reply", [api_error(401), "I cannot say.", "It is the sofa [2]."])
def test_a_failing_model_is_replaced_by_quoting(home, model, monitor, files, reply):
    model.default = reply
    last = monitor("facts", QUERY, *files, "--json", status=1).rows[-1]
    assert (last["result"], last["method"]) == ([item(2, SOFA)], "extract")


def test_a_long_document_is_read_in_chunks_that_fit(home, model, monitor, tmp_path):
    home.configure(llm=model.settings(max_token_limit=900))
    (tmp_path / "long.txt").write_text("走廊很长，没有窗户。" * 150 + SOFA, "utf-8")
    model.default = lambda call: output(item(1, SOFA)) if SOFA in call.prompt else output()
    assert monitor("facts", QUERY, "long.txt", "--json").rows[:-1] == [item(1, SOFA)]
    assert len(model.calls) > 3
    assert all(estimate_tokens(c.prompt) + c.body["max_tokens"] <= 900 for c in model.calls)


def test_a_source_is_a_url_a_subscription_or_the_history(sqlite_installation, server, monitor):
    record_prices(sqlite_installation, server)
    server["/other"] = page("A month of mooring costs $80.")
    sources = [server.url("/dead"), server.url("/other"), "pricing"]
    run = monitor("facts", "mooring cost", *sources, "--json", status=1)
    assert [(row["document_index"], row["extracted_info"]) for row in run.rows[:-1]] == [
        (2, "A month of mooring costs $80."),
        (3, "A month of mooring costs $149."),
    ]
    assert "HTTP 404" in run.err
    assert "$149" in monitor("facts", "mooring cost").out


def test_a_caller_who_is_not_the_operator_reads_no_file_or_private_page(
    sqlite_installation, server, files, tmp_path
):
    server["/"] = page(SOFA)
    with sqlite_installation.runtime() as runtime:
        with pytest.raises(UsageError, match="no subscription"):
            questions.facts(runtime, QUERY, [str(tmp_path / "hall.txt")], trusted=False)
        *_, last = questions.facts(runtime, QUERY, [server.url()], trusted=False)
    assert "private" in last.data["error_message"]
    assert not server.requests


def collect(parts, on_each=lambda found: None):
    async def run():
        found = []
        agent = FactExtractorAgent(llm=Streaming(parts=parts), max_token_limit=1000)
        async for one in agent.extract(QUERY, ['沙发是"大厅"里{常见}的家具。']):
            found.append(one)
            on_each(one)
        return found

    return asyncio.run(run())


def test_python_gets_each_item_before_the_reply_goes_on():
    seen, fact = threading.Event(), item(1, '沙发是"大厅"里{常见}的家具')

    def parts():
        yield from '```json\n{"result": [' + json.dumps(fact)
        assert seen.wait(30)
        yield '], "has_result": true}\n```'

    wanted = ExtractedItem(**fact)
    assert collect(parts, lambda one: seen.set()) == [
        wanted,
        ExtractedOutput(result=[wanted], has_result=True),
    ]


def test_a_model_that_never_finishes_is_stopped(monkeypatch):
    stopped = threading.Event()

    def endless():
        try:
            yield from repeat("and so on, " * 20)
        finally:
            stopped.set()

    with pytest.raises(MonitorError, match="ran on without end"):
        collect(endless)
    assert stopped.wait(30)

    released = threading.Event()
    monkeypatch.setattr(bounded, "LONGEST_WAIT", 0.05)
    with pytest.raises(MonitorError, match="did not finish"):
        collect(lambda: [released.wait(30) and "late"])
    released.set()


TERMS = """<html><head><title>Acme terms</title></head><body><main><h1>Acme terms</h1>
<ul><li>Refunds</li><li>Pets</li></ul>
<h2>3. Refunds</h2><p>You get your money within 14 days.</p>
<h2>Aboard</h2><p><b>Pets</b></p><p>Dogs must be kept on a lead at all times.</p>
<h2>Luggage</h2><p>These may not be brought aboard:</p>
<ul><li>Fuel cans</li><li>Power banks</li></ul>
<p>Ask the crew if you are in any doubt about an item, before you come aboard with it.</p>
<h2>Moorings</h2><table><tr><th>Berth</th><th>Depth</th></tr><tr><td>North</td><td>4 m</td></tr>
<tr><td>South</td><td>6 m</td></tr></table>
<h2>停车</h2><p>每辆车每天20元。</p></main></body></html>"""


def test_without_a_model_a_fact_comes_with_its_place_or_not_at_all(monitor, tmp_path):
    (tmp_path / "terms.html").write_text(TERMS, "utf-8")
    cases = {
        "What is the refund policy?": ["Refunds: You get your money within 14 days."],
        "退款": ["Refunds: You get your money within 14 days."],
        "pets": ["Pets: Dogs must be kept on a lead at all times."],
        "power banks": ["These may not be brought aboard: Power banks"],
        "depth of the south berth": ["Berth: South | Depth: 6 m"],
        "停车多少钱？": ["停车：每辆车每天20元。"],
        "What is Globex's refund policy?": [],
        "price of bananas": [],
        "power station": [],
    }
    for query, facts in cases.items():
        rows = monitor("facts", query, "terms.html", "--json").rows[:-1]
        assert [row["extracted_info"] for row in rows] == facts, query
