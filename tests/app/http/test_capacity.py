"""Clients that stall, trickle, crowd and leave; a slow start; large answers and a full disk."""

import os
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import pytest

from app.http import server, upkeep
from app.http.routes import playback as playback_routes
from indexer import playback
from indexer.search import queries
from model.errors import SamesongError
from model.runtime.processes import core_count
from model.runtime.progress import Progress
from tests.support.media import coded, notes
from tests.support.music import COVERED
from tests.support.service import FORM_HEAD, begin_request, post_file, server_here, wait_for


def form(path):
    return FORM_HEAD + path.read_bytes() + b"\r\n--b--\r\n"


def status(connection):
    return int(connection.recv(12).split()[1])


def wait_for_queue(client, length):
    wait_for(lambda: f"requests_waiting {length}.0" in client.get("/metrics").text, 0.01)


@contextmanager
def cores_taken(client, monkeypatch):
    started, ending, versions = threading.Semaphore(0), threading.Event(), queries.versions

    def held(*arguments, **options):
        started.release()
        ending.wait()
        return versions(*arguments, **options)

    monkeypatch.setattr(queries, "versions", held)
    with ThreadPoolExecutor(core_count() + 2) as pool:
        try:
            for _ in range(core_count()):
                pool.submit(client.get, "/tracks/1/versions")
                assert started.acquire(timeout=60)
            yield pool
        finally:
            ending.set()


def test_stalled_uploads_keep_no_one_out(catalogue, cover):
    with server_here(catalogue, max_waiting_requests=2) as client, ExitStack() as uploads:
        for route in ["/identify", "/compare", "/scans", "/playable"] * (core_count() + 2):
            uploads.enter_context(begin_request(client, f"POST {route}"))
        assert post_file(client, "/identify", cover).json()["matched"]
        assert client.get("/tracks/1/versions").is_success
        assert client.get("/tracks/1/audio").is_success


def test_a_stalled_upload_is_dropped_and_a_slow_one_finishes(catalogue, cover):
    body = form(cover)
    with (
        server_here(catalogue, max_upload_pause_seconds=2) as client,
        begin_request(client) as stalled,
        begin_request(client, length=len(body), body=body[:-30]) as slow,
    ):
        for byte in body[-30:]:
            time.sleep(0.1)
            slow.sendall(bytes([byte]))
        assert status(slow) == 200
        answer = stalled.makefile("rb").read()  # to the end, so the server has closed it
        assert answer.startswith(b"HTTP/1.1 408")
        assert b"stood still for 2 seconds" in answer


def test_a_full_queue_answers_503_at_once_and_recovers(catalogue, monkeypatch):
    with server_here(catalogue, max_waiting_requests=2) as client:
        with cores_taken(client, monkeypatch) as pool:
            queued = [pool.submit(client.get, "/tracks/1/versions") for _ in range(2)]
            wait_for_queue(client, 2)
            refused = client.get("/tracks/1/versions")
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert client.get("/health").is_success
            assert client.get("/tracks").is_success
            with begin_request(client) as late, begin_request(client, "POST /tracks") as stranger:
                assert (status(late), status(stranger)) == (503, 401)  # before their bodies
        assert [call.result().status_code for call in queued] == [200, 200]
        assert client.get("/tracks/1/versions").is_success


def test_a_request_whose_client_has_gone_leaves_the_queue(catalogue, cover, monkeypatch):
    body = form(cover)
    with server_here(catalogue) as client:
        with cores_taken(client, monkeypatch):
            with ExitStack() as leaving:
                for _ in range(5):
                    leaving.enter_context(begin_request(client, length=len(body), body=body))
                leaving.enter_context(begin_request(client, "GET /tracks/1/audio", 0, b""))
                wait_for_queue(client, 6)
            wait_for_queue(client, 0)
        for _ in range(core_count() + 1):  # no core was lost
            assert post_file(client, "/identify", cover).json()["matched"]
        metrics = client.get("/metrics").text
    assert f'stage_seconds_count{{stage="decode"}} {core_count() + 1}.0' in metrics
    assert 'request_seconds_count{route="identify",status="499"} 5.0' in metrics


def test_the_server_answers_while_its_first_index_is_built(catalogue, cover, monkeypatch):
    finishing, load = threading.Event(), catalogue.indexes.load

    def slowly(signals, report):
        report(Progress("building the index", 2, 6))
        finishing.wait()
        load(signals, report)

    monkeypatch.setattr(upkeep, "QUIET_START_SECONDS", 2)
    monkeypatch.setattr(catalogue.indexes, "load", slowly)
    with server_here(catalogue) as client:
        progress = {"stage": "building the index", "done": 2, "total": 6}
        wait_for(lambda: client.get("/health").json()["progress"] == progress, 0.01)
        for refused in (client.get("/health"), client.get("/tracks/1/versions")):
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert "building the index, 2 of 6" in refused.json()["detail"]
        assert client.get("/tracks").json()["total"] == 6
        finishing.set()
        wait_for(lambda: client.get("/health").is_success, 0.01)
        best = post_file(client, "/identify", cover).json()["candidates"][0]
        assert best["track"]["id"] == COVERED


def test_playable_sound_is_sent_from_disk_and_then_deleted(catalogue, settings):
    small = coded(notes(1, 600)[None], "wav", "pcm_u8", 4000)
    with server_here(catalogue) as client:
        tracemalloc.start()
        try:
            with client.stream("POST", "/playable", files={"file": small}) as answer:
                sent_bytes = sum(map(len, answer.iter_raw()))
            _, peak_bytes = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak_bytes < sent_bytes / 2
        with client.stream("POST", "/playable", files={"file": small}) as abandoned:
            assert next(abandoned.iter_raw()).startswith(b"fLaC")
        wait_for(lambda: not list(settings.data_dir.glob("playback/*")))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_playing_on_a_full_disk_names_the_disk(client, cover, monkeypatch):
    for module in (playback, playback_routes):
        monkeypatch.setattr(module, "beside", lambda _: nullcontext(Path("/dev/full")))
    for response in (client.get("/tracks/1/audio"), post_file(client, "/playable", cover)):
        assert (response.status_code, response.json()["detail"]) == (
            503,
            "the server's disk is full",
        )


def test_two_servers_cannot_share_a_port():
    with server.listen("127.0.0.1", 0) as first:
        first.listen()
        with pytest.raises(SamesongError, match="cannot listen"):
            server.listen(*first.getsockname())
