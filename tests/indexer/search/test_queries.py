import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from indexer.catalogue import Catalogue
from indexer.errors import StorageError
from indexer.models.activation import activate
from indexer.search.queries import Options, versions
from indexer.storage.database import read_state
from indexer.storage.metadata import Metadata
from indexer.storage.settings import Settings
from indexer.storage.tracks import delete_track, edit_track
from model import checkpoints
from model.synthetic.tunes import write_wav
from tests.support.models import random_vinet
from tests.support.music import (
    ABSENT,
    COVERED,
    candidates,
    index_folder,
    matches,
    music_index,
    seconds,
    tune,
    tune_file,
)


def test_a_cover_and_a_clip_of_it_are_found(catalogue, cover):
    assert matches(catalogue, cover) == [COVERED]
    assert matches(catalogue, seconds(tune(COVERED, take=2).samples, 15, 45)) == [COVERED]


def test_an_absent_song_is_no_match_at_any_size(empty, music):
    assert candidates(empty, tune(ABSENT).samples) == []
    for path, size in ((music / "tune 1.wav", 1), (music, 6)):
        index_folder(empty, path)
        found = candidates(empty, tune(ABSENT).samples)
        assert [candidate.verdict.is_match for candidate in found] == [False] * size


def test_the_index_shortlists_the_cover(catalogue, cover):
    (first,) = candidates(catalogue, cover, limit=1, rerank=0)
    assert (first.track.id, first.verdict.alignment) == (COVERED, None)


def test_tracks_past_the_shortlist_follow_unaligned(catalogue, cover):
    verdicts = [candidate.verdict for candidate in candidates(catalogue, cover, rerank=2)]
    assert [verdict.alignment is not None for verdict in verdicts] == [True] * 2 + [False] * 4
    assert verdicts == sorted(verdicts, key=lambda verdict: -verdict.score)


def test_versions_equal_identify_without_the_track_itself(catalogue, cover):
    index_folder(catalogue, cover)
    itself, *others = candidates(catalogue, cover)
    stored = versions(catalogue, 7, Options(10, 100)).candidates
    assert (itself.track.id, itself.verdict.relation) == (7, "same_recording")
    assert [(c.track.id, c.verdict.alignment) for c in stored] == [
        (c.track.id, c.verdict.alignment) for c in others
    ]


def test_deleted_tracks_neither_return_nor_crowd_the_shortlist(catalogue, cover, tmp_path):
    samples = tune(COVERED, take=1).samples
    for copy in range(8):
        write_wav(tmp_path / "copies" / f"{copy}.wav", samples * (1 - copy / 20))
    index_folder(catalogue, tmp_path / "copies")
    with catalogue.database.writing() as session:
        for track_id in range(7, 15):
            delete_track(session, track_id)

    assert [found.track.id for found in candidates(catalogue, samples, 1, 1)] == [COVERED]
    index_folder(catalogue, cover)
    assert matches(catalogue, cover) == [15, COVERED]


@pytest.mark.parametrize(("copies", "rerank"), [(20, None), (60, 3)])
def test_copies_do_not_crowd_out_a_version(catalogue, tmp_path, copies, rerank):
    samples = tune(COVERED, take=1).samples
    for copy in range(copies):
        copied = samples[700 * (copy % 20) :] * (1 - copy / 100)
        write_wav(tmp_path / "copies" / f"{copy}.wav", copied)
    index_folder(catalogue, tmp_path / "copies")

    found = candidates(catalogue, samples, rerank=rerank)

    assert [c.verdict.relation for c in found] == ["same_recording"] * 9 + ["version"]
    assert found[-1].track.id == COVERED


@pytest.mark.parametrize("fault", ["missing", "cut off", "garbage", "foreign"])
def test_a_faulty_index_file_is_rebuilt(catalogue, settings, cover, tmp_path, fault):
    path = music_index(catalogue).file.path
    if fault == "foreign":
        with closing(Catalogue(Settings(data_dir=tmp_path / "other", database_url=None))) as other:
            index_folder(other, tune_file(tmp_path / "a.wav", ABSENT))
            shutil.copy(music_index(other).file.path, path)
    elif fault == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:3000] if fault == "cut off" else b"garbage" * 99)

    with closing(Catalogue(settings)) as reopened:
        assert matches(reopened, tune(1).samples) == [1]
        assert len(candidates(reopened, cover)) == 6


def test_a_catalogue_keeps_its_model_when_the_bundled_one_changes(
    catalogue, settings, cover, tmp_path, monkeypatch
):
    before = catalogue.models.active().name
    (tmp_path / "new").write_bytes(random_vinet())
    monkeypatch.setattr(checkpoints, "BUNDLED_WEIGHTS", tmp_path / "new")
    monkeypatch.setattr("indexer.storage.registry.bundled_name", lambda: "bundled-new")

    with closing(Catalogue(settings)) as upgraded:
        assert upgraded.models.active().name == before
        assert matches(upgraded, cover) == [COVERED]
        activate(upgraded, "bundled")
        assert upgraded.models.active().name == "bundled-new"


def test_a_newer_catalogue_is_refused(empty, settings):
    with empty.database.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="newer release"):
        Catalogue(settings)


def test_a_known_version_is_aligned_and_moves_up_but_a_wrong_label_matches_nothing(
    catalogue, cover
):
    index_folder(catalogue, cover)
    query = seconds(tune(COVERED, take=2).samples, 0, 40)
    before = {found.track.id: found.verdict for found in candidates(catalogue, query)}
    with catalogue.database.writing() as session:
        for track_id in (COVERED, 7, 5):
            edit_track(session, track_id, Metadata(work_id="one"))

    after = {found.track.id: found.verdict for found in candidates(catalogue, query)}

    assert after[7].score > before[7].score
    assert after[1].score == before[1].score
    assert {t: v.confidence for t, v in after.items()} == {
        t: v.confidence for t, v in before.items()
    }
    assert {
        found.track.id for found in candidates(catalogue, query, rerank=1) if found.verdict.is_match
    } == {COVERED, 7}


def test_a_work_id_that_no_other_track_has_changes_nothing(catalogue, cover):
    before = candidates(catalogue, cover)[0].verdict
    with catalogue.database.writing() as session:
        edit_track(session, COVERED, Metadata(work_id="alone"))
    assert candidates(catalogue, cover)[0].verdict == before


def test_many_queries_at_once_do_not_run_out_of_connections(catalogue):
    everyone_in = threading.Barrier(20, timeout=60)

    def query(_):
        with catalogue.database.reading() as session:
            read_state(session)
            everyone_in.wait()
            return music_index(catalogue).current().rows

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(query, range(20))) == {6}
