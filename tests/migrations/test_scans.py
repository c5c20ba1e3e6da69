import sqlite3
from contextlib import closing

import pytest

from indexer.catalogue import Catalogue
from indexer.jobs.queue import Jobs
from indexer.scans.keeping import recheck
from indexer.scans.pending import run_pending
from model.runtime.progress import quietly
from model.signals.music.stored_cqt import CQT
from tests.migrations.test_formats import unpacked
from tests.support.music import as_audio, tune
from tests.support.service import ADMIN, client_with


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_a_finished_scan_is_converted_once(revision):
    settings = unpacked(revision)
    with closing(Jobs(settings)) as jobs:
        (job,) = jobs.latest(None, ["scan"])
    (stored,) = job.result["matches"]
    with closing(Catalogue(settings)) as catalogue, client_with(catalogue) as client:
        (listed,) = client.get("/scans").json()["items"]
        assert (listed["id"], listed["date"]) == (job.id, str(job.created_at.astimezone().date()))
        (match,) = client.get(f"/scans/{job.id}").json()["matches"]
        assert match["confidence"] == stored["verdict"]["confidence"]
        (row,) = client.get("/report").json()["items"]
        end = round(stored["verdict"]["alignment"]["query_end_seconds"], 2)
        assert (row["title"], row["version_plays"], row["seconds"]) == ("tune 4", 1, end)
        assert client.post(f"/scans/{job.id}/recheck", headers=ADMIN).status_code == 409
        client.delete(f"/scans/{job.id}", headers=ADMIN)
    with closing(Catalogue(settings)) as catalogue, client_with(catalogue) as client:
        assert client.get("/scans").json()["total"] == 0


def test_a_waiting_scan_still_runs_and_a_lost_track_is_marked():
    settings, cqt = unpacked("0002"), as_audio(tune(2, take=1).samples).features[CQT]
    with closing(sqlite3.connect(settings.sqlite_path)) as old, old:
        old.execute("PRAGMA foreign_keys = ON")
        old.execute("DELETE FROM tracks WHERE id = 3")
        old.execute("INSERT INTO pending_scans VALUES ('waiting', ?)", [cqt])
    with closing(Jobs(settings)) as jobs:
        jobs.submit("scan", {"warnings": ["damaged"]}, "waiting")

    with closing(Catalogue(settings)) as catalogue, client_with(catalogue) as client:
        assert client.get("/scans/waiting").json()["status"] == "queued"
        run_pending(catalogue, "waiting", quietly)
        scan = client.get("/scans/waiting").json()
        assert [match["track"]["id"] for match in scan["matches"]] == [2]
        assert scan["query"]["warnings"] == ["damaged"]
        plays = client.get("/report/plays").json()["items"]
        assert {(play["track_id"], play["deleted"]) for play in plays} == {(2, False), (3, True)}
        for listed in client.get("/scans").json()["items"]:
            assert client.get(f"/scans/{listed['id']}/cue").is_success


def test_a_kept_scan_is_reported_on_and_checked_again():
    with closing(Catalogue(unpacked("0006"))) as catalogue, client_with(catalogue) as client:
        (scan,) = client.get("/scans").json()["items"]
        (match,) = client.get(f"/scans/{scan['id']}").json()["matches"]
        start, end = (match["alignment"][f"query_{edge}_seconds"] for edge in ("start", "end"))
        (before,) = client.get("/report/plays").json()["items"]
        assert (before["find_id"], before["seconds"]) == (match["id"], round(end - start, 2))
        recheck(catalogue, scan["id"])
        (after,) = client.get("/report/plays").json()["items"]
    assert (after["track_id"], after["relation"]) == (4, "same_recording")  # uploaded since
    assert after["seconds"] == pytest.approx(before["seconds"], abs=2)
