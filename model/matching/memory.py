"""Tracks in memory as a source of candidates: one file of a pair, or an evaluation set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats, Ints
from model.matching.hashes import HashTable, lookup, without
from model.signals.base import Hits, Neighbours, Signal

PRODUCTS_PER_BLOCK = 1 << 25


@dataclass(frozen=True)
class MemorySource:
    """A track's id is its place, and search is exact. `replace` gives one with the same indexes."""

    tracks: Sequence[Mapping[str, bytes]]
    work_ids: Mapping[int, str] = field(default_factory=dict)
    left_out: int | None = None
    _indexes: dict[str, Any] = field(default_factory=dict)  # by kind

    @property
    def size(self) -> int:
        return len(self.tracks)

    def read(self, kind: str, tracks: Collection[int]) -> dict[int, bytes]:
        return {track: self.tracks[track][kind] for track in tracks if kind in self.tracks[track]}

    def nearest(self, signal: Signal[Any], vectors: Floats, count: int) -> Neighbours:
        entries, owners, positions = self._vectors(signal)
        rows = max(PRODUCTS_PER_BLOCK // max(len(entries), 1), 1)
        blocks = torch.tensor(vectors).split(rows)
        best = [(block @ entries.T).topk(min(count, len(entries))) for block in blocks]
        products, places = (torch.cat(parts).numpy() for parts in zip(*best, strict=True))
        tracks = owners[places]
        return Neighbours(
            products, np.where(tracks == self.left_out, -1, tracks), positions[places]
        )

    def lookup(self, signal: Signal[Any], hashes: Ints, most_hits: int) -> Hits:
        if (kind := signal.kinds[-1]) not in self._indexes:
            self._indexes[kind] = HashTable.of(self._entries(signal).items())
        return without(lookup([self._indexes[kind]], hashes, most_hits), self.left_out)

    def works(self, tracks: Collection[int]) -> dict[int, str]:
        return {track: self.work_ids[track] for track in tracks if track in self.work_ids}

    def tracks_of(self, works: Collection[str], besides: Collection[int], count: int) -> list[int]:
        passed = {*besides, self.left_out}
        return [t for t, work in self.work_ids.items() if work in works and t not in passed][:count]

    def _entries(self, signal: Signal[Any]) -> dict[int, Any]:
        kind = signal.kinds[-1]
        return {n: signal.entries(own[kind]) for n, own in enumerate(self.tracks) if kind in own}

    def _vectors(self, signal: Signal[Any]) -> tuple[Tensor, Ints, Ints]:
        if (kind := signal.kinds[-1]) not in self._indexes:
            entries = {-1: np.zeros((0, signal.dimensions), np.float32)} | self._entries(signal)
            self._indexes[kind] = (
                torch.from_numpy(np.concatenate(list(entries.values()))),
                np.repeat(list(entries), list(map(len, entries.values()))),
                np.concatenate([np.arange(len(own)) for own in entries.values()]),
            )
        return self._indexes[kind]
