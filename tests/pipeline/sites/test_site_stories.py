from monitor.history.inbox import InboxFilter, count_unread, list_changes, open_change
from monitor.history.spots import list_doubts
from monitor.manage.lessons import confirm_noise, list_lessons, mark_noise, undo_lesson
from monitor.notify.compose import compose
from monitor.notify.lines import plain_text
from monitor.pipeline.check import examine
from monitor.pipeline.digest import next_digest
from monitor.pipeline.record import claim_checks, record
from monitor.pipeline.routing import envelope_for
from monitor.pipeline.summarize import summarize_change
from monitor.store.sites import Sites
from tests.support.changes import find
from tests.support.http import Reply
from tests.support.model import ScriptedModel
from tests.support.sites import name_of, policy

NAMES = ["terms", "privacy", "cookies", "refunds"]
FEE = "Support costs ${} a month."


def show(vendor, footer, names=NAMES, **texts):
    vendor.server["/legal/"] = policy("Legal", links=NAMES, footer=footer)
    for name in names:
        vendor.server[f"/legal/{name}"] = policy(name, texts.get(name, ""), footer=footer)


def with_channels(vendor, **more):
    channels = {"hook": {}, "daily": {"digest": "08:00"}, **more}
    for name, keys in channels.items():
        vendor.server[f"/{name}"] = Reply("ok")
        keys.update(type="webhook", url=vendor.server.url(f"/{name}"))
    vendor.installation.configure(channels=channels)


def alerts(vendor, channel="hook"):
    return [one.json()["data"] for one in vendor.server.received(f"/{channel}")]


def digest_lines(runtime):
    envelope = envelope_for(runtime.settings, "daily", "id", next_digest(runtime, "daily"))
    return [line.split(" · ")[0] for line in plain_text(compose(envelope)).splitlines()]


def next_round(vendor):
    vendor.installation.clock.advance(hours=1)
    return vendor.news()


def test_the_same_edit_is_one_story_and_a_page_leads_with_its_own(vendor_on_each_database):
    vendor = vendor_on_each_database
    model = ScriptedModel(vendor.server)
    with_channels(vendor)
    vendor.installation.configure(llm=model.settings())
    show(vendor, FEE.format(20), terms="We answer letters.")
    vendor.check()
    show(vendor, FEE.format(30), terms="We answer letters and calls.")
    assert set(next_round(vendor).values()) == {"changed"} and len(vendor.lines) == 5
    for line in vendor.lines:
        assert line["summary"]["method"] == "model"
        assert line["summary"]["url_list"][0] == [line["url"]]
    assert len(model.calls) == 2
    own, shared = sorted(alerts(vendor), key=lambda alert: alert["total_pages"])
    assert (own["total_pages"], shared["total_pages"]) == (1, 5)
    assert "calls" in own["summary"]["content"][0] and "$30" in own["summary"]["content"][1]
    with vendor.installation.runtime() as runtime:
        items = list_changes(runtime, InboxFilter()).items
        assert sorted(item.teaser.page_count for item in items) == [0, 5]
        assert find(runtime, "vendor") == [item.id for item in items], "a story is found once"
        second = list_changes(runtime, InboxFilter(query="30"), before=items[0].id, limit=1)
        assert (second.items, second.next_cursor) == (items[1:], None)
        follower = open_change(runtime, items[0].id).story[-1]
        assert follower.change_id in find(runtime, follower.source.url.rpartition("/")[2])
        assert count_unread(runtime) == 2 and len(open_change(runtime, own["id"]).story) == 5
        lines = digest_lines(runtime)
    assert [line for line in lines if line.startswith("■")] == ["■ vendor"]
    assert {"▸ The same edit on 5 pages, among them", "▸ terms"} <= set(lines)


