"""Made-up events, and the channels to send them through."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from monitor.config.channels import ChannelSettings, SmtpSettings
from monitor.domain.changes import ChangeUnit
from monitor.domain.events import (
    ChangeDetected,
    DigestReady,
    Source,
    SubscriptionFailing,
    held_back_from,
)
from monitor.domain.summary import PointSource, Summary, SummaryResponse, importance_of
from monitor.notify.channel import Envelope
from monitor.notify.registry import open_channel
from tests.support.clock import FakeClock

NOW = datetime(2026, 1, 5, 8, 0, tzinfo=UTC)
SETTINGS = TypeAdapter(ChannelSettings)


@dataclass
class Told:
    """A key point and the one unit behind it."""

    headline: str
    unit: ChangeUnit
    text: str = ""
    importance: int = 3
    kind: str = "story"


def item(title, url=None, text="", importance=3):
    unit = ChangeUnit("added", None, title, (url,) if url else (), title=title)
    return Told(title, unit, text, importance, "item")


def edit(headline, old, new, text="", importance=3):
    return Told(headline, ChangeUnit("changed" if new else "deleted", old, new), text, importance)


def rest(text="1 more change"):
    return Told(text, ChangeUnit("changed", "a term", "one term"), importance=1, kind="rest")


def change(
    *points,
    name="Harbour news",
    url="https://harbour.example/news",
    id=7,
    language="en",
    notices=(),
    hours_ago=0,
    held_back=(),
    **response,
):
    extracted = response.get("method") == "extract"
    summary = Summary(
        SummaryResponse(
            content=[point.text or point.headline for point in points],
            key_points=[point.headline for point in points],
            url_list=[list(point.unit.urls) or [url] for point in points],
            word_count=0,
            generated_at=NOW.isoformat(),
            importance=importance_of(max((point.importance for point in points), default=3)),
            **response,
        ),
        tuple(PointSource((n,), p.importance, extracted, p.kind) for n, p in enumerate(points)),
        language,
        held_back=held_back,
    )
    units = tuple(point.unit for point in points)
    at = NOW - timedelta(hours=hours_ago)
    return ChangeDetected(id, Source(name, url), at, units, summary, notices)


def failing(name="Tide tables", error="tides.example answered HTTP 503", stale=False):
    source = Source(name, "https://tides.example/")
    return SubscriptionFailing(source, NOW, NOW - timedelta(hours=9), error, 9, stale)


def digest(*changes, **more):
    more.setdefault("held_back", held_back_from(changes))
    return DigestReady(NOW, NOW - timedelta(days=1), changes, **more)


def many_changes(count, text="Details follow. ", points=2):
    return [
        change(
            *(
                item(f"Notice N{n}x{p}E", f"https://s{n % 40}.example/{n}/{p}", text)
                for p in range(points)
            ),
            name=f"Source {n % 40}",
            id=n + 1,
        )
        for n in range(count)
    ]


def envelope(event, language=None, recipient=None, zone="UTC", **more):
    return Envelope("msg_1", event, recipient, language, ZoneInfo(zone), **more)


def channel(smtp=None, clock=None, **settings):
    smtp = SmtpSettings.model_validate(smtp) if smtp else None
    return open_channel(SETTINGS.validate_python(settings), smtp, clock or FakeClock())


def deliver(channel, envelope):
    return [channel.send(envelope, part, n) for n, part in enumerate(channel.parts(envelope))]


def english_digest():
    story = "Shore power becomes mandatory for cruise ships in 2027"
    terms = (
        "These terms apply to every berth holder at the marina, and to their guests and crew. "
        "Fees are billed monthly in advance and are due within fourteen days of the invoice. "
        "You may end the agreement at any time by giving {} days’ written notice to the harbour "
        "office. Deposits are returned once the berth has been inspected and found to be clear, "
        "less any fees that are outstanding on that day."
    )
    return digest(
        change(
            item(
                story,
                "https://port.example/news/shore-power",
                "From 1 January 2027, ships at berth for over two hours must plug in.",
                5,
            ),
            item("North channel closes for dredging, 12–16 January", "https://port.example/n/2"),
            name="Port authority",
            url="https://port.example/news",
            hours_ago=15.4,
        ),
        change(
            edit(
                "Monthly mooring drops to $149",
                "Month mooring | up to 12 m | $199",
                "Month mooring | up to 12 m | $149",
                "A month for a boat of up to 12 m cost $199 before.",
                importance=4,
            ),
            edit("The notice period doubles to 60 days", terms.format(30), terms.format(60)),
            rest(),
            name="Marina prices and terms",
            url="https://marina.example/prices",
            id=8,
            hours_ago=11.2,
        ),
        change(
            item(
                "From 2027, shore power is mandatory for cruise ships", "https://weekly.example/1"
            ),
            item("Ferry operator orders two electric vessels", "https://weekly.example/2026/ferry"),
            name="Shipping Weekly",
            url="https://weekly.example/",
            id=9,
            hours_ago=2.5,
            method="extract",
            notices=("items_may_be_missed",),
            held_back=("Regatta results", "A harbour master retires"),
        ),
        failing=(failing(),),
        ignored_count=41,
    )


def chinese_digest():
    story = "邮轮靠港自2027年起须使用岸电"
    return digest(
        change(
            item(
                story,
                "https://port.example/n/1",
                "靠泊超过两小时的邮轮须接用岸电，违者将被处罚。",
                5,
            ),
            item("北航道1月12日至16日封航疏浚", "https://port.example/n/2"),
            name="港务局公告",
            url="https://port.example/news",
            language="zh",
            hours_ago=15.4,
        ),
        change(
            edit(
                "月度泊位费降至1490元",
                "月度泊位 | 12米以内 | 1990元",
                "月度泊位 | 12米以内 | 1490元",
                "12米以内的船艇，此前为每月1990元。",
                4,
            ),
            edit("冬季免费停泊取消", "每年12月至次年2月，年度会员可免费停泊。", None),
            name="游艇码头价目",
            url="https://marina.example/prices",
            language="zh",
            id=8,
            hours_ago=11.2,
        ),
        change(
            item(story, "https://weekly.example/2026/1"),
            item("轮渡公司订购两艘纯电动客船", "https://weekly.example/2026/2"),
            name="航运周刊",
            url="https://weekly.example/",
            language="zh",
            id=9,
            hours_ago=2.5,
            method="extract",
            status="error",
            error_message="the model did not answer within 60 s",
        ),
        failing=(failing("潮汐表"),),
        ignored_count=41,
        irrelevant_count=2,
    )
