"""The FAISS inner-product index of one model's segments: a cache of the `embeddings` table."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import faiss
import numpy as np
from fasteners import ReaderWriterLock
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from indexer.indexes.layout import Layout, has_gpu_faiss, to_gpu
from indexer.storage.features import unpack_vectors
from indexer.storage.registry import LoadedModel
from indexer.storage.tables import Embedding
from model.arrays import Floats, Ints

NEIGHBOURS_PER_TRACK = 4  # asked of FAISS for each track that is wanted, at first
MOST_GPU_NEIGHBOURS = 2048
ROWS_PER_READ = 1000


class VectorIndex:
    """A vector's FAISS id is the id of its embedding row, which all of a track's segments share.

    New rows are found by their rising ids. Deleted ones are noted when a search meets them, and
    passed over from then on: removing them would take a pass over the whole index.
    """

    def __init__(
        self, model: LoadedModel, layout: Layout, index: Any, last_id: int = 0, rows: int = 0
    ) -> None:
        self.model, self.layout, self.last_id, self.rows = model, layout, last_id, rows
        self._index = index
        self._on_gpu = None  # a copy of an exact index; FAISS has no fast scan for GPUs
        if not layout.lists and uses_gpu(model):
            self._on_gpu = to_gpu(index)
        self._gone: frozenset[int] = frozenset()
        self._lock = ReaderWriterLock()  # FAISS allows no change during a search

    def catch_up(self, session: Session) -> Iterator[int]:
        """Add the rows that are new, and count them as it goes."""
        while rows := session.execute(
            select(Embedding.id, Embedding.vectors)
            .where(Embedding.model_id == self.model.id, Embedding.id > self.last_id)
            .order_by(Embedding.id)
            .limit(ROWS_PER_READ)
        ).all():
            with self._lock.write_lock():
                if fresh := [row for row in rows if row.id > self.last_id]:
                    self._add(fresh)
            yield self.rows

    def nearest(self, embeddings: Floats, count: int) -> list[int]:
        """The embedding ids of about `count` tracks whose segments come closest to the query's."""
        query = self.layout.entries(embeddings)
        neighbours = NEIGHBOURS_PER_TRACK * count
        while total := self._index.ntotal:
            products, ids = self._search(query, min(neighbours, total))
            ranked = [
                found for found in _by_votes(products, ids).tolist() if found not in self._gone
            ]
            if len(ranked) >= count or neighbours >= total or (ids[:, -1] < 0).all():
                return ranked[:count]
            neighbours *= 4
        return []

    def forget(self, ids: set[int]) -> None:
        self._gone |= ids

    def unchanging(self) -> AbstractContextManager[object]:
        return self._lock.read_lock()

    def write(self, write_bytes: Any) -> None:
        faiss.write_index(self._index, faiss.PyCallbackIOWriter(write_bytes))

    def _add(self, rows: Sequence[Row[int, bytes]]) -> None:
        parts = [self.layout.entries(unpack_vectors(row.vectors, self._index.d)) for row in rows]
        ids = np.repeat([row.id for row in rows], [len(part) for part in parts])
        for index in filter(None, (self._index, self._on_gpu)):
            index.add_with_ids(np.concatenate(parts), ids)
        self.last_id, self.rows = rows[-1].id, self.rows + len(rows)

    def _search(self, query: Floats, neighbours: int) -> tuple[Floats, Ints]:
        if self._on_gpu and neighbours <= MOST_GPU_NEIGHBOURS:
            with self._lock.write_lock():  # a GPU index takes one thread at a time
                return self._on_gpu.search(query, neighbours)
        faiss.omp_set_num_threads(1)  # for this thread: queries run side by side, a core each
        with self._lock.read_lock():
            parameters = self.layout.search_parameters(len(query), self._index.ntotal)
            return self._index.search(query, neighbours, params=parameters)


def uses_gpu(model: LoadedModel) -> bool:
    return model.recogniser.device.type == "cuda" and has_gpu_faiss()


def _by_votes(products: Floats, ids: Ints) -> Ints:
    """Each query vector votes once for a track, by how far it beats the last neighbour."""
    found = ids >= 0  # FAISS pads what it cannot fill
    margins = (products - np.where(found, products, np.inf).min(1, keepdims=True))[found]
    tracks, track = np.unique(ids[found], return_inverse=True)
    _, best = np.unique(found.nonzero()[0] * len(tracks) + track, return_index=True)
    return tracks[np.argsort(-np.bincount(track[best], margins[best]), kind="stable")]
