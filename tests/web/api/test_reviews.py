def test_changes_are_reviewed_filtered_and_reported(open_site, installation, fill, clock):
    site = open_site(installation)
    fill(site)

    def edit(change_id, status=200, **body):
        response = site.api.patch(f"/changes/{change_id}/review", json=body)
        assert response.status_code == status, response.text
        return response.json()

    def listed(**filters):
        return [item["id"] for item in site.get("/changes", **filters)["items"]]

    edit(1, flagged=True, owner=" Legal  team ", note="Ask the vendor.")
    reviewed = edit(2, reviewed=True, reviewed_by="Compliance")
    clock.advance(days=3)
    assert edit(2, reviewed=True, owner="Sales") == reviewed | {"owner": "Sales"}
    assert edit(1, 422, flagged=False, note="x" * 4001)["error"]["problems"][0]["key"] == "note"
    edit(1, 422, reviewed_by="Compliance")
    edit(3, 404, flagged=True)

    assert listed(flagged=True) == listed(reviewed=False) == listed(owner="legal TEAM") == [1]
    assert listed(flagged=False) == listed(reviewed=True) == [2]
    assert listed(unread=True) == [1]
    assert listed(since="2026-01-05", until="2026-01-05") == [2, 1]
    assert listed(since="2d") == listed(until="2026-01-04") == []
    assert edit(1, owner=None)["note"] == site.get("/changes/1")["review"]["note"] != ""

    report = site.api.get("/report", params={"tag": "sea", "flagged": True})
    assert report.headers["content-disposition"] == 'attachment; filename="report-2026-01-08.html"'
    assert ("Ask the vendor." in report.text, "north quay" in report.text) == (True, False)
    assert "<td>1 of 2</td>" in report.text
    for wrong in ({"since": "soon"}, {"name": "harbor"}, {"tag": "see"}, {"format": "pdf"}):
        assert site.api.get("/report", params=wrong).status_code == 422
