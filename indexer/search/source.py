"""The tracks that are worth aligning with a query, scored exactly by their embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from indexer.indexes.vectors import VectorIndex
from indexer.storage.features import unpack_vectors
from indexer.storage.registry import LoadedModel
from indexer.storage.tables import Embedding, Track
from model.arrays import Floats
from model.signals.music.similarity import Recordings, similarities

# The index only counts votes. So many more tracks than are wanted are then scored exactly.
OVERSAMPLING, MOST_SPARES = 3, 200
COLUMNS = select(Embedding.id, Embedding.track_id, Embedding.vectors)


@dataclass(frozen=True)
class Listed:
    embedding_id: int
    track_id: int
    vectors: Floats
    similarity: float


@dataclass(frozen=True)
class Shortlister:
    """Its lists are by track id, best first."""

    model: LoadedModel
    session: Session
    query: Floats
    left_out: int | None

    def nearest(self, index: VectorIndex, count: int) -> dict[int, Listed]:
        while True:
            ids = index.nearest(self.query, min(OVERSAMPLING * count, count + MOST_SPARES) + 1)
            rows = self.session.execute(COLUMNS.where(Embedding.id.in_(ids))).all()
            if len(rows) == len(ids):
                return self._best(rows, count)
            index.forget(set(ids) - {row.id for row in rows})

    def of_works(self, works: set[str | None], besides: set[int], count: int) -> dict[int, Listed]:
        if not works:
            return {}
        tracks = select(Track.id).where(Track.work_id.in_(works), Track.id.not_in(besides))
        some = self.session.scalars(tracks.order_by(Track.id).limit(OVERSAMPLING * count)).all()
        rows = self.session.execute(
            COLUMNS.where(Embedding.track_id.in_(some), Embedding.model_id == self.model.id)
        )
        return self._best(rows.all(), count)

    def _best(self, rows: Sequence[Row[int, int, bytes]], count: int) -> dict[int, Listed]:
        if not (rows := [row for row in rows if row.track_id != self.left_out]):
            return {}
        vectors = [unpack_vectors(row.vectors, self.query.shape[1]) for row in rows]
        scores = similarities(Recordings.of([self.query]), Recordings.of(vectors))[0].numpy()
        return {
            rows[n].track_id: Listed(rows[n].id, rows[n].track_id, vectors[n], float(scores[n]))
            for n in np.argsort(-scores, kind="stable")[:count]
        }
