"""A table of hashes that is searched where it lies, in memory or in a mapped file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from model.arrays import Ints
from model.runtime.kernels import kernel
from model.signals.base import Hits

MIXER = np.uint32(0x9E3779B1)  # odd, so it spreads the hashes evenly and keeps them apart
ENTRIES_PER_BUCKET = 128  # more would cost a search more cache misses, and fewer more room
KEYS_PER_STEP = 128


@dataclass(frozen=True)
class HashTable:
    keys: Ints  # uint32 (n,): the mixed hashes, in order
    payloads: Ints  # uint32 (n, 2): each one's track and value
    starts: Ints  # int64 (buckets + 1,): where the keys with each of the top bits begin

    @classmethod
    def of(cls, tracks: Iterable[tuple[int, Ints]]) -> Self:
        """From each track's entries: uint32 (n, 2) of a hash and a value."""
        parts = [(0, np.zeros((0, 2), np.uint32)), *tracks]
        entries = np.concatenate([own for _, own in parts], dtype=np.uint32)
        keys = entries[:, 0] * MIXER
        entries[:, 0] = np.repeat([track for track, _ in parts], [len(own) for _, own in parts])
        return cls.sorted(keys, entries)

    @classmethod
    def sorted(cls, keys: Ints, payloads: Ints) -> Self:
        numbered = keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64)
        numbered.sort()  # several times as fast as argsort
        keys = (numbered >> 32).astype(np.uint32)
        starts = np.append(np.searchsorted(keys, bucket_floors(len(keys))), len(keys))
        return cls(keys, payloads.take(numbered.astype(np.uint32), 0), starts)

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        keys = np.concatenate([table.keys for table in tables])
        return cls.sorted(keys, np.concatenate([table.payloads for table in tables]))


def bucket_floors(entries: int) -> Ints:
    """The lowest key of each bucket of a table of that size."""
    bits = (entries // ENTRIES_PER_BUCKET).bit_length()
    return (np.arange(1 << bits, dtype=np.uint64) << 32 - bits).astype(np.uint32)


def lookup(tables: Sequence[HashTable], hashes: Ints, most_hits: int) -> Hits:
    """The commonest hashes are passed over, until the others have at most `most_hits`."""
    keys = hashes.astype(np.uint32) * MIXER
    ranges = [_ranges(table.keys, table.starts, keys) for table in tables]
    counts = sum((found[:, 1] for found in ranges), np.zeros(len(keys), np.int64))
    if counts.sum() > most_hits:
        rarest = np.argsort(counts, kind="stable")
        counts[rarest[np.cumsum(counts[rarest]) > most_hits]] = 0
    hits, filled = np.empty((3, counts.sum()), np.int64), 0
    for table, found in zip(tables, ranges, strict=True):
        filled = _gather(table.payloads, found, counts, hits, filled)
    return Hits(*hits)


@kernel(nogil=True)
def _ranges(table_keys: Ints, starts: Ints, keys: Ints) -> Ints:
    """Where each key's entries begin, and how many there are. A damaged file is not overrun."""
    found, size = np.zeros((len(keys), 2), np.int64), len(table_keys)
    lengths = np.empty(KEYS_PER_STEP, np.int64)
    for first in range(0, len(keys) if size else 0, KEYS_PER_STEP):
        some, own = keys[first : first + KEYS_PER_STEP], found[first : first + KEYS_PER_STEP]
        for n, key in enumerate(some):
            bucket = (np.int64(key) * (len(starts) - 1)) >> 32
            own[n] = min(max(starts[bucket], 0), size - 1)
            lengths[n] = min(max(starts[bucket + 1] - own[n, 0], 1), size - own[n, 0])
        # The bisections advance together and without branches, so their cache misses overlap.
        while lengths[: len(some)].max() > 1:
            for n, key in enumerate(some):
                half = lengths[n] >> 1
                own[n, 0] += half * (table_keys[own[n, 0] + half] < key)
                own[n, 1] += half * (table_keys[own[n, 1] + half] <= key)
                lengths[n] -= half
        for n, key in enumerate(some):
            own[n, 0] += table_keys[own[n, 0]] < key
            own[n, 1] = max(own[n, 1] + (table_keys[own[n, 1]] <= key) - own[n, 0], 0)
    return found


@kernel(nogil=True)
def _gather(payloads: Ints, found: Ints, wanted: Ints, hits: Ints, filled: int) -> int:
    for number in range(len(found)):
        if wanted[number]:
            for place in range(found[number, 0], found[number, 0] + found[number, 1]):
                hits[0, filled] = number
                hits[1, filled] = payloads[place, 0]
                hits[2, filled] = payloads[place, 1]
                filled += 1
    return filled


def without(hits: Hits, track: int | None) -> Hits:
    return hits if track is None else Hits(*(part[hits.tracks != track] for part in hits))
