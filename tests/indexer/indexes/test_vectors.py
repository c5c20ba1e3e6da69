import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import insert

from indexer.catalogue import Catalogue
from indexer.indexes import layout as index_layout
from indexer.indexes.layout import Layout
from indexer.ingest.uploads import remove_track
from indexer.storage.database import read_state
from indexer.storage.features import read_features, write_features
from indexer.storage.tables.tracks import Track
from model.arrays import unit_rows
from tests.support.music import (
    ABSENT,
    COVERED,
    candidates,
    index_folder,
    matches,
    music_index,
    tend,
    tune,
    tune_file,
)


@pytest.fixture
def large(catalogue, monkeypatch):
    """Past the size for exact search, which is lowered. The added tracks are noise."""
    monkeypatch.setattr(index_layout, "MOST_EXACT_SEGMENTS", 1000)
    monkeypatch.setattr(index_layout, "FEWEST_LISTS", 16)
    rng, ids = np.random.default_rng(0), range(7, 407)
    with catalogue.database.writing() as session:
        _, frames, kind = catalogue.models.active().recogniser.music.kinds
        alike = read_features(session, 1, [frames])
        facts = {
            "filename": "",
            "duration_seconds": 1,
            "audio_digest": "",
            "tags": {},
            "search_text": "",
        }
        session.execute(insert(Track), [facts] * len(ids))
        vectors = 0.8 * unit_rows(rng.normal(size=(len(ids), 12, 256))).astype(np.float16)
        for track_id, own in zip(ids, vectors, strict=True):
            write_features(session, track_id, alike | {kind: own.tobytes()}, [frames, kind])
        read_state(session).track_count += len(ids)
    tend(catalogue)
    return catalogue


def live(catalogue):
    return music_index(catalogue).current()


def test_the_layout_follows_the_size():
    lists = [Layout.for_segments(40 * tracks).lists for tracks in (1000, 2000, 100_000, 1_000_000)]
    assert lists == [0, 256, 1024, 4096]


def test_a_grown_catalogue_gets_a_compressed_index_that_finds_covers(large, settings, cover):
    with closing(Catalogue(settings)) as reopened:
        for catalogue in (large, reopened):
            assert live(catalogue).layout.lists == 16
            assert candidates(catalogue, cover, 1, 5)[0].track.id == COVERED
            assert len(candidates(catalogue, cover, 1000, 0)) == 406


def test_adding_and_deleting_one_track_rewrite_no_index(large, settings, tmp_path):
    saved = music_index(large).file.path.read_bytes()
    remove_track(large, 406)
    remove_track(large, 2)
    index_folder(large, tune_file(tmp_path / "new.wav", ABSENT))

    with closing(Catalogue(settings)) as reopened:
        for catalogue in (large, reopened):
            assert candidates(catalogue, tune(ABSENT).samples, 1, 1)[0].track.id == 407
            assert 2 not in [
                found.track.id for found in candidates(catalogue, tune(2).samples, 50, 0)
            ]
    assert music_index(large).file.path.read_bytes() == saved


def test_many_deleted_tracks_leave_the_index(catalogue):
    for track_id in (1, 2, 3):
        remove_track(catalogue, track_id)
    tend(catalogue)
    assert live(catalogue).rows == 3


def test_a_flipped_bit_in_the_file_is_noticed(catalogue, settings):
    content = bytearray(music_index(catalogue).file.path.read_bytes())
    content[len(content) // 2] ^= 0x40
    music_index(catalogue).file.path.write_bytes(content)
    assert not music_index(catalogue).is_sound()


def test_a_restored_backup_is_whole_and_does_not_trust_the_newer_index(
    catalogue, settings, tmp_path
):
    if settings.database_url:
        pytest.skip("PostgreSQL's backups are tested with its own tools")
    with closing(sqlite3.connect(settings.sqlite_path)) as database:
        database.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
    index_folder(catalogue, tune_file(tmp_path / "lost.wav", ABSENT))
    catalogue.close()
    shutil.copy(tmp_path / "backup", settings.sqlite_path)

    with closing(Catalogue(settings)) as restored:
        index_folder(restored, tune_file(tmp_path / "other.wav", ABSENT + 1))
        assert candidates(restored, tune(ABSENT + 1).samples, 1, 1)[0].track.id == 7
        assert (matches(restored, tune(1).samples), matches(restored, tune(ABSENT).samples)) == (
            [1],
            [],
        )
