"""Read the text files of users, and write ours so that a crash never leaves a part of one."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from model.errors import SamesongError

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


@contextmanager
def beside(path: Path, private: bool = True) -> Iterator[Path]:
    """Give a new, empty file next to `path`, and remove whatever is there afterwards.

    Only its owner can read a private file. What the user asked to have written is not private.
    """
    path.parent.mkdir(PRIVATE_FOLDER if private else 0o777, parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    partial.touch(PRIVATE_FILE if private else 0o666)
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, private: bool = True) -> Iterator[Path]:
    """Give a temporary path, which becomes `path` if the block succeeds."""
    with beside(path, private) as partial:
        yield partial
        partial.replace(path)


def make_private(database: Path) -> None:
    """Create an SQLite file for its owner alone, or close one that everybody can read.

    SQLite gives its journal files the same permissions.
    """
    with suppress(FileExistsError):
        database.touch(PRIVATE_FILE, exist_ok=False)
    if database.stat().st_mode & stat.S_IROTH:
        with suppress(PermissionError):  # another user's, or on a disk without permissions
            database.chmod(PRIVATE_FILE)


def is_gone(path: Path | bytes) -> bool:
    """Any other error, such as a refusal or a lost server, says nothing about the file."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def read_text(path: Path) -> str:
    """UTF-8, with or without a byte-order mark, and with any kind of line ending."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SamesongError(f"{path.name}: not UTF-8 text; save it as UTF-8") from None
