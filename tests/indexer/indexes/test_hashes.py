from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import insert

from indexer.catalogue import Catalogue
from indexer.indexes import hash_file, hash_keeper
from indexer.storage.database import read_state
from indexer.storage.features import write_features
from indexer.storage.tables.tracks import Track
from indexer.storage.tracks import delete_track
from model.matching.hashes import HashTable, lookup

SIGNAL = SimpleNamespace(
    kinds=("numbers",),
    index="hashes",
    entries=lambda data: np.frombuffer(data, np.uint32).reshape(-1, 2),
)
HASHES = np.arange(0, 5000, 7)


def entries(track_id):
    rng = np.random.default_rng(track_id)
    count = rng.integers(200)
    return np.column_stack([rng.integers(5000, size=count), rng.integers(2**32, size=count)])


def add(catalogue, ids):
    facts = {"filename": "", "duration_seconds": 1, "audio_digest": "", "search_text": ""}
    with catalogue.database.writing() as session:
        session.execute(insert(Track), [facts | {"tags": {}}] * len(ids))
        for n in ids:
            write_features(session, n, {"numbers": entries(n).astype("u4").tobytes()}, SIGNAL.kinds)
        read_state(session).track_count += len(ids)


def found(catalogue):
    hits = lookup(catalogue.indexes.hashes(SIGNAL).current(), HASHES, 10**9)
    return sorted(zip(HASHES[hits.queries].tolist(), hits.tracks, hits.values, strict=True))


def expected(ids):
    return sorted((h, n, value) for n in ids for h, value in entries(n).tolist() if not h % 7)


def files(catalogue):
    return set(catalogue.settings.index_dir.glob("*.hashes"))


@pytest.fixture
def keeper(empty, monkeypatch):
    monkeypatch.setattr(hash_keeper, "ROWS_PER_FILE", 20)
    monkeypatch.setattr(hash_keeper, "MOST_ROWS_IN_MEMORY", 50)
    monkeypatch.setattr(hash_file, "ENTRIES_PER_STEP", 1000)
    add(empty, range(1, 301))
    keeper = empty.indexes.hashes(SIGNAL)
    keeper.tend()
    return keeper


def test_files_and_memory_together_hold_every_entry_once(empty, keeper, settings):
    last = 300
    for count in (1, 5, 30, 2, 100):
        add(empty, range(last + 1, last + 1 + count))
        last += count
        assert found(empty) == expected(range(1, last + 1))
        keeper.tend()
        with closing(Catalogue(settings)) as other:
            assert found(other) == found(empty) == expected(range(1, last + 1))
    assert len(files(empty)) <= 3
    assert keeper.is_sound()


def test_adding_and_deleting_a_track_rewrite_nothing(empty, keeper):
    before = files(empty)
    add(empty, [301])
    with empty.database.writing() as session:
        delete_track(session, 5)
    keeper.tend()
    assert files(empty) == before


def test_many_deleted_tracks_leave_the_index(empty, keeper):
    with empty.database.writing() as session:
        for track_id in range(1, 101):
            delete_track(session, track_id)
    keeper.tend()
    assert found(empty) == expected(range(101, 301))


@pytest.mark.parametrize("fault", ["missing", "cut off", "flipped bit"])
def test_a_faulty_file_is_noticed_and_built_again(empty, keeper, settings, fault):
    path = max(files(empty), key=lambda path: path.stat().st_size)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.unlink()
    if fault != "missing":
        path.write_bytes(content[:-9] if fault == "cut off" else content)

    assert not keeper.is_sound()
    if fault == "flipped bit":
        keeper.tend(rebuild=True)
    with closing(Catalogue(settings)) as other:
        assert found(other) == expected(range(1, 301))


def test_the_commonest_hashes_give_way_to_the_limit():
    table = HashTable.of([(1, np.array([[7, 0]] * 50 + [[8, 1]] * 3 + [[9, 2]], np.uint32))])
    hits = lookup([table], np.array([9, 7, 6, 8]), 10)
    assert (hits.queries.tolist(), hits.values.tolist()) == ([0, 3, 3, 3], [2, 1, 1, 1])


def test_the_later_hashes_give_way_to_the_limit():
    hashes = np.arange(20_000)
    table = HashTable.of([(1, np.column_stack([hashes, hashes]).repeat(3, 0).astype(np.uint32))])
    assert (
        lookup([table], hashes[::-1], 3001).values.tolist() == hashes[:-1001:-1].repeat(3).tolist()
    )
