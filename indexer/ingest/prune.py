"""Remove the tracks whose files were deleted, and never those of a drive that is not mounted."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import select

from indexer.catalogue import Catalogue
from indexer.storage.tables.files import File
from indexer.storage.tracks import delete_track


@dataclass(frozen=True)
class Pruned:
    removed_tracks: int
    empty_folders: list[Path]  # their files are gone, but they may be mount points


def prune(catalogue: Catalogue, folders: list[Path]) -> Pruned:
    gone, doubtful = _missing_files(catalogue, folders)
    removed = 0
    with catalogue.database.writing() as session:
        for file in filter(None, (session.get(File, path) for path in gone)):
            session.delete(file)
            if not session.scalar(select(File.path).filter_by(track_id=file.track_id).limit(1)):
                delete_track(session, file.track_id)
                removed += 1
    return Pruned(removed, sorted(doubtful))


def _missing_files(catalogue: Catalogue, folders: list[Path]) -> tuple[set[bytes], set[Path]]:
    nearest = cache(_nearest_folder)
    gone, doubtful = set(), set()
    with catalogue.database.reading() as session:
        for folder in folders:
            prefix = os.path.join(os.fsencode(folder.resolve()), b"")
            below = select(File.path).where(File.path >= prefix, File.path < prefix[:-1] + b"0")
            for key in session.scalars(below):
                path = Path(os.fsdecode(key))
                if _is_gone(path):
                    parent, looks_mounted = nearest(path.parent)
                    if looks_mounted:
                        gone.add(key)
                    else:
                        doubtful.add(parent)
    return gone, doubtful


def _is_gone(path: Path) -> bool:
    """Any other error, such as a refusal or a lost server, says nothing about the file."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _nearest_folder(folder: Path) -> tuple[Path, bool]:
    """The closest folder that is still there, and whether anything visible is in it."""
    while _is_gone(folder):
        folder = folder.parent
    try:
        return folder, any(not name.startswith(".") for name in os.listdir(folder))
    except OSError:
        return folder, False
