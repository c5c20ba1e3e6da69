"""A track's sound for a browser, and the uploads that are kept for it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import exists, select

from indexer.catalogue import Catalogue
from indexer.errors import GoneError
from indexer.ingest.store import Outcome, arrival, store
from indexer.storage.tables import File, Track
from indexer.storage.tracks import delete_track, get_track
from model.audio.decoding import Audio
from model.audio.playable import write_playable
from model.errors import AudioError
from model.runtime.files import beside, replacing

CACHE_BYTES = 1 << 30  # about 40 songs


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
        digest = get_track(session, track_id).audio_digest
        delete_track(session, track_id)
        session.flush()
        shared = session.scalar(select(exists().where(Track.audio_digest == digest)))
    if not shared:
        catalogue.settings.upload_path(digest).unlink(missing_ok=True)
        catalogue.settings.playback_path(digest).unlink(missing_ok=True)


def sources_of(catalogue: Catalogue, track: Track) -> list[Path]:
    """The files that held the track's sound, and are still there."""
    with catalogue.database.reading() as session:
        keys = session.scalars(select(File.path).filter_by(track_id=track.id)).all()
    paths = [Path(os.fsdecode(key)) for key in keys]
    return list(
        filter(os.path.isfile, [*paths, catalogue.settings.upload_path(track.audio_digest)])
    )


def playable_track(catalogue: Catalogue, track_id: int) -> Path:
    """A FLAC file of exactly the sound that was indexed."""
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
    target = catalogue.settings.playback_path(track.audio_digest)
    for source in sources_of(catalogue, track):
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
