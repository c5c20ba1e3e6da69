"""A track's sound for a browser."""

import os
from contextlib import suppress
from pathlib import Path

from indexer.catalogue import Catalogue
from indexer.errors import GoneError
from indexer.ingest.files.sources import is_original, longest_seconds, sources_of
from indexer.storage.tracks import get_track
from model.audio.playable import write_playable
from model.audio.spans import split_digest
from model.errors import AudioError
from model.runtime.files import beside

CACHE_BYTES = 1 << 30  # about 40 songs


def playable_track(catalogue: Catalogue, track_id: int) -> Path:
    """A FLAC file of exactly the sound that was indexed."""
    settings = catalogue.settings
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
        sources = sources_of(session, settings, track)
    target, limit = settings.playback_path(track.audio_digest), longest_seconds(settings, track)
    file_digest, span = split_digest(track.audio_digest)
    for source in sources:
        if target.exists():
            return target
        _make_room(target.parent)
        with suppress(AudioError), beside(target) as path:
            seconds = span.seconds if span else None
            digest = catalogue.decoders.run(write_playable, source, limit, path, seconds)
            with catalogue.database.reading() as session:
                if digest == file_digest or is_original(session, settings, track, source):
                    return path.replace(target)
    raise GoneError(f"track {track_id} cannot be played: its file is gone or has changed")


def _make_room(folder: Path) -> None:
    """The oldest files go, but never one that is being written."""
    with suppress(FileNotFoundError):  # another request is doing the same
        newest_first = sorted(folder.glob("*.flac"), key=os.path.getmtime, reverse=True)
        used = 0
        for path in newest_first:
            used += path.stat().st_size
            if used > CACHE_BYTES:
                path.unlink()
