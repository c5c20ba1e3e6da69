"""One part of a hash index on disk: the table of a run of rows, which never changes."""

import mmap
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from model.matching.hashes import HashTable, bucket_bits, bucket_floors
from model.runtime.files import replacing

STAMP = struct.Struct("<16sqqqqI")
ENTRIES_PER_STEP = 1 << 21  # of a merge, which bounds its memory


@dataclass(frozen=True)
class Stamp:
    token: bytes
    after_id: int  # it holds the rows after this one, up to and with the last
    last_id: int
    rows: int
    entries: int
    checksum: int


@dataclass(frozen=True)
class HashFile:
    """The bucket starts, the payloads, the keys and the stamp. It is mapped, and not read."""

    path: Path
    stamp: Stamp
    table: HashTable

    @classmethod
    def open(cls, path: Path) -> Self | None:
        """None if it is gone, cut off or something else."""
        try:
            with path.open("rb") as file:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            stamp = Stamp(*STAMP.unpack(content[-STAMP.size :]))
        except OSError, ValueError, struct.error:
            return None
        if not 0 <= stamp.entries < len(content):
            return None
        payloads_at, keys_at, end = _places(stamp.entries)
        if len(content) != end + STAMP.size:
            return None
        table = HashTable(
            np.frombuffer(content, np.uint32, stamp.entries, keys_at),
            np.frombuffer(content, np.uint32, 2 * stamp.entries, payloads_at).reshape(-1, 2),
            np.frombuffer(content, np.int64, payloads_at // 8),
        )
        return cls(path, stamp, table)

    def is_sound(self) -> bool:
        table = self.table
        sums = zlib.crc32(table.keys.data), zlib.crc32(table.payloads.ravel().data)
        return zlib.crc32(table.starts.data, sums[0] ^ sums[1]) == self.stamp.checksum


def write_joined(
    path: Path, tables: Sequence[HashTable], head: tuple[bytes, int, int, int]
) -> None:
    """`head` is the stamp's first four fields."""
    entries = sum(len(table.keys) for table in tables)
    payloads_at, keys_at, end = _places(entries)
    floors, done, key_sum, payload_sum = bucket_floors(entries), 0, 0, 0
    starts = np.zeros(len(floors) + 1, np.int64)
    with replacing(path) as partial, partial.open("wb") as file:
        for part in _in_order(tables, entries):
            file.seek(payloads_at + 8 * done)
            file.write(part.payloads.data)
            file.seek(keys_at + 4 * done)
            file.write(part.keys.data)
            key_sum = zlib.crc32(part.keys.data, key_sum)
            payload_sum = zlib.crc32(part.payloads.data, payload_sum)
            buckets = part.keys.astype(np.int64) * len(floors) >> 32
            counts = np.bincount(buckets - buckets[0])
            starts[1 + buckets[0] :][: len(counts)] += counts
            done += len(part.keys)
        file.seek(0)
        file.write((starts := starts.cumsum()).data)
        file.seek(end)
        checksum = zlib.crc32(starts.data, key_sum ^ payload_sum)
        file.write(STAMP.pack(*astuple(Stamp(*head, entries, checksum))))


def _in_order(tables: Sequence[HashTable], entries: int) -> Iterator[HashTable]:
    """The keys are spread evenly, so equal ranges of them hold about as many entries."""
    floors = np.linspace(0, 1 << 32, entries // ENTRIES_PER_STEP + 1, False).astype(np.uint32)
    edges = [np.append(table.keys.searchsorted(floors), len(table.keys)) for table in tables]
    for step in range(len(floors)):
        parts = [(t, slice(*own[step : step + 2])) for t, own in zip(tables, edges, strict=True)]
        keys = np.concatenate([table.keys[span] for table, span in parts])
        if len(keys):
            yield HashTable.sorted(keys, np.concatenate([t.payloads[span] for t, span in parts]))


def _places(entries: int) -> tuple[int, int, int]:
    payloads_at = 8 * (2 ** bucket_bits(entries) + 1)
    return payloads_at, payloads_at + 8 * entries, payloads_at + 12 * entries
