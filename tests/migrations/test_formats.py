"""Every release opens the catalogues of the releases before it.

Each fixture is the data folder that a release left after indexing generated tunes 1, 2 and 4,
editing the first, and scanning and uploading a cover of tune 4. Never write one again.
"""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from indexer.catalogue import Catalogue
from indexer.check import check
from indexer.models.activation import activate
from indexer.search.queries import Options, versions
from indexer.storage.settings import Settings
from tests.support.music import (
    candidates,
    index_folder,
    lacking,
    matches,
    seconds,
    tune,
    tune_file,
)
from tests.support.service import ADMIN, client_with, samesong

FIXTURES = Path(__file__).parents[1] / "fixtures"
# The confidence that each release gave track 3 as a version of track 4.
CONFIDENCES = {"0001": 0.99999999359, "0002": 0.99991946236}


def unpacked(revision):
    with ZipFile(FIXTURES / f"catalogue-{revision}.zip") as archive:
        archive.extractall(Settings().data_dir)
    return Settings()


@pytest.mark.parametrize("revision", CONFIDENCES)
def test_a_released_catalogue_opens_whole(revision):
    with closing(Catalogue(unpacked(revision))) as catalogue, client_with(catalogue) as client:
        tracks = client.get("/tracks").json()["items"]
        assert [track["title"] for track in tracks] == ["Été", "tune 2", "tune 4", "cover"]
        assert (tracks[0]["work_id"], tracks[0]["external_id"]) == ("W-1", "007")
        best = client.get("/tracks/4/versions").json()["candidates"][0]
        assert best["track"]["id"] == 3
        assert 1 - best["confidence"] == pytest.approx(1 - CONFIDENCES[revision], rel=0.05)
        (job,) = client.get("/admin/jobs?kind=scan", headers=ADMIN).json()["items"]
        (played,) = client.get(f"/scans/{job['id']}?path=true").json()["matches"]
        assert (played["track"]["id"], played["alignment"]["path"][0]) == (3, [0, 0])
        if revision >= "0002":
            assert client.get("/tracks/2/labels").json()["items"][0]["same_work"] is False
            assert client.get("/groups").json()["items"][0]["group"] == 3
        (note,) = check(catalogue)
        assert (note.text.startswith("4 tracks lack their peaks"), note.repaired) == (True, None)
        own = candidates(catalogue, seconds(tune(2).samples, 10, 40))[0]
        assert (own.track.id, own.verdict.relation) == (2, "same_recording")
        assert matches(catalogue, tune(2, take=1).samples) == [2]

        activate(catalogue, "bundled")
        assert matches(catalogue, tune(2, take=1).samples) == [2]


@pytest.mark.parametrize("revision", CONFIDENCES)
def test_the_next_indexing_run_adds_the_peaks_and_changes_no_id(revision, tmp_path):
    for number in (4, 2, 1):
        tune_file(tmp_path / "music" / f"tune {number}.wav", number)
    with closing(Catalogue(unpacked(revision))) as catalogue:
        index_folder(catalogue, tmp_path / "music")

        assert lacking(catalogue) == 1  # the upload, whose file is not in the fixture
        for track_id, number in enumerate((1, 2, 4), 1):
            best = candidates(catalogue, seconds(tune(number).samples, 20, 25))[0]
            assert (best.track.id, best.verdict.relation) == (track_id, "same_recording")


@pytest.mark.parametrize("revision", CONFIDENCES)
def test_a_released_model_file_imports_and_judges_as_it_did(revision, tmp_path):
    with closing(sqlite3.connect(unpacked(revision).sqlite_path)) as database:
        (weights,) = database.execute("SELECT weights FROM models").fetchone()
    (tmp_path / "old.safetensors").write_bytes(weights)
    assert (
        "added old"
        in samesong("models", "import", tmp_path / "old.safetensors", "--name", "old").stdout
    )

    with closing(Catalogue(Settings())) as catalogue:
        activate(catalogue, "old")
        confidence = versions(catalogue, 4, Options(1)).candidates[0].verdict.confidence
    assert 1 - confidence == pytest.approx(1 - CONFIDENCES[revision], rel=0.05)


@pytest.mark.parametrize("revision", ["0006", "0007"])
def test_a_catalogue_with_peaks_works_and_a_kept_scan_opens_whole(revision):
    with closing(Catalogue(unpacked(revision))) as catalogue, client_with(catalogue) as client:
        assert (lacking(catalogue), list(check(catalogue))) == (0, [])
        work = client.get("/works/W-1").json()
        assert (work["iswc"], work["tracks"][0]["title"]) == ("T-000.000.001-0", "Été")
        best = client.get("/tracks/4/versions").json()["candidates"][0]
        assert best["track"]["id"] == 3
        assert 1 - best["confidence"] == pytest.approx(6.607e-05, rel=0.05)
        (scan,) = client.get("/scans").json()["items"]
        (played,) = client.get(f"/scans/{scan['id']}").json()["matches"]
        assert played["track"]["id"] == 3
        assert client.get("/tracks/2/labels").json()["items"][0]["same_work"] is False
        assert matches(catalogue, seconds(tune(2).samples, 20, 25)) == [2]


@pytest.mark.parametrize("command", ["check", "migrate", "worker", "serve --port 0"])
def test_a_newer_catalogue_is_refused_untouched(command):
    settings = unpacked("0002")
    with closing(sqlite3.connect(settings.sqlite_path)) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("UPDATE alembic_version SET version_num = '9999'")

    def digests():
        files = [*settings.data_dir.glob("*.sqlite"), *settings.data_dir.glob("index/*")]
        return [hashlib.sha256(file.read_bytes()).digest() for file in files]

    before = digests()
    assert "newer release" in samesong(*command.split(), status=1, timeout=100).stderr
    assert digests() == before
