"""The catalogue as the matcher's source of candidates."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from indexer.indexes.keepers import Indexes
from indexer.storage.database import read_state
from indexer.storage.features import read_kind
from indexer.storage.tables.tracks import Track
from model.arrays import Floats, Ints
from model.matching.hashes import HashTable, lookup, without
from model.signals.base import Hits, Neighbours, Signal

_WORKS = select(Track.id, Track.work_id).where(Track.id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class CatalogueSource:
    """A track that another process deletes meanwhile just drops out."""

    session: Session
    indexes: Indexes
    left_out: int | None = None
    _tables: dict[str, list[HashTable]] = field(default_factory=dict)

    @cached_property
    def size(self) -> int:
        return read_state(self.session).track_count

    def read(self, kind: str, tracks: Collection[int]) -> dict[int, bytes]:
        return read_kind(self.session, kind, tracks)

    def nearest(self, signal: Signal[Any], vectors: Floats, count: int) -> Neighbours:
        found = self.indexes.vectors(signal).current().nearest(vectors, count)
        return found._replace(tracks=np.where(found.tracks == self.left_out, -1, found.tracks))

    def lookup(self, signal: Signal[Any], hashes: Ints, most_hits: int) -> Hits:
        if (kind := signal.kinds[-1]) not in self._tables:  # a query looks up many times
            self._tables[kind] = self.indexes.hashes(signal).current()
        return without(lookup(self._tables[kind], hashes, most_hits), self.left_out)

    def works(self, tracks: Collection[int]) -> dict[int, str]:
        rows = self.session.connection().execute(_WORKS, {"ids": list(tracks)}) if tracks else ()
        return {track_id: work_id for track_id, work_id in rows if work_id}

    def tracks_of(self, works: Collection[str], besides: Collection[int], count: int) -> list[int]:
        passed = [*besides, self.left_out or 0]
        tracks = select(Track.id).where(Track.work_id.in_(works), Track.id.not_in(passed))
        return list(self.session.scalars(tracks.order_by(Track.id).limit(count)))
