"""The FAISS inner-product index of one model's segments: a cache of the `embeddings` table."""

import hashlib
import logging
import os
import threading
from pathlib import Path

import faiss
import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from indexer.embeddings import unpack_vectors
from indexer.registry import LoadedModel
from indexer.tables import Embedding
from model.arrays import Floats, Ints
from model.files import replacing

NEIGHBOURS_PER_TRACK = 4  # asked of FAISS for each track that is wanted, at first
ROWS_PER_READ = 2000
STAMP_BYTES = 32

log = logging.getLogger(__name__)


class VectorIndex:
    """A vector's FAISS id is the id of its embedding row, which all of a track's segments share.

    New rows are found by their rising ids. Deleted ones are dropped when a search meets them.
    """

    def __init__(self, path: Path, model: LoadedModel, session: Session) -> None:
        self.model = model
        self._path = path
        self._dimensions = model.recogniser.embedder.dimensions
        self._lock = threading.Lock()  # FAISS allows no change during a search
        self._index = faiss.IndexIDMap(faiss.IndexFlatIP(self._dimensions))
        self._last_id = 0
        self._unsaved = False
        self._restore(session)

    def catch_up(self, session: Session) -> None:
        with self._lock:
            while rows := session.execute(self._rows_after(self._last_id)).all():
                parts = [unpack_vectors(vectors, self._dimensions) for _, vectors in rows]
                ids = np.repeat([row.id for row in rows], [len(part) for part in parts])
                self._index.add_with_ids(np.concatenate(parts, dtype=np.float32), ids)
                self._last_id, self._unsaved = rows[-1].id, True

    def nearest(self, query: Floats, count: int) -> list[int]:
        """The embedding ids of about `count` tracks whose segments come closest to the query's."""
        neighbours = NEIGHBOURS_PER_TRACK * count
        with self._lock:
            total = self._index.ntotal
            while total:
                products, ids = self._index.search(query, min(neighbours, total))
                ranked = _by_votes(products, ids)
                if len(ranked) >= count or neighbours >= total:
                    return ranked[:count].tolist()
                neighbours *= 4
        return []

    def forget(self, ids: set[int]) -> None:
        with self._lock:
            self._index.remove_ids(np.array(list(ids), np.int64))
            self._unsaved = True

    def save(self, session: Session) -> None:
        with self._lock:
            if not self._unsaved:
                return
            with replacing(self._path) as path, path.open("wb") as file:
                self._last_id = self._highest_id()
                file.write(self._stamp(session, self._last_id))
                faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))
            self._unsaved = False

    def _restore(self, session: Session) -> None:
        """Take the saved index, unless it is missing, damaged, or from another database."""
        empty = self._index
        try:
            with self._path.open("rb") as file:
                stamp = file.read(STAMP_BYTES)
                self._index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
            if stamp == self._stamp(session, self._highest_id()):
                self._last_id = self._highest_id()
                return
        except FileNotFoundError:
            pass
        except (RuntimeError, MemoryError):
            log.warning("the saved index is damaged; rebuilding it from the database")
        self._index = empty

    def _highest_id(self) -> int:
        return int(faiss.vector_to_array(self._index.id_map).max(initial=0))

    def _stamp(self, session: Session, last_id: int) -> bytes:
        newest = session.scalar(select(Embedding.vectors).where(Embedding.id == last_id))
        identity = f"{self.model.digest} {last_id} {self._index.ntotal}".encode()
        # If that row is gone, nothing ties the file to this database, and no stamp will fit.
        return hashlib.sha256(identity + (newest or os.urandom(16))).digest()

    def _rows_after(self, last_id: int) -> Select[int, bytes]:
        return (
            select(Embedding.id, Embedding.vectors)
            .where(Embedding.model_id == self.model.id, Embedding.id > last_id)
            .order_by(Embedding.id)
            .limit(ROWS_PER_READ)
        )


def _by_votes(products: Floats, ids: Ints) -> Ints:
    """Each query segment votes once for a track, by how far it beats the last neighbour."""
    margins = (products - products[:, -1:]).ravel()
    tracks, track = np.unique(ids.ravel(), return_inverse=True)
    segment = np.repeat(np.arange(len(ids)), ids.shape[1])
    _, best = np.unique(segment * len(tracks) + track, return_index=True)
    return tracks[np.argsort(-np.bincount(track[best], margins[best]), kind="stable")]
