from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.models import write_works
from tests.support.music import index_folder
from tests.support.service import ADMIN, finished, job_when, post_file, server, started, wait_for


@pytest.fixture
def works(empty, tmp_path):
    folder = write_works(tmp_path / "works", 14)
    index_folder(empty, folder, works_from_folders=True)
    return folder


def retrain(client, **request):
    response = client.post("/admin/retrain", json=request, headers=ADMIN)
    assert (response.status_code, response.json()["kind"]) == (202, "retrain")
    return response.json()


def active_model(client):
    return client.get("/health").json()["model"]


def test_retraining_goes_live_under_load_and_can_be_rolled_back(works):
    with server() as client, ThreadPoolExecutor(1) as pool:
        before = active_model(client)
        outcome = pool.submit(finished, client, retrain(client, epochs=2))
        answers = []
        while not outcome.done() or answers[-1]["model"] == before != active_model(client):
            answers.append(post_file(client, "/identify", works / "work 0" / "0.wav").json())

        job = outcome.result()
        assert (job["status"], job["error"], job["result"]["promoted"]) == ("succeeded", None, True)
        assert job["result"]["works"] == {"training": 9, "validation": 2, "test": 3}
        assert [epoch["epoch"] for epoch in job["epochs"]] == [1, 2]
        assert {answer["model"] for answer in answers} == {before, job["result"]["model"]}
        assert {answer["candidates"][0]["track"]["id"] for answer in answers} == {1}
        assert client.delete(f"/admin/jobs/{job['id']}", headers=ADMIN).status_code == 409

        assert client.post(f"/admin/models/{before}/activate", headers=ADMIN).status_code == 200
        assert active_model(client) == before


def test_a_worse_model_is_kept_aside_until_it_is_asked_for(works, monkeypatch):
    monkeypatch.setenv("SAMESONG_DATASETS_DIR", str(works.parent))
    with server() as client:
        before = active_model(client)
        request = {"preset": "vinet", "width": 1, "epochs": 1, "works_per_batch": 4}
        result = finished(client, retrain(client, dataset="works", **request))["result"]
        assert result["map"] < result["previous_map"]
        assert (result["promoted"], active_model(client)) == (False, before)

        switch = client.post(f"/admin/models/{result['model']}/activate", headers=ADMIN)
        assert switch.status_code == 202
        assert finished(client, switch.json())["status"] == "succeeded"
        assert active_model(client) == result["model"]


def test_cancelled_jobs_stop_and_make_way(works, settings):
    with server() as client:
        running, waiting, last = (retrain(client, epochs=epochs) for epochs in (1000, 1000, 1))
        job_when(client, running, lambda job: job["epochs"])
        for job in (waiting, running):
            assert client.delete(f"/admin/jobs/{job['id']}", headers=ADMIN).is_success

        finished(client, last)

        jobs = client.get("/admin/jobs", headers=ADMIN).json()["items"]
        assert sorted(job["status"] for job in jobs) == ["cancelled", "cancelled", "succeeded"]
        assert len(client.get("/admin/models", headers=ADMIN).json()["items"]) == 2
        wait_for(lambda: not list((settings.data_dir / "runs").iterdir()))


def test_a_job_resumes_after_its_worker_is_killed(works):
    with server("--no-jobs") as client:
        job = retrain(client, epochs=6)
        assert job["status"] == "queued"
        with started("worker"):
            before = job_when(client, job, lambda job: len(job["epochs"]) >= 2)
        assert before["status"] == "running"

        seen = []
        with started("worker"):
            after = job_when(client, job, lambda job: seen.append(len(job["epochs"])))

        assert (after["status"], len(after["epochs"])) == ("succeeded", 6)
        assert min(seen) >= 2
        assert active_model(client) == after["result"]["model"]


def test_the_server_replaces_a_killed_worker(works):
    with server() as client:
        job = retrain(client, epochs=4)
        job_when(client, job, lambda job: job["epochs"])
        children = psutil.Process(client.server_process.pid).children()
        (worker,) = (child for child in children if child.nice() > psutil.Process().nice())

        worker.kill()

        assert finished(client, job)["status"] == "succeeded"