def test_folding_overlooks_dates_and_the_templates_headings_but_nothing_that_counts(vendor):
    def show_all(day, clause, days, note):
        for at, name in enumerate(names):
            own = f"</p><h2>{headings.get(at, 'Moorings at ' + name[14:])}</h2><p>"
            vendor.server[f"/legal/{name}"] = policy(
                f"{name} | Harbour - Ropes",
                f"Last updated: March {day or at + 1}, 2025",
                clause,
                f"{own}We keep these for {days if at < 2 else 30} days.",
                "Write to us.",
                note,
            )
        before = len(alerts(vendor))
        next_round(vendor)
        return sorted(
            (one["total_pages"], one["summary"]["verdict"]) for one in alerts(vendor)[before:]
        )

    names = [name_of(number) for number in range(8)]
    headings = {0: "Webinars", 1: "Retention"}
    with_channels(vendor, kept={"keywords": ["retention"]}, sued={"keywords": ["arbitration"]})
    vendor.publish(*names)
    court, arbitration = "Disputes go to a court.", "Disputes go to binding arbitration."
    show_all(None, court, 30, "Our office is in Leith.")
    told = show_all(20, arbitration, 730, "Our office is in Leith.")
    assert [pages for pages, _ in told] == [1, 1, 8] and "arbitration" in told[2][1]
    assert "Retention" in told[0][1] and "Webinars" in told[1][1]
    assert [one["pages"][0]["title"] for one in alerts(vendor, "kept")] == [names[1]]
    assert [one["total_pages"] for one in alerts(vendor, "sued")] == [8]
    assert [pages for pages, _ in show_all(21, arbitration, 730, "Our office is in Leith.")] == [8]
    told = show_all(22, arbitration, 730, "Our office is in Dundee.")
    assert [pages for pages, _ in told] == [1, 7] and len(alerts(vendor, "kept")) == 2
    listed = vendor.installation.run("history").stdout
    assert listed.count("changed  ") == 6 and "vendor  7 pages" in listed


def test_a_story_ends_when_it_is_taken_back_and_is_pruned_with_its_last_page(vendor):
    def show_fee(fee, names):
        for name in names:
            vendor.server[f"/legal/{name}"] = policy(name, footer=FEE.format(fee))
        next_round(vendor)
        return len(alerts(vendor))

    with_channels(vendor)
    vendor.installation.configure(retention={"changes": "3d"})
    vendor.publish(*NAMES)
    show_fee(20, NAMES)
    assert [show_fee(30, ["terms"]), show_fee(20, ["terms"]), show_fee(30, ["privacy"])] == [
        1,
        2,
        3,
    ]
    vendor.installation.clock.advance(hours=40)
    assert show_fee(30, ["cookies"]) == 3
    vendor.installation.clock.advance(hours=40)
    next_round(vendor)
    shown = vendor.installation.run("history", "--change", "3").stdout
    assert "$30" in shown and "one story of 2 pages" in shown and "/legal/cookies" in shown


def test_a_late_page_joins_its_story_but_a_later_round_begins_another(vendor):
    with_channels(vendor)
    show(vendor, "Ltd", **dict.fromkeys(NAMES, FEE.format(20)))
    vendor.check()
    show(vendor, "Ltd", NAMES[:3], **dict.fromkeys(NAMES, FEE.format(30)))
    vendor.installation.clock.advance(hours=1)
    with vendor.installation.runtime() as runtime:
        with runtime.database.write() as tx:
            pages = [page for page in tx.subscriptions.pages_of(1) if page.title in NAMES[:3]]
            tx.of(Sites).make_due([page.id for page in pages], runtime.clock.now())
        for page in pages:
            (claim,) = claim_checks(runtime, [page.id], early=True)
            (result,) = record(runtime, [examine(runtime, claim)])
            assert "$30" in summarize_change(runtime, result.change_id).response.verdict
        (item,) = list_changes(runtime, InboxFilter()).items
        assert item.teaser.page_count == 3
    show(vendor, "Ltd", NAMES[:4], **dict.fromkeys(NAMES, FEE.format(30)))
    assert next_round(vendor) == {NAMES[3]: "changed"}
    assert [alert["total_pages"] for alert in alerts(vendor)] == [3, 1]


