from monitor.domain.errors import StoreError
from tests.support.installation import page


def test_a_report_replaces_a_file_only_when_it_is_whole(
    monitor, sqlite_installation, server, tmp_path, monkeypatch
):
    sqlite_installation.configure(subscriptions=[{"name": "fees", "url": server.url()}])
    for fee in (10, 20):
        server["/"] = page(f"A night costs ${fee}.")
        sqlite_installation.check()
    report = ("report", "--since", "2026-01-01", "--output")
    assert "1 change" in monitor(*report, "out.html", "fees").out
    whole = (tmp_path / "out.html").read_text("utf-8")
    assert "<ins>$20</ins>" in whole

    assert "did you mean fees?" in monitor(*report, "out.html", "fee", status=2).err
    assert ".html, .csv or .zip" in monitor(*report, "out.pdf", status=2).err
    assert "cannot write" in monitor(*report, "nowhere/out.csv", status=2).err

    def fail(*_):
        raise StoreError("the database failed")

    monkeypatch.setattr("monitor.history.report.read_capture", fail)
    monitor(*report, "out.html", status=1)
    assert [path.read_text("utf-8") for path in tmp_path.glob("*out.*")] == [whole]
