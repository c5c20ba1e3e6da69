"""The backup commands, as the manual gives them."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from indexer.catalogue import Catalogue
from indexer.check import check
from indexer.storage.settings import Settings
from tests.support.music import COVERED, matches
from tests.support.service import run

MANUAL = Path(__file__).parents[2] / "docs" / "operation.md"


def command_with(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    (command,) = [c for c in re.findall("(?s)```sh\n(.*?)```", MANUAL.read_text()) if program in c]
    return command


def test_sqlite_is_backed_up_every_night(catalogue, settings, cover, tmp_path):
    if settings.database_url:
        pytest.skip("for SQLite")
    command, folder = command_with("sqlite3"), settings.data_dir
    (folder / "backup.new").write_text("left by a night on which the disk was full")
    for _ in range(2):
        run("sh", "-c", command, cwd=folder)
    backup = folder / "backup.sqlite"
    good = backup.read_bytes()
    assert backup.stat().st_mode & 0o077 == 0

    run("sh", "-c", f"ulimit -f 100\n({command}) || exit 1", cwd=folder, status=1)
    assert backup.read_bytes() == good

    (tmp_path / "new").mkdir()
    shutil.copy(backup, tmp_path / "new" / "catalogue.sqlite")
    with closing(Catalogue(Settings(data_dir=tmp_path / "new"))) as restored:
        assert all(finding.repaired for finding in check(restored))
        assert matches(restored, cover) == [COVERED]


def test_postgresql_is_backed_up_every_night(catalogue, settings, tmp_path, monkeypatch):
    if not settings.database_url:
        pytest.skip("for PostgreSQL")
    command = command_with("pg_dump")
    for _ in range(2):
        run("sh", "-c", command, cwd=tmp_path)
    good = (tmp_path / "backup.dump").read_bytes()
    monkeypatch.setenv("SAMESONG_DATABASE_URL", f"{settings.database_url.get_secret_value()}_gone")
    run("sh", "-c", command, cwd=tmp_path, status=1)
    assert (tmp_path / "backup.dump").read_bytes() == good
    assert good.startswith(b"PGDMP")
