"""Remove the tracks whose files were deleted, and never those of a drive that is not mounted."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import batched
from pathlib import Path

from sqlalchemy import ColumnElement, and_, exists, select
from sqlalchemy.orm import Session, aliased

from indexer.catalogue import Catalogue
from indexer.ingest.files.sources import drop_playback, files_of, is_uploaded
from indexer.ingest.identity.outdated import note_departure
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from indexer.storage.tracks import delete_track
from model.runtime.files import is_gone

ROWS_PER_COMMIT = 500  # so that other writers need not wait long


@dataclass(frozen=True)
class Pruned:
    removed_tracks: int
    empty_folders: list[Path]  # their files are gone, but they may be mount points


def prune(catalogue: Catalogue, folders: list[Path], unread: Iterable[Path] = ()) -> Pruned:
    """A track is also kept if one of the `unread` files may be its own, under a new name."""
    with catalogue.database.reading() as session:
        lost, doubtful = _lost_rows(session, folders, _sizes_and_times(unread))
    removed = 0
    for keys in batched(lost, ROWS_PER_COMMIT, strict=False):
        with catalogue.database.writing() as session:
            for key in keys:
                # Another run may have found it again meanwhile.
                if (row := session.get(File, key)) and (row.is_former or is_gone(row.path)):
                    note_departure(session, row)
                    session.delete(row)
                    removed += _remove_if_nowhere(session, catalogue.settings, row.track_id)
    return Pruned(removed, sorted(doubtful))


def count_displaced(catalogue: Catalogue, folders: list[Path]) -> int:
    """The tracks under the folders whose last path now holds other audio."""
    other = aliased(File)
    held = exists().where(other.track_id == File.track_id, ~other.is_former)
    tracks = select(Track).join(File).where(File.is_former, ~held)
    with catalogue.database.reading() as session:
        found = {t for folder in folders for t in session.scalars(tracks.where(_below(folder)))}
        return sum(not is_uploaded(session, catalogue.settings, track) for track in found)


def path_range(folder: bytes, separator: bytes = os.sep.encode()) -> tuple[bytes, bytes]:
    """The paths below a folder sort from the first of these to before the second."""
    stem = folder.removesuffix(separator)
    return stem + separator, stem + bytes([separator[0] + 1])


def _below(folder: Path) -> ColumnElement[bool]:
    first, end = path_range(os.fsencode(folder.resolve()))
    return and_(File.path >= first, File.path < end)


def _lost_rows(
    session: Session, folders: list[Path], spared: set[tuple[int, int]]
) -> tuple[list[tuple[bytes, int]], set[Path]]:
    nearest = cache(_nearest_folder)
    lost, doubtful = [], set()
    rows = select(File.path, File.track_id, File.is_former, File.size, File.modified_ns)
    for folder in folders:
        for key, track_id, is_former, size, time in session.execute(rows.where(_below(folder))):
            if (not is_former and not is_gone(key)) or (size, time) in spared:
                continue
            parent, looks_mounted = nearest(Path(os.fsdecode(key)).parent)
            if looks_mounted or is_former:
                lost.append((key, track_id))
            else:
                doubtful.add(parent)
    return lost, doubtful


def _remove_if_nowhere(session: Session, settings: Settings, track_id: int) -> bool:
    track = session.get_one(Track, track_id)
    if is_uploaded(session, settings, track):
        return False
    if not all(_is_deleted(file.path) for file in files_of(session, track_id)):
        return False
    drop_playback(settings, track.audio_digest)
    delete_track(session, track_id)
    return True


def _is_deleted(key: bytes) -> bool:
    """Outside the named folders, a mount point may itself be gone, so its own folder must show."""
    folder = Path(os.fsdecode(key)).parent
    return is_gone(key) and _nearest_folder(folder) == (folder, True)


def _sizes_and_times(paths: Iterable[Path]) -> set[tuple[int, int]]:
    found = set()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.add((status.st_size, status.st_mtime_ns))
    return found


def _nearest_folder(folder: Path) -> tuple[Path, bool]:
    """The closest folder that is still there, and whether anything visible is in it."""
    while is_gone(folder) and folder != folder.parent:  # on Windows, a whole drive can be gone
        folder = folder.parent
    try:
        return folder, any(not name.startswith(".") for name in os.listdir(folder))
    except OSError:
        return folder, False
