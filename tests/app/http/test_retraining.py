from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import psutil
import pytest
import torch

from indexer.models.activation import activate
from model import checkpoints
from model.networks.vinet import VINet
from tests.support.models import write_works
from tests.support.music import bundled, index_folder
from tests.support.service import (
    ADMIN,
    client_with,
    finished,
    job_when,
    post_file,
    server,
    started,
    wait_for,
)

NARROW_VINET = {"preset": "vinet", "width": 1, "works_per_batch": 10, "versions_per_work": 2}


@pytest.fixture
def works(empty, tmp_path):
    folder = write_works(tmp_path / "works", 14)
    index_folder(empty, folder, works_from_folders=True)
    return folder


def deaf_model():
    """Its embedding is the same for every track."""
    network = VINet(1)
    torch.nn.init.zeros_(network.layers[-2].weight)
    torch.nn.init.ones_(network.layers[-2].bias)
    return checkpoints.dump(bundled().with_embedder(network))


def write_patterns(folder, works):
    """Features of works whose two versions are one random pattern under different noise."""
    rng = np.random.default_rng(0)
    for work in range(works):
        pattern = np.repeat(rng.random((20, 84)) ** 8, 40, axis=0)
        (folder / str(work)).mkdir(parents=True)
        for take in range(2):
            noisy = pattern + 0.02 * rng.random(pattern.shape)
            noisy.astype("<f2").tofile(folder / str(work) / f"{take}.mm")


def retrain(client, **request):
    response = client.post("/admin/retrain", json=request, headers=ADMIN)
    assert (response.status_code, response.json()["kind"]) == (202, "retrain")
    return response.json()


def active_model(client):
    return client.get("/health").json()["model"]


def refusals(client):
    return [
        model["refusal"] for model in client.get("/admin/models", headers=ADMIN).json()["items"]
    ]


def test_a_real_gain_goes_live_under_load_and_can_be_rolled_back(
    catalogue, music, tmp_path, monkeypatch
):
    activate(catalogue, catalogue.models.add("deaf", deaf_model()).name)
    write_patterns(tmp_path / "patterns", 100)
    monkeypatch.setenv("SAMESONG_DATASETS_DIR", str(tmp_path))
    with server() as client, ThreadPoolExecutor(1) as pool:
        job = retrain(client, dataset="patterns", epochs=1, **NARROW_VINET)
        outcome = pool.submit(finished, client, job)
        answers = []
        while not outcome.done() or answers[-1]["model"] == "deaf" != active_model(client):
            answers.append(post_file(client, "/identify", music / "tune 1.wav").json())
            wait([outcome], timeout=0.5)  # the worker yields to queries, and needs its turn

        job = outcome.result()
        assert (job["status"], job["error"]) == ("succeeded", None)
        assert (job["result"]["promoted"], job["result"]["refusal"]) == (True, None)
        assert job["result"]["works"] == {"training": 65, "validation": 15, "test": 20}
        assert [epoch["epoch"] for epoch in job["epochs"]] == [1]
        assert {answer["model"] for answer in answers} == {"deaf", job["result"]["model"]}
        assert {answer["candidates"][0]["track"]["id"] for answer in answers} == {1}
        late = client.delete(f"/admin/jobs/{job['id']}", headers=ADMIN)
        assert (late.status_code, "too late" in late.json()["detail"]) == (409, True)

        assert client.post("/admin/models/deaf/activate", headers=ADMIN).status_code == 200
        assert (active_model(client), refusals(client)) == ("deaf", [None] * 3)


def test_the_estimate_follows_the_batch_and_starts_nothing(works, empty):
    def estimate(**request):
        return client.post("/admin/retrain/estimate", json=request, headers=ADMIN).json()

    with client_with(empty) as client:
        small, large = (estimate(preset="vinet", width=8, works_per_batch=n) for n in (2, 18))
        assert client.get("/admin/jobs", headers=ADMIN).json()["items"] == []
    # The first layer's output alone, in float32, for each of 64 more crops.
    assert large["memory_bytes"] - small["memory_bytes"] > 64 * (8 * 85 * 378 * 4)
    assert large["seconds"] > 0
    assert large["works"] == {"training": 9, "validation": 2, "test": 3}
    assert large["refusal"] == "3 test works are too few to show a gain; 20 are needed"


def test_a_worse_model_is_kept_aside_until_it_is_asked_for(works, monkeypatch):
    monkeypatch.setenv("SAMESONG_DATASETS_DIR", str(works.parent))
    with server() as client:
        before = active_model(client)
        job = retrain(client, dataset="works", epochs=1, **NARROW_VINET)
        result = finished(client, job)["result"]
        assert result["map"] < result["previous_map"]
        assert (result["promoted"], active_model(client)) == (False, before)
        assert refusals(client) == [None, "it is worse than the model before"]

        switch = client.post(f"/admin/models/{result['model']}/activate", headers=ADMIN)
        assert switch.status_code == 202
        assert finished(client, switch.json())["status"] == "succeeded"
        assert active_model(client) == result["model"]


def test_cancelled_jobs_stop_and_make_way(works, settings):
    with server() as client:
        running, waiting, last = (retrain(client, epochs=epochs) for epochs in (1000, 999, 1))
        assert retrain(client, epochs=1000)["id"] == running["id"]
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
        assert after["result"]["refusal"].startswith("3 test works are too few")


def test_the_server_replaces_a_killed_worker(works):
    with server() as client:
        job = retrain(client, epochs=4)
        job_when(client, job, lambda job: job["epochs"])
        children = psutil.Process(client.server_process.pid).children()
        (worker,) = (child for child in children if child.nice() > psutil.Process().nice())

        worker.kill()

        assert finished(client, job)["status"] == "succeeded"
