"""Tell, without decoding it, whether a file is as it was when it was read."""

import os
import zlib
from pathlib import Path
from typing import Any, Protocol

PROBES, PROBE_BYTES = 4, 8192
UNKNOWN = -1  # in place of a time or a checksum, it has the file read again


class Stamped(Protocol):
    """A row of `File`."""

    @property
    def path(self) -> bytes: ...
    @property
    def size(self) -> int: ...
    @property
    def modified_ns(self) -> int: ...
    @property
    def inode(self) -> int | None: ...
    @property
    def changed_ns(self) -> int | None: ...
    @property
    def probe(self) -> int | None: ...


def stamp_of(status: os.stat_result) -> dict[str, Any]:
    """Under the names of `File`'s columns."""
    times = {"modified_ns": status.st_mtime_ns, "changed_ns": status.st_ctime_ns}
    return times | {"size": status.st_size, "inode": inode_of(status)}


def inode_of(status: os.stat_result) -> int:
    return status.st_ino & (2**63 - 1)  # the column is signed


def probe(path: Path | bytes, size: int) -> int:
    checksum = 0
    try:
        with open(path, "rb", buffering=0) as file:
            for number in range(PROBES):
                file.seek(size * number // PROBES)
                checksum = zlib.crc32(file.read(PROBE_BYTES), checksum)
    except OSError:
        return UNKNOWN
    return checksum


def is_untouched(row: Stamped, status: os.stat_result) -> bool:
    """Whether the file system shows no change at all."""
    if status.st_mtime_ns != row.modified_ns or status.st_size != row.size:
        return False
    return row.probe is None or (
        status.st_ctime_ns == row.changed_ns and inode_of(status) == row.inode
    )


def is_unchanged(row: Stamped, status: os.stat_result) -> bool:
    """Clips from one archive share their size and time, and can still be swapped. The inode shows
    that, but it also changes with a restore or a new mount, so a few bytes decide."""
    return is_untouched(row, status) or (
        (status.st_mtime_ns, status.st_size) == (row.modified_ns, row.size)
        and probe(row.path, row.size) == row.probe
    )


def is_intact(row: Stamped) -> bool:
    """Whether the file is there, and unchanged."""
    try:
        return is_unchanged(row, os.stat(row.path))
    except OSError:
        return False
