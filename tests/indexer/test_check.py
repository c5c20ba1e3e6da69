import os
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import delete, update

from indexer.check import check
from indexer.storage.tables import Embedding, Spectrum, State
from tests.support.music import COVERED, matches
from tests.support.service import samesong

FAULTS = {
    "counted as 9": update(State).values(track_count=9),
    "1 tracks had damaged embeddings, or none": delete(Embedding).filter_by(track_id=COVERED),
    "1 tracks had damaged embeddings": update(Embedding)
    .filter_by(track_id=COVERED)
    .values(outline=b"abc"),
    "6 tracks had damaged embeddings": update(Embedding).values(vectors=b"\xff" * 512),
    "track 3 had damaged features, or none": delete(Spectrum).filter_by(track_id=COVERED),
    "track 3 had damaged features": update(Spectrum)
    .filter_by(track_id=COVERED)
    .values(columns=b"abc"),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_what_can_be_rebuilt_is_repaired(catalogue, cover, finding):
    with catalogue.database.writing() as session:
        session.execute(FAULTS[finding])

    (found,) = check(catalogue)

    assert (finding in found.text, found.repaired) == (True, True)
    assert list(check(catalogue)) == []
    assert matches(catalogue, cover) == [COVERED]


def test_the_command_says_what_it_could_not_repair(catalogue, settings, music):
    assert samesong("check").stdout == "the catalogue is sound\n"
    with catalogue.database.writing() as session:
        session.execute(delete(Spectrum).filter_by(track_id=2))
    (music / "tune 2.wav").unlink()
    settings.index_path(1).unlink()
    leftover = settings.index_path(2).with_suffix(".partial")
    leftover.touch()
    os.utime(leftover, (0, 0))

    assert samesong("check", status=1).stdout.splitlines() == [
        "not repaired: track 2 had damaged features, or none, and its file is gone",
        "repaired: the index file was missing, damaged or stale",
        "repaired: 1 temporary files were left over",
    ]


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
