"""changedetection.io's settings one by one, in the single file of its older versions."""

import io
import json
import struct
import zipfile

import pytest

URL = "https://example.com/a"
WORKDAY = {"enabled": True, "start_time": "09:00", "duration": {"hours": "8", "minutes": "00"}}


def store(*watches, requests=None, **application):
    watching = {str(n): {"url": URL, **watch} for n, watch in enumerate(watches)}
    settings = {"requests": requests or {}, "application": application}
    return json.dumps({"watching": watching, "settings": settings})


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def hourly_on(**days):
    return {"time_between_check": {"hours": 1}, "time_schedule_limit": {"enabled": True, **days}}


@pytest.mark.parametrize(
    ("watch", "expected", "note"),
    [
        ({"tag": "a, b", "minutes_between_check": 5}, {"tags": ["a", "b"], "every": "5m"}, ""),
        (hourly_on(monday=WORKDAY, sunday=WORKDAY), {"cron": "0 9-16 * * 0,1"}, ""),
        (
            hourly_on(monday=WORKDAY, friday=WORKDAY | {"start_time": "10:00"}),
            {"every": "1h"},
            "this weekly schedule: no equivalent",
        ),
        ({"include_filters": ["xpath1://a", "b"]}, {"select": ["//a", "b"]}, ""),
        ({"include_filters": ["jq:.a", "jq:.b|length"]}, {}, "the whole page is watched"),
        ({"include_filters": ["json:$.a"], "content-type": "text/html"}, {}, "the filter json:"),
        ({"subtractive_selectors": [".ad"], "content-type": "application/rss+xml"}, {}, ""),
        ({"trigger_text": ["In stock"]}, {"keywords": ["*In stock"]}, "the change itself must"),
        ({"extract_lines_containing": ["$5 (net)"]}, {"keywords": ["*$5 (net)"]}, ""),
        ({"llm_intent": "only fees"}, {"goal": "only fees"}, ""),
        (
            {"body": "{% now 'utc' %}"},
            {"method": "GET", "body": "{% now 'utc' %}", "paused": True},
            "Jinja",
        ),
        ({"proxy": "home"}, {"paused": True}, "its proxy home is not defined"),
        ({"notification_urls": ["json://s3cret@host"]}, {}, "channel of type apprise"),
        (
            {
                "include_filters": [".fee"],
                "conditions": [{"field": "extracted_number", "operator": "<", "value": "9"}],
            },
            {"select": [".fee"], "track": ".fee", "when": {"below": "9"}},
            "passes the limit",
        ),
        (
            {"conditions": [{"field": "word_count", "operator": ">", "value": "9"}]},
            {},
            "these conditions: no equivalent",
        ),
        (
            {
                "processor": "restock_diff",
                "restock_settings": {"in_stock_processing": "in_stock_only"},
            },
            {"when": {"back_in_stock": True}},
            "",
        ),
        (
            {
                "fetch_backend": "html_webdriver",
                "browser_steps": [
                    {"operation": "Goto site"},
                    {"operation": "Click element if exists", "selector": "#ok"},
                    {"operation": "Wait for text", "optional_value": 'a "b"'},
                    {"operation": "Choose one"},
                ],
            },
            {
                "browser": True,
                "steps": [
                    {"if_shown": "#ok", "then": [{"click": "#ok"}]},
                    {"wait": r':text("a \"b\"")'},
                ],
            },
            "",
        ),
    ],
)
def test_a_setting(importing, watch, expected, note):
    report = importing.text(store(watch), name="url-watches.json")
    assert importing.entries == {URL: {"url": URL, **expected}}
    assert note in report
    assert (f"{URL}:\n" in report) == bool(note)
    assert "s3cret" not in report


def test_global_settings_are_inherited(importing):
    requests = {
        "jitter_seconds": 5,
        "timeout": 20,
        "extra_proxies": [{"proxy_name": "p", "proxy_url": "http://127.0.0.1:1"}],
    }
    watches = {"title": "a"}, {"title": "b", "proxy": "no-proxy"}
    importing.text(store(*watches, requests=requests, all_muted=True), name="url-watches.json")
    shared = {"url": URL, "jitter": "5s", "timeout": "20s", "notify": []}
    assert importing.entries == {
        "a": {"name": "a", **shared, "proxy": "http://127.0.0.1:1"},
        "b": {"name": "b", **shared},
    }


def test_a_damaged_watch_blocks_no_other(importing):
    files = {
        "data/changedetection.json": store(
            {"title": "a\n\x1b\ud800"}, {"headers": 3}, {"url": None}
        ),
        "data/x/watch.json": "{",
        "data/y/watch.json": "[" * 100_000,
    }
    report = importing.text(zipped(files))
    assert list(importing.entries) == ["a ?"]
    assert "watch x: skipped: its watch.json is damaged" in report
    assert "4 skipped" in report


def declaring(size, archive):
    """The archive, with another unpacked size in its last member's directory entry."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def test_zip_bombs_are_refused_unread(importing):
    main = {"changedetection.json": store({})}
    bomb = zipped(main | {"x/watch.json": " " * 2**20})
    assert "unpacked, holds more than 128 MB" in importing.text(declaring(2**31, bomb), status=2)
    assert "Bad CRC" in importing.text(declaring(10, bomb), status=2)
    assert "other than deflate" in importing.text(zipped(main, zipfile.ZIP_BZIP2), status=2)
    assert "not a changedetection.io backup" in importing.text(zipped({"a": ""}), status=2)

    importing.text(declaring(2**31, zipped(main | {"x/snapshot.txt": "never read"})))
    assert list(importing.entries) == [URL]
