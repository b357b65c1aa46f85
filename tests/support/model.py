"""A scripted OpenAI-compatible chat endpoint on a real socket.

    model = ScriptedModel(server)                 # answers every summary request faithfully
    model.script("garbage", api_error(429), ...)  # these answers first, one for each request
    model.default = lambda call: "Hello"          # then this one, for ever

An answer is text, a dict or list (sent as JSON text), a `Says`, an HTTP `Reply`, or a function
from `Call` to any of these. A request with `stream` gets server-sent events.
"""

import json
import re
from collections import deque
from contextlib import nullcontext
from dataclasses import dataclass

from monitor.config.llm import LlmSettings
from monitor.llm.gateway import Gateway
from tests.support.http import Reply

PATH = "/v1/chat/completions"


@dataclass
class Says:
    """With `finish_reason` None, a stream breaks off. With `usage` None, none is reported."""

    text: str
    finish_reason: str | None = "stop"
    usage: tuple[int, int] | None = (100, 20)


class Call:
    def __init__(self, request):
        self.headers = request.headers
        self.body = request.json()
        self.messages = self.body["messages"]
        self.prompt = "\n".join(message["content"] for message in self.messages)
        self.format = self.body.get("response_format", {}).get("type")

    @property
    def lines(self):
        """The numbered changes or notes in the prompt."""
        found = re.findall(r"^\[(\d+)\] (.*)$", self.messages[-1]["content"], re.MULTILINE)
        return {int(number): line for number, line in found}

    @property
    def is_merge(self):
        return self.messages[-1]["content"].startswith(("Notes:", "笔记："))

    @property
    def is_judging(self):
        return '"outside"' in self.messages[0]["content"]


def point(units, summary, headline=None, importance=3):
    return {
        "units": list(units),
        "headline": headline or summary,
        "summary": summary,
        "importance": importance,
    }


def points(*listed, **fields):
    return {"points": list(listed), **fields}


def faithful(call):
    """One point for each change, in the change's own words after "Model says"."""
    if call.is_judging:
        return {"reason": "", "outside": []}
    said = "" if call.is_merge else "Model says "
    return points(
        *(point([n], said + line[:600], "Model headline") for n, line in call.lines.items())
    )


def off_goal(reason, but="\0"):
    """Finds all of the page's changes outside the goal, but those that hold `but`."""

    def answer(call):
        own = (
            n for n, line in call.lines.items() if "A major change" not in line and but not in line
        )
        return {"reason": reason, "outside": list(own)} if call.is_judging else faithful(call)

    return answer


def api_error(status, message="Something went wrong", code=None, headers=None):
    return Reply({"error": {"message": message, "code": code}}, status, headers or {})


class ScriptedModel:
    def __init__(self, server, default=faithful):
        self.base_url = server.url("/v1")
        self.default = default
        self.calls = []
        self._script = deque()
        server[PATH] = self._answer

    def script(self, *answers):
        self._script.extend(answers)

    def settings(self, **changes):
        """The `llm` section that points here."""
        return {"base_url": self.base_url, "model": "scripted", "api_key": "sk-test-key", **changes}

    def gateway(self, clock, **changes):
        return Gateway.from_settings(LlmSettings.model_validate(self.settings(**changes)), clock)

    def _answer(self, request):
        call = Call(request)
        self.calls.append(call)
        answer = self._script.popleft() if self._script else self.default
        if callable(answer):
            answer = answer(call)
        if isinstance(answer, Reply):
            return answer
        if isinstance(answer, dict | list):
            answer = json.dumps(answer, ensure_ascii=False)
        says = answer if isinstance(answer, Says) else Says(answer)
        return _streamed(call, says) if call.body.get("stream") else _whole(call, says)


def _envelope(call, kind, choices, usage=None):
    body = {"id": "chat-1", "object": kind, "created": 0, "model": call.body["model"]}
    if usage:
        counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        body["usage"] = {**counts, "total_tokens": sum(usage)}
    return {**body, "choices": choices}


def _whole(call, says):
    message = {"role": "assistant", "content": says.text}
    choice = {"index": 0, "message": message, "finish_reason": says.finish_reason}
    return Reply(_envelope(call, "chat.completion", [choice], says.usage))


def _streamed(call, says, size=5):
    def event(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return json.dumps(_envelope(call, "chat.completion.chunk", [choice]))

    events = [event({"role": "assistant", "content": ""})]
    events += [
        event({"content": says.text[at : at + size]}) for at in range(0, len(says.text), size)
    ]
    if says.finish_reason:
        events.append(event({}, says.finish_reason))
        if says.usage and call.body.get("stream_options", {}).get("include_usage"):
            events.append(json.dumps(_envelope(call, "chat.completion.chunk", [], says.usage)))
        events.append("[DONE]")
    body = "".join(f"data: {data}\n\n" for data in events).encode()
    return Reply(body, headers={"Content-Type": "text/event-stream"})


class ListMeter:
    def __init__(self):
        self.records = []

    def spent_today(self):
        return sum(r["prompt_tokens"] + r["completion_tokens"] for r in self.records)

    def reserving(self, tokens, budget):
        return nullcontext()

    def record(self, **use):
        self.records.append(use)

    def note_outcome(self, model, failure):
        pass
