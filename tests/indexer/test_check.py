import os
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import delete, select, update

from indexer.check import check
from indexer.storage.tables.features import Feature
from indexer.storage.tables.state import State
from tests.support.music import COVERED, bundled, matches, music_index
from tests.support.service import ADMIN, post_file, samesong

CQT, FRAMES, VECTORS = bundled().music.kinds
ONE, ALL = "1 tracks had damaged features, or none", "6 tracks had damaged features, or none"


def damage(kind, **values):
    return update(Feature).filter_by(track_id=COVERED, kind=kind).values(**values)


def of_track_one(column):
    return select(column).filter_by(track_id=1, kind=VECTORS).correlate(None).scalar_subquery()


FAULTS = {
    "count": (update(State).values(track_count=9), "6 tracks were counted as 9"),
    "no vectors": (delete(Feature).filter_by(track_id=COVERED, kind=VECTORS), ONE),
    "cut frames": (damage(FRAMES, data=b"abc"), ONE),
    "zeroed vectors": (damage(VECTORS, data=bytes(512)), ONE),
    "another track's vectors": (
        damage(VECTORS, data=of_track_one(Feature.data), checksum=of_track_one(Feature.checksum)),
        ONE,
    ),
    "all vectors": (update(Feature).filter_by(kind=VECTORS).values(data=b"\xff" * 512), ALL),
    "no CQT": (delete(Feature).filter_by(track_id=COVERED, kind=CQT), ONE),
    "cut CQT": (damage(CQT, data=b"abc"), ONE),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_what_can_be_rebuilt_is_repaired(catalogue, cover, fault):
    statement, finding = FAULTS[fault]
    with catalogue.database.writing() as session:
        session.execute(statement)

    (found,) = check(catalogue)

    assert (found.text, found.repaired) == (finding, True)
    assert list(check(catalogue)) == []
    assert matches(catalogue, cover) == [COVERED]


def test_the_command_says_what_it_could_not_repair(catalogue, settings, music):
    assert samesong("check").stdout == "the catalogue is sound\n"
    with catalogue.database.writing() as session:
        session.execute(delete(Feature).filter_by(track_id=2, kind=CQT))
    (music / "tune 2.wav").unlink()
    music_index(catalogue).file.path.unlink()
    leftover = settings.index_dir / "old.partial"
    leftover.touch()
    os.utime(leftover, (0, 0))

    assert samesong("check", status=1).stdout.splitlines() == [
        "not repaired: track 2 had damaged features, or none, and its file is gone",
        "repaired: the music index was missing, damaged or stale",
        "repaired: 1 temporary files were left over",
    ]


def test_an_upload_without_a_track_is_removed_once_it_is_old(client, catalogue, settings, cover):
    post_file(client, "/tracks", cover, headers=ADMIN)
    (kept,) = settings.data_dir.glob("uploads/*")
    lost, arriving = settings.upload_path("a" * 64), settings.upload_path("b" * 64)
    for path in (lost, arriving):
        path.touch()
    for path in (kept, lost):
        os.utime(path, (0, 0))

    (found,) = check(catalogue)

    assert (found.text, found.repaired) == ("1 uploaded files belonged to no track", True)
    assert set(settings.data_dir.glob("uploads/*")) == {kept, arriving}


def test_a_damaged_database_file_is_named(catalogue, settings):
    if settings.database_url:
        pytest.skip("PostgreSQL looks after its own pages")
    catalogue.close()
    with closing(sqlite3.connect(settings.sqlite_path)) as database:
        (page,) = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'tracks'"
        ).fetchone()
    with settings.sqlite_path.open("r+b") as file:
        file.seek((page - 1) * 16384)
        file.write(b"\xff" * 500)

    done = samesong("check", status=1)
    assert "malformed" in done.stderr or "the database is damaged" in done.stdout
    assert "Traceback" not in done.stderr
