"""What a user may not read is refused as such, and not called missing."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from indexer.catalogue import open_model
from indexer.ingest.finding.discovery import discover
from indexer.storage.settings import Settings

NOBODY = 65534


@contextmanager
def locked_folder():
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0)
        os.seteuid(user or NOBODY)  # nothing is closed to root
        try:
            yield Path(folder)
        finally:
            os.seteuid(user)


def test_music_in_a_locked_folder():
    with locked_folder() as folder, pytest.raises(PermissionError):
        discover([folder / "music"])


def test_the_bundled_model_does_not_stand_in_for_that_of_a_locked_catalogue():
    with locked_folder() as folder, pytest.raises(Exception, match="Permission denied"):
        open_model(Settings(data_dir=folder, database_url=None), None)
