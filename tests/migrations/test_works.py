import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import func, select, update
from sqlalchemy.exc import IntegrityError

from indexer.storage.database import Database
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track, Work
from indexer.storage.tracks import list_tracks
from tests.migrations.test_formats import unpacked


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_work_ids_become_works(revision):
    settings = unpacked(revision)
    with closing(sqlite3.connect(settings.sqlite_path)) as old, old:
        old.execute("UPDATE tracks SET work_id = 'Bjørk/007' WHERE id > 2")

    database = Database(settings)

    with database.reading() as session:
        assert session.scalars(select(Work.id).order_by(Work.id)).all() == ["Bjørk/007", "W-1"]
        assert [track.id for track in list_tracks(session, "bjork/007", 10, 0)[0]] == [3, 4]
        assert (session.get(Track, 1).work.id, session.get(Track, 2).fields) == ("W-1", {})
        assert session.scalar(select(func.count()).select_from(File)) == 3
    with pytest.raises(IntegrityError), database.writing() as session:
        session.execute(update(Track).values(work_id="no such work"))
    database.engine.dispose()
