import os
import stat
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory

from indexer.catalogue import Catalogue
from indexer.storage.database import MIGRATIONS, Database, newest_revision
from indexer.storage.settings import Settings
from model.runtime.files import replacing
from tests.support.music import index_folder
from tests.support.service import samesong


@pytest.fixture
def open_folder():
    """A data folder that the user made, under the usual umask."""
    before = os.umask(0o022)
    Settings().data_dir.mkdir(0o755)
    yield Settings().data_dir
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_file_names_tell_the_newest_revision():
    assert newest_revision() == ScriptDirectory(str(MIGRATIONS)).get_current_head()


def test_only_the_owner_can_read_what_is_stored(open_folder, library):
    with closing(Catalogue(Settings())) as catalogue:
        index_folder(catalogue, library)
        with replacing(Settings().upload_path("digest")) as path:
            path.write_bytes(b"sound")
        stored = [path for path in open_folder.rglob("*") if path.is_file() and path.stat().st_size]
        assert {"catalogue.sqlite", "catalogue.sqlite-wal", "digest"} < {p.name for p in stored}
        assert set(map(mode, stored)) == {0o600}
    assert mode(open_folder) == 0o755


def test_an_export_follows_the_umask(open_folder):
    with replacing(open_folder / "out" / "groups.csv", private=False) as path:
        path.write_text("group")
    assert (mode(open_folder / "out"), mode(open_folder / "out" / "groups.csv")) == (0o755, 0o644)


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o640, 0o640)])
def test_a_catalogue_that_everybody_could_read_is_closed(open_folder, before, after):
    Settings().sqlite_path.touch(before)
    Database(Settings())
    assert mode(Settings().sqlite_path) == after


def test_a_command_leaves_the_whole_catalogue_in_one_file(open_folder):
    samesong("models", "list")
    assert [path.name for path in open_folder.glob("catalogue.*")] == ["catalogue.sqlite"]


def test_postgresql_compiles_no_queries_even_after_a_rollback(empty):
    if empty.database.engine.dialect.name != "postgresql":
        pytest.skip("needs PostgreSQL")
    for _ in range(2):
        with empty.database.reading() as session:
            assert session.connection().exec_driver_sql("SHOW jit").scalar() == "off"
