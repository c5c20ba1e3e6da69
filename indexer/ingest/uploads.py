"""Add an uploaded track, and remove any track with our copies of its sound."""

import shutil
from typing import Any, BinaryIO

from indexer.catalogue import Catalogue
from indexer.ingest.files.arrivals import arrival
from indexer.ingest.files.sources import drop_unused_copies
from indexer.ingest.identity.store import Outcome, store
from indexer.storage.tables.tracks import Track
from indexer.storage.tracks import delete_track
from model.audio.decoding import Audio
from model.runtime.files import replacing


def add_upload(
    catalogue: Catalogue, file: BinaryIO, audio: Audio, filename: str, labels: dict[str, Any]
) -> tuple[Track, Outcome]:
    """The file is written first, so that a full disk refuses the upload as a whole."""
    with replacing(catalogue.settings.upload_path(audio.digest)) as path, path.open("wb") as kept:
        file.seek(0)
        shutil.copyfileobj(file, kept)
    return store(catalogue, [arrival(audio, filename, labels)])[0]


def remove_track(catalogue: Catalogue, track_id: int) -> None:
    """Our own copies of its sound go too. The user's files are never touched."""
    with catalogue.database.writing() as session:
        digest = delete_track(session, track_id)
    drop_unused_copies(catalogue.database, catalogue.settings, digest)
