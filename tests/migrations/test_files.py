import json
import os
import sqlite3
from contextlib import closing

import pytest

from indexer.catalogue import Catalogue
from tests.migrations.test_formats import unpacked
from tests.support.library import column, index, put, write_manifest
from tests.support.media import read


def place(old, track_id, path, **labels):
    status = path.stat()
    digest = read(path.read_bytes()).digest
    old.execute("UPDATE tracks SET audio_digest = ? WHERE id = ?", (digest, track_id))
    old.execute(
        "INSERT INTO files (path, track_id, size, modified_ns, labels) VALUES (?, ?, ?, ?, ?)",
        (os.fsencode(path), track_id, status.st_size, status.st_mtime_ns, json.dumps(labels)),
    )


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_what_earlier_releases_left_behind_is_put_right(revision, tmp_path):
    """Track 2's file was moved onto track 1's. Track 3's copies were given two ids, and it kept
    the second. Track 4 is an upload whose file was not kept."""
    settings, music = unpacked(revision), tmp_path / "music"
    with closing(sqlite3.connect(settings.sqlite_path)) as old, old:
        old.execute("DELETE FROM files")
        old.execute("UPDATE tracks SET filename = 'moved.wav' WHERE id < 3")
        old.execute("UPDATE tracks SET external_id = 'B' WHERE id = 3")
        place(old, 2, put(music / "moved.wav", 2))
        for name in "AB":
            place(old, 3, put(music / f"{name}.wav", 3), external_id=name)
    manifest = write_manifest(music / "m.csv", "external_id", "A.wav,A", "B.wav,B")

    with closing(Catalogue(settings)) as catalogue:
        assert list(column(catalogue, "id")) == [1, 2, 3, 4]
        index(catalogue, music, manifest=manifest, prune=True)
        assert column(catalogue, "external_id") == {2: None, 3: "B", 4: None, 5: "A"}
