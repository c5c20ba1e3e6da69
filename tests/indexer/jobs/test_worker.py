import resource
import subprocess
import threading
import time
from contextlib import closing

import pytest

from indexer.errors import StorageError
from indexer.jobs import running
from indexer.jobs.queue import QUEUES, Jobs
from indexer.storage.settings import Settings
from tests.app.http.test_resilience import postgres_control  # noqa: F401
from tests.support.service import ADMIN, finished, job_when, post_file, started, wait_for


def test_the_data_folder_may_have_any_name(tmp_path):
    (folder := tmp_path / "folders" / "a?b#c%20d").mkdir(parents=True)
    with closing(Jobs(Settings(data_dir=folder))) as jobs:
        assert jobs.submit("groups", {}).id == jobs.submit("groups", {}).id
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "jobs.sqlite").stat().st_size


def test_a_roll_back_waits_behind_no_other_kind_of_job():
    assert list(QUEUES.values()).count(QUEUES["activate"]) == 1


def test_a_task_is_started_again_until_patience_ends(settings, monkeypatch):
    monkeypatch.setattr(running, "RETRY_SECONDS", 0)
    monkeypatch.setattr(running, "RETRIES", 2)
    failures = [StorageError("away"), OSError(28, "No space left", "/secret")] * 2 + [
        OSError(28, "")
    ]

    def task(*_):
        if failures:
            raise failures.pop()
        return "done"

    with pytest.raises(StorageError, match=r"^the database or the disk cannot be used; the worker"):
        running.patiently(settings, task)
    assert running.patiently(settings, task) == "done"


def test_jobs_go_on_once_a_full_disk_has_room(client, settings, cover):
    """A limit on the size of files fails writes as a full disk does."""
    if settings.database_url:
        pytest.skip("the database's disk is the server's")
    scan = post_file(client, "/scans", cover, headers=ADMIN).json()
    grouping = client.post("/admin/groups", headers=ADMIN).json()
    with started("worker", stderr=subprocess.PIPE, text=True) as worker:
        for job in (scan, grouping):
            job_when(client, job, lambda job: job["status"] == "running")
        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        unmet = {f"job {job['id']}:" for job in (scan, grouping)}
        while unmet:
            line = next(worker.stderr)
            unmet = {start for start in unmet if start not in line}
        threading.Thread(target=worker.stderr.read, daemon=True).start()
        time.sleep(2)  # in which the grouping's failure cannot be stored
        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

        assert [finished(client, job)["status"] for job in (scan, grouping)] == ["succeeded"] * 2
        assert client.get(f"/scans/{scan['id']}").json()["match_count"] == 1

        client.delete("/tracks/1", headers=ADMIN)
        recheck = client.post("/scans/recheck?since=2000-01-01", headers=ADMIN).json()
        assert finished(client, recheck)["result"] == {"scans": 1}


def test_a_scan_outlasts_a_restart_of_postgresql(postgres_control, client, cover):  # noqa: F811
    scan = post_file(client, "/scans", cover).json()
    with started("worker"):
        job_when(client, scan, lambda job: job["status"] == "running")
        postgres_control("stop")
        time.sleep(10)
        postgres_control("start")
        wait_for(lambda: client.get(f"/scans/{scan['id']}").json().get("match_count") == 1)
