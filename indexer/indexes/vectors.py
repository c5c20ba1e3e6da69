"""The FAISS inner-product index of one signal's vectors: a cache of the `features` table."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, cast

import faiss
import numpy as np
from fasteners import ReaderWriterLock
from sqlalchemy import Row
from sqlalchemy.orm import Session

from indexer.indexes.layout import Layout, faiss_threads, to_gpu
from indexer.storage.features import rows_after
from model.arrays import Floats, Ints
from model.signals.base import Neighbours, Signal

MOST_GPU_NEIGHBOURS = 2048
ROWS_PER_READ = 500
POSITION_BITS = 24  # a vector's FAISS id is its track's id, then its place in that track


class VectorIndex:
    """New rows are found by their rising ids. Deleted ones stay until the index is rebuilt:
    removing them would take a pass over all of it, and they are noticed when they are read.
    """

    def __init__(
        self,
        signal: Signal[Any],
        layout: Layout,
        index: Any,
        gpu: int | None,
        last_id: int = 0,
        rows: int = 0,
    ) -> None:
        self.signal, self.layout, self.last_id, self.rows = signal, layout, last_id, rows
        self._index = index
        self._on_gpu = None if layout.lists else to_gpu(index, gpu)  # it has no fast scan
        self._lock = ReaderWriterLock()  # FAISS allows no change during a search

    def catch_up(self, session: Session) -> Iterator[int]:
        """Add the rows that are new, and count them as it goes."""
        for rows in rows_after(session, self.signal.kinds[-1], self.last_id, ROWS_PER_READ):
            with self._lock.write_lock():
                if fresh := [row for row in rows if row.id > self.last_id]:
                    self._add(fresh)
            yield self.rows

    def nearest(self, vectors: Floats, count: int) -> Neighbours:
        """A compressed index answers for the query's thinned vectors."""
        query, count = self.layout.entries(self.signal, vectors), min(count, self._index.ntotal)
        if count and len(query):
            products, ids = self._search(query, count)
        else:
            products, ids = np.zeros((len(query), 0), np.float32), np.zeros((len(query), 0), int)
        products[ids < 0] = -np.inf
        return Neighbours(products, ids >> POSITION_BITS, ids & (1 << POSITION_BITS) - 1)

    def unchanging(self) -> AbstractContextManager[object]:
        return self._lock.read_lock()

    def write(self, write_bytes: Any) -> None:
        faiss.write_index(self._index, faiss.PyCallbackIOWriter(write_bytes))

    def _add(self, rows: Sequence[Row[int, int, bytes]]) -> None:
        parts = [self.layout.entries(self.signal, vectors_of(self.signal, r.data)) for r in rows]
        ids = [
            (row.track_id << POSITION_BITS) + np.arange(len(part))
            for row, part in zip(rows, parts, strict=True)
        ]
        vectors = np.concatenate(parts)
        kept = vectors.any(1)  # a zero vector only holds a place
        for index in filter(None, (self._index, self._on_gpu)):
            index.add_with_ids(vectors[kept], np.concatenate(ids)[kept])
        self.last_id, self.rows = rows[-1].id, self.rows + len(rows)

    def _search(self, query: Floats, neighbours: int) -> tuple[Floats, Ints]:
        if self._on_gpu and neighbours <= MOST_GPU_NEIGHBOURS:
            with self._lock.write_lock():  # a GPU index takes one thread at a time
                return self._on_gpu.search(query, neighbours)
        with faiss_threads(1), self._lock.read_lock():  # queries run side by side, a core each
            parameters = self.layout.search_parameters(len(query), self._index.ntotal)
            return self._index.search(query, neighbours, params=parameters)


def vectors_of(signal: Signal[Any], data: bytes) -> Floats:
    return cast(Floats, signal.entries(data))


def nonzero(vectors: Floats) -> Floats:
    return vectors[vectors.any(1)]
