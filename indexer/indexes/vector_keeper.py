"""Keep a vector index in memory and on disk, at a cost per track that does not grow."""

import logging
import random
import threading
import time
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock
from sqlalchemy import select

from indexer.indexes.layout import Layout, faiss_threads
from indexer.indexes.vector_file import Stamp, VectorFile
from indexer.indexes.vectors import ROWS_PER_READ, VectorIndex, nonzero, vectors_of
from indexer.storage.database import Database, read_state
from indexer.storage.features import count_rows
from indexer.storage.tables.features import Feature
from model.arrays import Floats
from model.runtime.files import PRIVATE_FILE
from model.runtime.processes import core_count
from model.runtime.progress import Progress, Report, quietly
from model.signals.base import Signal

# The file may lag by a tenth of its tracks, up to this many, which take a second or two to add.
MOST_UNSAVED_ROWS = 3000
MOST_DELETED_SHARE = 0.25
ROWS_FOR_LENGTH = 200
SAVING_SECONDS = 30  # a long build is saved this often, and goes on from there after a kill

log = logging.getLogger(__name__)


class VectorKeeper:
    def __init__(
        self, folder: Path, database: Database, signal: Signal[Any], gpu: int | None
    ) -> None:
        self.database, self.signal, self.gpu, self.kind = database, signal, gpu, signal.kinds[-1]
        self.file = VectorFile(folder / f"{self.kind}.faiss", self.kind, database)
        self._lock_path = folder / f"{self.kind}.lock"
        self._live: VectorIndex | None = None
        self._opening = threading.Lock()

    def current(self, report: Report = quietly) -> VectorIndex:
        """The index, with everything that any process has stored until now."""
        with self._opening:
            if not self._live:
                with self._file_lock():
                    self._live = self._loaded(report) or self._built(self._empty(), report)
        for _ in self._catch_up(self._live):
            pass
        return self._live

    def tend(self, report: Report = quietly, rebuild: bool = False) -> None:
        """Save the index if the file lags far behind, and rebuild it if it no longer suits.

        Most calls read only the file's stamp. Queries go on meanwhile.
        """
        live, (wanted, tracks) = self._live, self._wanted()

        def suits(layout: Layout, rows: int) -> bool:
            return layout >= wanted and rows - tracks <= MOST_DELETED_SHARE * rows

        with self._file_lock():
            stamp = self.file.stamp()
            if stamp and not suits(Layout(stamp.lists), stamp.rows):
                stamp = None
            index = live if live and suits(live.layout, live.rows) else None
            if rebuild or not (stamp or index):
                index = self._built(self._empty(), report)
            elif index and (not stamp or self._lags(stamp)):
                self._built(index, report)
            elif not index and stamp and (live or self._lags(stamp)):
                index = self._loaded(report) or self._built(self._empty(), report)
        self._live = index or self._live

    def is_sound(self) -> bool:
        with self._file_lock():
            return self.file.load() is not None

    def _file_lock(self) -> BaseFileLock:
        return FileLock(self._lock_path, mode=PRIVATE_FILE)

    def _loaded(self, report: Report) -> VectorIndex | None:
        if not (loaded := self.file.load()):
            return None
        saved, stamp = loaded
        layout = Layout(stamp.lists)
        index = VectorIndex(self.signal, layout, saved, self.gpu, stamp.last_id, stamp.rows)
        return self._built(index, report) if self._lags(stamp) else index

    def _lags(self, stamp: Stamp) -> bool:
        with self.database.reading() as session:
            unsaved = count_rows(session, self.kind, stamp.last_id)
        return unsaved > min(stamp.rows / 10, MOST_UNSAVED_ROWS)

    def _wanted(self) -> tuple[Layout, int]:
        """The layout that suits the catalogue, and the tracks that it has."""
        latest = select(Feature.data).filter_by(kind=self.kind).order_by(Feature.id.desc())
        with self.database.reading() as session:
            found = session.scalars(latest.limit(ROWS_FOR_LENGTH))
            lengths = [len(nonzero(vectors_of(self.signal, data))) for data in found]
            tracks = read_state(session).track_count
        return Layout.for_segments(tracks * sum(lengths) / max(len(lengths), 1)), tracks

    def _empty(self) -> VectorIndex:
        layout, _ = self._wanted()
        sample = self._sample(layout) if layout.lists else []
        if sum(map(len, sample)) < max(layout.lists, 16):  # most tracks lack this kind
            layout = Layout(0)
        with faiss_threads(core_count()):
            empty = layout.empty_index(self.signal.dimensions, sample, self.gpu)
        return VectorIndex(self.signal, layout, empty, self.gpu)

    def _sample(self, layout: Layout) -> list[Floats]:
        sample: list[Floats] = []
        with self.database.reading() as session:
            ids = list(session.scalars(select(Feature.id).filter_by(kind=self.kind)))
            random.Random(0).shuffle(ids)
            for some in batched(ids, ROWS_PER_READ, strict=False):
                rows = session.scalars(select(Feature.data).where(Feature.id.in_(some)))
                thinned = (self.signal.thinned(vectors_of(self.signal, data)) for data in rows)
                sample += map(nonzero, thinned)
                if sum(map(len, sample)) >= layout.training_vectors:
                    break
        return sample

    def _built(self, index: VectorIndex, report: Report) -> VectorIndex:
        """Brought up to date, and saved."""
        saved_at = time.monotonic()
        with faiss_threads(core_count()):
            for progress in self._catch_up(index):
                report(progress)
                if time.monotonic() > saved_at + SAVING_SECONDS:
                    self._save(index)
                    saved_at = time.monotonic()
        self._save(index)
        return index

    def _catch_up(self, index: VectorIndex) -> Iterator[Progress]:
        with self.database.reading() as session:
            for rows in index.catch_up(session):
                total = max(read_state(session).track_count, rows)
                yield Progress("building the index", rows, total)

    def _save(self, index: VectorIndex) -> None:
        try:
            self.file.save(index)
        except (OSError, RuntimeError) as error:  # FAISS turns a failed write into the latter
            log.warning("the index could not be saved, and will be built again: %s", error)
