"""A track's sound for a browser."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from indexer.catalogue import Catalogue
from indexer.errors import GoneError
from indexer.ingest.backfill import sources_of
from indexer.storage.tracks import get_track
from model.audio.playable import write_playable
from model.errors import AudioError
from model.runtime.files import beside

CACHE_BYTES = 1 << 30  # about 40 songs


def playable_track(catalogue: Catalogue, track_id: int) -> Path:
    """A FLAC file of exactly the sound that was indexed."""
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
    target = catalogue.settings.playback_path(track.audio_digest)
    for source in sources_of(catalogue.database, catalogue.settings, track):
        if target.exists():
            return target
        _make_room(target.parent)
        with suppress(AudioError), beside(target) as path:
            digest = catalogue.decoders.run(
                write_playable, source, track.duration_seconds + 1, path
            )
            if digest == track.audio_digest:
                return path.replace(target)
    raise GoneError(f"track {track_id} cannot be played: its file is gone or has changed")


def playable_upload(catalogue: Catalogue, file: BinaryIO) -> bytes:
    settings = catalogue.settings
    with beside(settings.playback_path("upload")) as path:
        catalogue.decoders.run(write_playable, file, settings.max_duration_seconds, path)
        return path.read_bytes()


def _make_room(folder: Path) -> None:
    """The oldest files go, but never one that is being written."""
    with suppress(FileNotFoundError):  # another request is doing the same
        newest_first = sorted(folder.glob("*.flac"), key=os.path.getmtime, reverse=True)
        used = 0
        for path in newest_first:
            used += path.stat().st_size
            if used > CACHE_BYTES:
                path.unlink()