def test_pages_that_come_and_go_are_named_and_many_are_one_alert(vendor):
    with_channels(vendor, fees={"keywords": ["arbitration"]})
    vendor.publish(*NAMES)
    vendor.check()
    new = [name_of(number) for number in range(6)]
    vendor.publish(*NAMES, *new)
    vendor.server[f"/legal/{new[4]}"] = policy("Disputes", "Disputes go to arbitration.")
    vendor.server["/legal/terms"] = Reply("", 404)
    next_round(vendor)
    assert "New page: Disputes" in [
        one["summary"]["verdict"] for one in vendor.lines if one["summary"]
    ]
    next_round(vendor)
    vendor.server["/legal/terms"] = policy("terms")
    next_round(vendor)
    many, gone, back = (alert["summary"] for alert in alerts(vendor))
    assert (many["verdict"], len(many["key_points"])) == ("6 new pages", 6)
    assert gone["content"] == [
        "Page gone: terms — It said: “This page says what terms means for our customers.”"
    ]
    assert back["content"] == ["Page is back: terms — Its text is unchanged."]
    (wanted,) = alerts(vendor, "fees")
    assert [page["title"] for page in wanted["pages"]] == ["Disputes"]
    with vendor.installation.runtime() as runtime:
        lines = digest_lines(runtime)
    assert {"▸ 6 new pages", "• Page gone: terms", "• Page is back: terms"} <= set(lines)


def test_pages_that_are_back_tell_their_edits(vendor):
    with_channels(vendor, sued={"keywords": ["arbitration"]})
    show(vendor, FEE.format(20))
    vendor.check()
    for name in NAMES[:3]:
        vendor.server[f"/legal/{name}"] = Reply("", 404)
    next_round(vendor)
    next_round(vendor)
    show(vendor, FEE.format(20))
    for name, text in zip(NAMES, ["", "", "Disputes go to binding arbitration."], strict=False):
        vendor.server[f"/legal/{name}"] = policy(name, text, footer=FEE.format(90))
    next_round(vendor)
    shared, own = sorted(one["summary"]["verdict"] for one in alerts(vendor)[3:])
    assert shared.startswith("3 pages are back") and "$90" in shared
    assert own.startswith("Page is back: cookies") and "arbitration" in own
    assert ["arbitration" in one["summary"]["verdict"] for one in alerts(vendor, "sued")] == [True]


def test_a_lesson_on_a_story_holds_for_the_site_and_one_on_a_page_for_that_page(vendor):
    def show_fees(fee, names=NAMES):
        for name in names:
            vendor.server[f"/legal/{name}"] = policy(name, FEE.format(fee))
        return next_round(vendor)

    vendor.publish(*NAMES)
    show_fees(20)
    show_fees(30)
    changed = [line for line in vendor.lines if line["change_id"]]
    with vendor.installation.runtime() as runtime:
        lesson = mark_noise(runtime, changed[-1]["change_id"])
    assert show_fees(40) == show_fees(50) == {}
    with vendor.installation.runtime() as runtime:
        assert [one.id for one in list_lessons(runtime, vendor.state.id)] == [lesson.id]
        undo_lesson(runtime, lesson.id)
    assert show_fees(60, ["terms"]) == {"terms": "changed"}
    with vendor.installation.runtime() as runtime:
        mark_noise(runtime, next(filter(None, (line["change_id"] for line in vendor.lines))))
    assert show_fees(70, ["terms", "privacy"]) == {"privacy": "changed"}


def test_a_doubt_that_pages_share_is_one_row_and_is_settled_for_all(vendor):
    def show_tip(tip):
        for name in NAMES:
            aside = f'</main><div class="footer"><p>Also on {name}</p><p>{tip}</p></div>'
            vendor.server[f"/legal/{name}"] = policy(name).replace("</main>", aside)
        assert set(next_round(vendor).values()) <= {"baseline"}
        return [one for line in vendor.lines for one in line["ignored"] if one["doubtful"]]

    with_channels(vendor)
    vendor.publish(*NAMES)
    show_tip("Coil your ropes neatly")
    assert len(show_tip("Wear a hat in summer")) >= 4
    with vendor.installation.runtime() as runtime:
        (shown,) = list_doubts(runtime, limit=9, subscription_id=vendor.state.id).spots
        (doubt,) = next_digest(runtime, "daily").doubts
        assert len(doubt.examples[0].page_ids) == 4
        confirm_noise(runtime, shown.latest.check_id, shown.latest.position)
    show_tip("Coil your ropes neatly")
    assert show_tip("Wear a hat in summer") == []


def test_the_digest_says_when_a_site_has_no_room(vendor):
    with_channels(vendor)
    vendor.watch(max_pages=2)
    vendor.publish(*NAMES)
    vendor.check()
    with vendor.installation.runtime() as runtime:
        lines = digest_lines(runtime)
    assert lines[lines.index("■ Needs attention") + 1] == (
        "• vendor: It is at its max_pages of 2, so at least 3 more pages are not watched."
    )
