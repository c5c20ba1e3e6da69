import os
import sys
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from indexer.catalogue import Catalogue
from indexer.storage.features import read_features
from indexer.storage.settings import Settings
from model.signals.music.frames import Frames
from tests.support.models import write_works
from tests.support.music import all_tracks
from tests.support.service import run, started, wait_for


@pytest.fixture
def address(monkeypatch):
    """Two nodes on loopback, which report to nobody. One claims a GPU, whether it has or not."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    cluster = pytest.importorskip("ray.cluster_utils").Cluster()
    try:
        for gpus in range(2):
            cluster.add_node(
                num_cpus=1,
                num_gpus=gpus,
                node_ip_address="127.0.0.1",
                include_dashboard=False,
                object_store_memory=10**8,
            )
        yield cluster.address
    finally:
        cluster.shutdown()


def contents(catalogue):
    kinds = catalogue.models.active().recogniser.music.kinds
    with catalogue.database.reading() as session:
        return [
            (track.id, track.work_id, track.audio_digest, *map(features.get, kinds))
            for track in all_tracks(catalogue).values()
            for features in [read_features(session, track.id, kinds)]
        ]


def workers(title):
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if f"ray::{title}" in " ".join(process.cmdline()):
                yield process


def kill_a_busy_worker():
    for process in workers("_prepare"):
        with suppress(psutil.Error):
            process.kill()
            return True
    return False


def test_a_cluster_that_loses_a_worker_gives_the_catalogue_of_a_plain_run(empty, address, tmp_path):
    works = write_works(tmp_path / "works", 20)
    (works / "broken.mp3").touch()
    with started("index", works, "--works-from-folders", "--ray", address) as indexer:
        wait_for(lambda: all_tracks(empty) or indexer.poll() is not None)
        while not kill_a_busy_worker():
            assert indexer.poll() is None, "it ended before a worker was killed"
        assert indexer.wait() == 0

    plain = {"SAMESONG_DATA_DIR": str(tmp_path / "plain"), "SAMESONG_DATABASE_URL": ""}
    run(sys.executable, "-m", "indexer", works, "--works-from-folders", env=os.environ | plain)
    with closing(Catalogue(Settings(data_dir=tmp_path / "plain", database_url=None))) as other:
        ours, theirs = contents(empty), contents(other)
    assert len(ours) == 40
    for *facts, frames, vectors in ours:
        *expected, plain_frames, plain_vectors = theirs.pop(0)
        assert facts == expected
        # A batch rounds a little differently from a single track.
        assert np.frombuffer(vectors, "f2") == pytest.approx(
            np.frombuffer(plain_vectors, "f2"), abs=2e-3
        )
        np.testing.assert_allclose(
            *(Frames.unpack(own).harmony for own in (frames, plain_frames)), atol=0.06
        )


def test_one_process_embeds_for_each_gpu(empty, address, tmp_path, monkeypatch):
    monkeypatch.setenv("SAMESONG_DEVICE", "auto")
    works, seen = write_works(tmp_path / "works", 2), set()
    (works / "broken.mp3").touch()
    with started("index", works, "--ray", address) as indexer:
        wait_for(lambda: seen.update(workers("_GpuWorker")) or indexer.poll() is not None)
    assert (indexer.returncode, len(seen)) == (0, 1)
    assert [all(track[-3:]) for track in contents(empty)] == [True] * 4
