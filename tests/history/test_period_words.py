from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.history.period_words import in_words, take_period
from monitor.research.subject import subject_in
from monitor.text.translation import Translator

ZONE = ZoneInfo("America/New_York")
THURSDAY = datetime(2026, 12, 17, 22, tzinfo=ZONE)
PERIODS = {
    "17 Dec 2026": ["today's", "since midnight", "今天"],
    "16 Dec 2026": ["yesterday", "on Wednesday", "on the 16th", "a day ago", "昨天", "周三"],
    "16 Dec 2026 18:00 to 17 Dec 2026 06:00": ["last night", "昨晚"],
    "14 Dec 2026 to 17 Dec 2026": ["this week", "since Monday", "after 13 Dec", "这周", "14号以来"],
    "7 Dec 2026 to 13 Dec 2026": ["last week", "Dec 7-13", "between 7 and 13 December", "上周"],
    "10 Dec 2026": ["last Thursday", "a week ago today", "on 2026-12-10", "上周四", "十二月十日"],
    "12 Dec 2026 to 13 Dec 2026": ["over the weekend", "上周末"],
    "14 Dec 2026 22:00 to 17 Dec 2026": ["in the last 3 days", "past 72h", "最近三天"],
    "1 Nov 2026 to 30 Nov 2026": ["in November", "last month", "Nov 2026", "11月份", "上个月"],
    "21 Nov 2026 to 30 Nov 2026": ["at the end of November", "late last month", "11月底"],
    "1 Oct 2026 to 7 Oct 2026": ["in the first week of October", "10月1日到7日"],
    "1 May 2026 to 31 May 2026": ["in May"],
    "1 Dec 2025 to 31 Dec 2025": ["last December", "去年12月"],
    "25 Dec 2025": ["on 25 December"],
    "20 Nov 2026 to 2 Dec 2026": ["from Nov 20 to Dec 2", "11月20日至12月2日"],
    "1 Jul 2026 to 30 Sep 2026": ["in Q3", "last quarter", "第三季度"],
    "1 Nov 2026 to 17 Dec 2026": ["than in November", "比上个月"],
    "Until 30 Sep 2026": ["before October", "10月之前"],
    "1 Nov 2026 to 16 Dec 2026": ["since last month, until yesterday"],
}


def test_a_period_is_read_by_the_readers_calendar():
    for shown, phrases in PERIODS.items():
        for phrase in phrases:
            period, rest = take_period(f"Acme {phrase} fees", THURSDAY)
            words = in_words(period, THURSDAY, Translator("en", ZONE))
            assert (words, rest.replace(",", "").split()) == (
                f"{shown} (America/New_York)",
                ["Acme", "fees"],
            ), phrase


def test_the_day_on_which_clocks_go_back_is_whole():
    period, _ = take_period("yesterday", datetime(2026, 11, 2, 9, tzinfo=ZONE))
    assert round(period.until.timestamp() - period.since.timestamp()) == 25 * 3600


def test_what_a_page_says_is_no_period():
    for question in [
        "May I march?",
        "Did the deadline move to March 15?",
        "a refund within 30 days",
        "$12.50 for the 3rd party",
        "提前30天通知",
        "截止日期改到3月15日",
        "1号公路每周一次",
        "目前天气",
        "What changes in 2027?",
        "2026年度认定",
        "overnight parking",
    ]:
        period, rest = take_period(question, THURSDAY)
        assert (period.since, period.until, rest) == (None, None, question)


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            [
                *(phrase for phrases in PERIODS.values() for phrase in phrases),
                *("9999", "0000", "31", "last", "ago", "years", "on", "to", "'S"),
                *"0-/年月前〇İ½٣\u0301🙂",
            ]
        ),
        max_size=5,
    ),
    st.sampled_from(["", " "]),
)
def test_any_question_can_be_read(parts, space):
    period, rest = take_period(space.join(parts), THURSDAY)
    in_words(period, THURSDAY, Translator("en", ZONE))
    assert all(end.astimezone(UTC) for end in (period.since, period.until) if end)
    assert all(term.index_terms for term in subject_in(rest).terms)
