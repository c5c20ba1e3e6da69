"""An operator's bad day."""

import os
import resource
import subprocess
from contextlib import closing

import pytest

from indexer.catalogue import Catalogue
from indexer.check import check
from indexer.storage.settings import Settings
from tests.support.databases import fresh_database_url
from tests.support.endurance import kill_at_random, soak
from tests.support.models import random_vinet, write_works
from tests.support.music import COVERED, all_tracks, matches
from tests.support.service import (
    ADMIN,
    finished,
    post_file,
    run,
    samesong,
    server,
    started,
)


def test_kills_lose_nothing(settings, tmp_path):
    assert kill_at_random(settings, tmp_path, kills=6, seed=0)["kills"] == 6


def test_requests_leave_no_file_open_or_behind(catalogue, settings, tmp_path):
    figures = soak(settings, tmp_path, requests=120)
    assert (figures["files left"], figures["more open files"]) == (0, 0)


def test_two_indexers_at_once_store_each_track_once(settings, tmp_path):
    works = write_works(tmp_path / "works", 10)
    with started("index", works) as first, started("index", works) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    with closing(Catalogue(settings)) as catalogue:
        assert len(all_tracks(catalogue)) == 20
        assert list(check(catalogue)) == []


def test_two_servers_and_a_worker_agree(catalogue, settings, cover, tmp_path):
    """With PostgreSQL each has a data folder of its own, as on three machines."""

    def own(name):
        return os.environ | (
            {"SAMESONG_DATA_DIR": str(tmp_path / name)} if settings.database_url else {}
        )

    def answers():
        first, second = (post_file(client, "/identify", cover).json() for client in (one, two))
        assert first == second
        return first["model"], [c["track"]["id"] for c in first["candidates"] if c["is_match"]]

    catalogue.models.add("vinet", random_vinet())
    with (
        server("--no-jobs", env=own("a")) as one,
        server("--no-jobs", env=own("b")) as two,
        started("worker", env=own("c")),
    ):
        assert answers()[1] == [COVERED]
        post_file(one, "/tracks", cover, headers=ADMIN)
        assert answers()[1] == [7, COVERED]
        two.delete(f"/tracks/{COVERED}", headers=ADMIN)
        assert answers()[1] == [7]
        one.post("/admin/models/vinet/activate", headers=ADMIN)
        assert answers() == ("vinet", [7])
        job = finished(one, post_file(two, "/scans", cover).json())
        assert [match["track_id"] for match in job["result"]["matches"]] == [7]


def test_a_full_disk_is_a_clear_error_and_the_next_run_finishes(
    catalogue, settings, cover, tmp_path
):
    """A limit on the size of files fails writes as a full disk does."""
    if settings.database_url:
        pytest.skip("the database's disk is the server's")
    works = write_works(tmp_path / "works", 10)
    catalogue.close()

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    failed = samesong("index", works, status=1, preexec_fn=full)
    assert failed.stderr.startswith("error: the database cannot be used")
    assert failed.stderr.count("\n") == 1
    assert samesong("index", works).stdout.endswith(" 0 failed\n")
    assert len(all_tracks(catalogue)) == 26
    assert list(check(catalogue)) == []

    with server("--no-jobs") as client:
        pid, limit = client.server_process.pid, resource.RLIMIT_FSIZE
        resource.prlimit(pid, limit, (1000, resource.RLIM_INFINITY))
        refused = post_file(client, "/tracks", cover, headers=ADMIN)
        assert (refused.status_code, "disk" in refused.json()["detail"]) == (503, True)
        assert client.get("/tracks/1/versions").is_success
        resource.prlimit(pid, limit, (resource.RLIM_INFINITY,) * 2)
        assert post_file(client, "/tracks", cover, headers=ADMIN).status_code == 201


@pytest.fixture
def postgres_control():
    if not (command := os.environ.get("TEST_POSTGRES_CONTROL")):
        pytest.skip("TEST_POSTGRES_CONTROL names no command that stops and starts the server")
    return lambda action: subprocess.run([command, action], check=True)


def test_a_postgresql_restart_is_a_503_and_then_over(postgres_control, catalogue, cover):
    with server() as client:
        finished(client, post_file(client, "/scans", cover).json())  # the worker is connected too
        postgres_control("stop")
        try:
            for path in ("/health", "/tracks/1/versions", "/admin/jobs"):
                response = client.get(path, headers=ADMIN)
                assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
            assert samesong("check", status=1).stderr.startswith(
                "error: the database cannot be used"
            )
        finally:
            postgres_control("start")
        assert post_file(client, "/identify", cover).json()["matched"]
        assert finished(client, post_file(client, "/scans", cover).json())["status"] == "succeeded"


def test_postgresql_is_restored_from_a_dump(catalogue, settings, cover, tmp_path):
    if not settings.database_url:
        pytest.skip("for PostgreSQL")
    url = settings.database_url.get_secret_value()
    run("pg_dump", "--format=custom", "--file", tmp_path / "dump", url)
    with fresh_database_url() as new_url:
        run("pg_restore", "--no-owner", "--dbname", new_url, tmp_path / "dump")
        with closing(
            Catalogue(Settings(data_dir=tmp_path / "new", database_url=new_url))
        ) as restored:
            assert matches(restored, cover) == [COVERED]
            assert list(check(restored)) == []
