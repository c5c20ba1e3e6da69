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
FEWEST_KEYS = 1024  # that are searched for before the hits are counted
OVERSAMPLING = 2  # times as many hits are counted as are wanted, to choose from
EQUAL_PLACES = 300  # the first hashes of a query promise about as much as one another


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


def bucket_bits(entries: int) -> int:
    return (entries // ENTRIES_PER_BUCKET).bit_length()


def bucket_floors(entries: int) -> Ints:
    """The lowest key of each bucket of a table of that size."""
    bits = bucket_bits(entries)
    return (np.arange(1 << bits, dtype=np.uint64) << 32 - bits).astype(np.uint32)


def lookup(tables: Sequence[HashTable], hashes: Ints, most_hits: int) -> Hits:
    """See `Source.lookup`."""
    keys = hashes.astype(np.uint32) * MIXER
    ranges = _first_ranges(tables, keys, OVERSAMPLING * most_hits)
    counts = ranges[:, 1].sum(0)
    if counts.sum() > most_hits:
        # The chance that a hash is the track's falls about as its place rises.
        cheapest = np.argsort(counts * (np.arange(len(counts)) + EQUAL_PLACES))
        counts[cheapest[np.cumsum(counts[cheapest]) > most_hits]] = 0
    wanted = np.flatnonzero(counts)
    hits, filled = np.empty((3, counts.sum()), np.uint32), 0
    for table, found in zip(tables, ranges, strict=True):
        filled = _gather(table.payloads, found, wanted, hits, filled)
    return Hits(hits[0].view(np.int32), hits[1].view(np.int32), hits[2])


def _first_ranges(tables: Sequence[HashTable], keys: Ints, enough_hits: int) -> Ints:
    """(tables, 2, keys), for no more of the keys than it takes to have enough hits."""
    ranges, done, hits = np.empty((len(tables), 2, len(keys)), np.int64), 0, 0
    while done < len(keys) and hits < enough_hits:
        due = round(done * (enough_hits / max(hits, 1) - 1))
        step = slice(done, done + max(due, FEWEST_KEYS))
        for table, found in zip(tables, ranges, strict=True):
            found[:, step] = _ranges(table.keys, table.starts, keys[step])
        done, hits = step.stop, hits + int(ranges[:, 1, step].sum())
    return ranges[:, :, :done].copy()


@kernel(nogil=True)
def _ranges(table_keys: Ints, starts: Ints, keys: Ints) -> Ints:
    """Where each key's entries begin, and how many there are. A damaged file is not overrun."""
    found, size = np.zeros((2, len(keys)), np.int64), len(table_keys)
    sought, places, ends, numbers = np.empty((4, KEYS_PER_STEP), np.int64)
    for first in range(0, len(keys) if size else 0, KEYS_PER_STEP):
        count = min(KEYS_PER_STEP, len(keys) - first)
        for n in range(count):
            sought[n] = keys[first + n]
            bucket = (sought[n] * (len(starts) - 1)) >> 32
            places[n] = min(max(starts[bucket], 0), size - 1)
            ends[n] = min(max(starts[bucket + 1], places[n] + 1), size)
        _bisect(table_keys, sought[:count], places, ends)
        present = 0
        for n in range(count):
            found[0, first + n] = place = places[n]
            is_present = (place < ends[n]) & (table_keys[min(place, size - 1)] == sought[n])
            numbers[present], sought[present] = first + n, sought[n] + 1
            places[present], ends[present] = place, ends[n]
            present += is_present
        _bisect(table_keys, sought[:present], places, ends)
        for n in range(present):
            found[1, numbers[n]] = places[n] - found[0, numbers[n]]
    return found


@kernel(nogil=True)
def _bisect(table_keys: Ints, sought: Ints, places: Ints, ends: Ints) -> None:
    """Move each place past the keys below the one that is sought, but not past its end.

    The bisections advance together and without branches, so their cache misses overlap.
    """
    longest, step = 0, 1
    for n in range(len(sought)):
        longest = max(longest, ends[n] - places[n])
    while 2 * step <= longest:
        step *= 2
    while step:
        for n in range(len(sought)):
            reached = min(places[n] + step, ends[n])
            is_below = table_keys[np.uint64(reached - 1)] < sought[n]
            places[n] += (reached - places[n]) & -np.int64(is_below)
        step >>= 1


@kernel(nogil=True)
def _gather(payloads: Ints, found: Ints, wanted: Ints, hits: Ints, filled: int) -> int:
    for number in wanted:
        entries = payloads[found[0, number] :][: found[1, number]]
        queries, tracks, values = hits[0, filled:], hits[1, filled:], hits[2, filled:]
        for n in range(len(entries)):
            queries[n], tracks[n], values[n] = number, entries[n, 0], entries[n, 1]
        filled += len(entries)
    return filled


def without(hits: Hits, track: int | None) -> Hits:
    if track is None:
        return hits
    kept = hits.tracks != track
    return Hits(*(part[kept] for part in hits))
