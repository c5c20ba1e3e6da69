import csv
import datetime as dt
import json

import pytest
from sqlalchemy import func, select

from indexer.scans import stored_features
from indexer.scans.pending import end_lost_scans, run_pending
from indexer.storage.tables.scans import ScanFeature
from model.runtime.progress import quietly
from tests.support.scans import programme
from tests.support.service import ADMIN, post_file, samesong


@pytest.fixture
def show(tmp_path):
    return programme(tmp_path / "show.wav", 4, 1)


def worked(client, catalogue, scan):
    """The scan, once this process has done what a worker would."""
    run_pending(catalogue, scan["job_id"], quietly)
    return client.get(f"/scans/{scan['id']}").json()


def kept(client, path, **fields):
    return post_file(client, "/scans", path, data=fields, headers=ADMIN).json()


def stored_parts(catalogue):
    with catalogue.database.reading() as session:
        return session.scalar(select(func.count()).select_from(ScanFeature))


def test_a_readers_scan_is_answered_as_a_record_but_not_kept(client, catalogue, show):
    printed = json.loads(samesong("scan", show, "--json", "--no-keep").stdout)
    assert client.post("/scans", files={"file": b""}).status_code == 422
    queued = post_file(client, "/scans", show)
    address = f"/scans/{queued.json()['id']}"
    assert (queued.status_code, queued.json()["status"]) == (202, "queued")
    assert client.get(f"{address}/csv").status_code == 409

    before = worked(client, catalogue, queued.json())
    client.patch("/tracks/4", json={"work_id": "W"}, headers=ADMIN)
    client.delete("/tracks/4", headers=ADMIN)
    after = client.get(address).json()

    assert (before["status"], before["kept"]) == ("succeeded", False)
    for answer in (printed, after):
        assert answer["gaps"] == before["gaps"]
        assert [m["alignment"] for m in answer["matches"]] == [
            m["alignment"] for m in before["matches"]
        ]
    tracks = [match["track"] for match in after["matches"]]
    assert [(t["id"], t["title"], t["work_id"], t["deleted"]) for t in tracks] == [
        (4, "tune 4", "W", True),
        (1, "tune 1", None, False),
    ]
    rows = csv.DictReader(client.get(f"{address}/csv").text.splitlines())
    assert [row["title"] for row in rows if row["kind"] == "match"] == ["tune 4", "tune 1"]
    assert 'TRACK 02 AUDIO\n    TITLE "tune 1"' in client.get(f"{address}/cue").text
    lists = ("/scans", "/report", "/report/plays", "/finds", "/finds?status=sure")
    assert [client.get(path).json()["total"] for path in lists] == [0] * 5
    assert client.get(f"/finds/{after['matches'][0]['id']}").status_code == 404
    assert (client.get(f"{address}/audio").status_code, stored_parts(catalogue)) == (410, 0)


def test_an_admins_scan_is_kept_once_and_can_be_renamed_and_deleted(client, catalogue, show):
    scan = worked(client, catalogue, kept(client, show, name="Café", date="2026-12-24"))
    address = f"/scans/{scan['id']}"
    assert kept(client, show) == scan
    assert client.get("/scans?q=cafe&until=2026-12-24").json()["items"][0]["match_count"] == 2
    assert client.get("/report").json()["plays"] == 2

    client.patch(address, json={"date": "2026-12-25"}, headers=ADMIN)
    assert client.get("/scans?until=2026-12-24").json()["total"] == 0
    repeat = kept(client, show, repeat="true")
    assert (repeat["name"], repeat["date"]) == ("show.wav", str(dt.date.today()))
    assert [one["status"] for one in client.get("/scans").json()["items"]] == [
        "queued",
        "succeeded",
    ]

    samesong("scans", "delete", repeat["id"][:8])
    assert client.delete(address, headers=ADMIN).status_code == 204
    assert client.get(address).status_code == 404
    assert (client.get("/report").json()["plays"], stored_parts(catalogue)) == (0, 0)


def test_a_cancelled_scan_can_be_taken_up_and_a_cancelled_check_loses_nothing(
    client, catalogue, show
):
    scan = kept(client, show)
    address = f"/scans/{scan['id']}"
    assert client.delete(address, headers=ADMIN).json()["status"] == "cancelled"
    assert worked(client, catalogue, scan)["matches"] is None

    done = worked(client, catalogue, client.post(f"{address}/recheck", headers=ADMIN).json())
    assert (done["status"], done["match_count"]) == ("succeeded", 2)
    assert client.post(f"{address}/recheck", headers=ADMIN).json()["status"] == "queued"
    assert client.delete(address, headers=ADMIN).json() == done


def test_the_scanned_side_is_heard_by_ranges(client, show, monkeypatch):
    monkeypatch.setattr(stored_features, "PART_BYTES", 50_000)
    address = f"/scans/{kept(client, show)['id']}/audio"
    whole = client.get(address)
    size = len(whole.content)
    assert (whole.headers["content-type"], size > 150_000) == ("audio/mpeg", True)
    parts = {"49999-100000": (49_999, 100_001), "50000-": (50_000, size), "-7": (size - 7, size)}
    for wanted, (start, end) in parts.items():
        part = client.get(address, headers={"Range": f"bytes={wanted}"})
        assert (part.status_code, part.content) == (206, whole.content[start:end])
        assert part.headers["content-range"] == f"bytes {start}-{end - 1}/{size}"
    assert client.get(address, headers={"Range": f"bytes={size}-"}).status_code == 416


def test_scans_whose_jobs_are_gone_are_settled(client, catalogue, show):
    own, readers = kept(client, show), post_file(client, "/scans", show).json()
    assert end_lost_scans(catalogue) == 0
    client.app.state.jobs._client.delete_workflows([own["id"], readers["id"]])
    assert "job is gone" in client.get(f"/scans/{own['id']}").json()["error"]

    assert [end_lost_scans(catalogue), end_lost_scans(catalogue)] == [2, 0]

    assert client.get(f"/scans/{readers['id']}").status_code == 404
    again = client.post(f"/scans/{own['id']}/recheck", headers=ADMIN).json()
    assert worked(client, catalogue, again)["match_count"] == 2
