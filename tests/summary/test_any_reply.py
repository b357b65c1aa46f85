"""What holds whatever the page says and whatever the model replies."""

import json
from dataclasses import replace

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from monitor.config.llm import LlmSettings
from monitor.domain.changes import ChangeUnit
from monitor.llm.endpoint import Completion, Endpoint
from monitor.llm.gateway import Gateway
from monitor.summary.summarizer import summarize
from monitor.summary.task import SummaryTask
from monitor.text.links import find_urls
from tests.summary.samples import PAGE, covered, names
from tests.support.clock import FakeClock

PAGE_WORDS = [
    "pier",
    "fee",
    "$149",
    "30 days",
    "March 5",
    "岸电泊位",
    "2360万",
    "。",
    ". ",
    "'",
    "\n",
]
INVENTED = ["https://example.net/x", "$777", "七十七天"]
page_text = st.builds(
    lambda words, times: " ".join(words * times),
    st.lists(st.sampled_from(PAGE_WORDS), min_size=1, max_size=6),
    st.sampled_from([1, 1, 8, 90]),
)
model_text = st.lists(
    st.sampled_from([*PAGE_WORDS, *INVENTED, *names(4), "\ud800", "\x00"]) | st.text(max_size=4),
    max_size=8,
).map(" ".join)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | model_text,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["points", "units", "summary", "content", "url_list", "verdict"]), inner
        )
    ),
    max_leaves=6,
)
drafts = st.fixed_dictionaries(
    {
        "units": st.lists(st.integers(-1, 5), max_size=4),
        "headline": model_text,
        "summary": model_text,
        "importance": st.integers(-1, 7),
    }
)
replies = st.one_of(
    st.lists(drafts, max_size=4).map(lambda listed: json.dumps({"points": listed})),
    st.builds(lambda one, said: json.dumps({"points": [one], "verdict": said}), drafts, model_text),
    st.lists(drafts, max_size=4).map(json.dumps),
    any_json.map(json.dumps),
    st.text(max_size=20),
)


class Replaying(Endpoint):
    def __init__(self, answers):
        super().__init__(LlmSettings(), FakeClock())
        self.answers, self.prompts = answers, []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return Completion(self.answers[len(self.prompts) % len(self.answers)])


def unit_of(name, kind, text):
    old = {"added": None, "deleted": f"{name} {text}", "changed": f"open {text}"}[kind]
    new = None if kind == "deleted" else f"{name} {text}"
    return ChangeUnit(kind, old, new, (f"{PAGE}/{name}",))


@settings(max_examples=40, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(st.sampled_from(["added", "changed", "deleted"]), page_text),
        min_size=1,
        max_size=8,
    ),
    st.lists(replies, min_size=1, max_size=4),
    st.sampled_from([2000, 3000, 8000]),
    st.sampled_from([None, "en", "zh"]),
    page_text,
)
def test_no_reply_hides_a_change_or_adds_a_link(changes, answers, limit, language, wishes):
    labels = names(len(changes))
    units = [unit_of(name, *change) for name, change in zip(labels, changes, strict=True)]
    task = SummaryTask(units, PAGE, wishes, language, wishes, wishes, [wishes] * 3)
    task = replace(task, articles={units[0].urls[0]: wishes})
    endpoint, clock = Replaying(answers), FakeClock()
    summary = summarize(task, Gateway((endpoint,), clock, limit, 1, 0), clock)

    response = summary.response
    told = " ".join([response.verdict, *response.content, *response.key_points])
    assert len(response.content) == len(response.key_points) == len(response.url_list)
    assert len(response.content) == len(summary.sources)
    links = {*find_urls(told), *(url for urls in response.url_list for url in urls)}
    assert links <= {PAGE, *(unit.urls[0] for unit in units)}
    assert not any(invention in told for invention in INVENTED)
    assert covered(summary) == list(range(len(units)))
    assert sum(source.kind == "story" for source in summary.sources) <= 7
    assert response.verdict
    assert all(prompt.tokens() + prompt.reply_tokens <= limit for prompt in endpoint.prompts)
    assert "\\u0000" not in json.dumps(response.content)
    response.model_dump_json()


_SMALL = "not may if unless (a) 3. : ; , | … ( ) 不 如 ， ； 、 Inc. Last updated"
SCRAPS = [*PAGE_WORDS, *_SMALL.split()]
scraps = st.lists(st.sampled_from([*SCRAPS, PAGE, "the harbour office asks"]), max_size=70)


@st.composite
def any_unit(draw):
    joint, words = draw(st.sampled_from([" ", " ", ""])), draw(scraps)
    start = draw(st.integers(0, len(words)))
    edited = [*words[:start], *draw(scraps)[:9], *words[start + draw(st.integers(0, 9)) :]]
    kind = draw(st.sampled_from(["added", "deleted", "changed", "changed"]))
    place = st.none() | scraps.map(lambda few: " ".join(few[:5]))
    return ChangeUnit(
        kind,
        None if kind == "added" else joint.join(words).strip() or "x",
        None if kind == "deleted" else joint.join(edited).strip() or "y",
        form=draw(st.sampled_from(["text", "text", "heading", "row", "item"])),
        **{name: draw(place) for name in ("heading", "title", "lead_in", "moved_from")},
    )


@settings(max_examples=100, phases=[Phase.generate])
@given(st.lists(any_unit(), min_size=1, max_size=5))
def test_any_text_gives_a_brief(units):
    response = summarize(SummaryTask(units, PAGE), None, FakeClock()).response
    assert all([response.verdict, *response.key_points, *response.content])
