import resource
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import psutil
import pytest

from model.runtime.processes import core_count
from tests.support.service import ADMIN, FORM_HEAD, client_with, post_file, server, wait_for

MEMORY_CAP = 2 << 30  # of each process's data, mapped or not
FORM = {"Content-Type": "multipart/form-data; boundary=b"}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def silence(path, hours, container, **options):
    """One coded frame of eight seconds, over and over."""
    with av.open(str(path), "w", container, container_options=options) as output:
        stream = output.add_stream("flac", 8000, {"frame_size": "64000"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 64000), np.int16), "s16", "mono")
        frame.sample_rate = 8000
        content = bytes(stream.encode(frame)[0])
        for number in range(hours * 450):
            packet = av.Packet(content)
            packet.stream, packet.time_base = stream, Fraction(1, 8000)
            packet.pts = packet.dts = 64000 * number
            output.mux(packet)
    return path


def stating_days(path):
    """The count of samples is the last 36 bits before the checksum in a FLAC file's header."""
    content = bytearray(path.read_bytes())
    content[22:26] = (48 * 3600 * 8000).to_bytes(4, "big")
    path.write_bytes(content)
    return path


def test_days_of_sound_and_endless_uploads_are_refused_under_a_memory_cap(
    settings, tmp_path, monkeypatch
):
    monkeypatch.setenv("SAMESONG_MAX_UPLOAD_MB", "20")
    monkeypatch.setenv("MALLOC_ARENA_MAX", "2")
    bombs = [
        silence(tmp_path / "a", 48, "matroska"),
        stating_days(silence(tmp_path / "b", 1, "flac")),
    ]

    def chunks():
        yield FORM_HEAD
        yield from (bytes(1 << 20) for _ in range(40))

    with server("--no-jobs", preexec_fn=capped) as client:
        for bomb in bombs:
            assert bomb.stat().st_size < 2 << 20
            for route, limit in (("/identify", 3600), ("/scans", 43200)):
                response = post_file(client, route, bomb)
                assert response.status_code == 413
                assert f"limit of {limit} seconds" in response.json()["detail"]
        unstated = silence(tmp_path / "c", 48, "matroska", live="1")
        assert post_file(client, "/identify", unstated).status_code == 413
        for body in (chunks(), b"".join(chunks())):
            response = client.post("/identify", content=body, headers=FORM)
            assert (response.status_code, list(response.json())) == (413, ["detail"])
        assert (
            post_file(client, "/scans", silence(tmp_path / "six", 6, "matroska")).status_code == 202
        )


def test_only_so_many_jobs_may_wait(catalogue, cover):
    with client_with(catalogue, max_waiting_jobs=2) as client:
        statuses = [post_file(client, "/scans", cover).status_code for _ in range(3)]
        assert [*statuses, client.post("/admin/groups", headers=ADMIN).status_code] == [
            202,
            202,
            503,
            503,
        ]


@pytest.mark.parametrize("query", ["limit=1001", "rerank=1001", "rerank=-1"])
def test_limit_and_rerank_are_bounded(client, query):
    assert client.get(f"/tracks/1/versions?{query}").status_code == 422


def test_a_shutdown_finishes_the_requests_in_flight_and_leaves_no_process(catalogue, cover):
    with server() as client, ThreadPoolExecutor(32) as pool:
        answers = [pool.submit(post_file, client, "/identify", cover) for _ in range(32)]

        def all_admitted():
            text = client.get("/metrics").text
            done = sum(answer.done() for answer in answers)
            return done == 32 or f"requests_waiting {32 - done - core_count()}.0" in text

        wait_for(all_admitted)
        children = psutil.Process(client.server_process.pid).children()
        client.server_process.terminate()

        assert {answer.result().json()["matched"] for answer in answers} == {True}
        assert client.server_process.wait() == 0
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
