"""Where a track's sound can be read: the user's files, and our own copies."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from indexer.ingest.files.stamps import is_intact
from indexer.storage.database import Database
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File, Upload
from indexer.storage.tables.tracks import Track
from model.audio.images import LONGEST_IMAGE_SECONDS
from model.audio.spans import split_digest

_IS_HELD = select(exists().where(Track.audio_digest == bindparam("digest")))


def files_of(session: Session, track_id: int) -> Sequence[File]:
    """Those that held its audio when they were last read."""
    return session.scalars(select(File).filter_by(track_id=track_id, is_former=False)).all()


def is_uploaded(session: Session, settings: Settings, track: Track) -> bool:
    return bool(session.get(Upload, track.id)) or settings.upload_path(track.audio_digest).exists()


def sources_of(session: Session, settings: Settings, track: Track) -> list[Path]:
    """The files that held the track's sound, and are still there."""
    paths = [Path(os.fsdecode(file.path)) for file in files_of(session, track.id)]
    return list(filter(os.path.isfile, [*paths, settings.upload_path(track.audio_digest)]))


def longest_seconds(settings: Settings, track: Track) -> float:
    """The limit for reading its file again, even if the setting was higher when it was added."""
    if split_digest(track.audio_digest)[1]:
        return max(settings.max_duration_seconds, LONGEST_IMAGE_SECONDS)
    return max(settings.max_duration_seconds, track.duration_seconds + 1)


def is_original(session: Session, settings: Settings, track: Track, path: Path) -> bool:
    """Whether this is the very file that the track was made from.

    It then holds the track even if it gives another digest, as a file does that an earlier
    release misread.
    """
    if path == settings.upload_path(track.audio_digest):
        return True
    file = session.get(File, (os.fsencode(path), track.id))
    if not file or file.is_former or not is_intact(file):
        return False
    alike = exists().where(
        File.size == file.size,
        File.modified_ns == file.modified_ns,
        File.path != file.path,
        File.track_id == Track.id,
        Track.audio_digest != track.audio_digest,
    )
    return file.probe is not None or not session.scalar(select(alike))


def drop_playback(settings: Settings, digest: str) -> None:
    with suppress(FileNotFoundError, PermissionError):  # Windows, while it is being played
        settings.playback_path(digest).unlink()


def drop_unused_copies(database: Database, settings: Settings, digest: str) -> None:
    """Call it after the commit: an upload cannot be made again."""
    with database.reading() as session:
        if not session.connection().scalar(_IS_HELD, {"digest": digest}):
            settings.upload_path(digest).unlink(missing_ok=True)
            drop_playback(settings, digest)
