"""Keep the index of a model in memory and on disk, at a cost per track that does not grow."""

import logging
import random
import threading

import faiss
from filelock import FileLock
from sqlalchemy import func, select

from indexer.indexes.layout import Layout
from indexer.indexes.vector_file import IndexFile, Stamp
from indexer.indexes.vectors import ROWS_PER_READ, VectorIndex, uses_gpu
from indexer.storage.database import Database, read_state
from indexer.storage.features import unpack_vectors
from indexer.storage.registry import LoadedModel
from indexer.storage.settings import Settings
from indexer.storage.tables import Embedding
from model.arrays import Floats
from model.runtime.processes import core_count
from model.runtime.progress import Progress, Report, quietly

# The file may lag by a tenth of its tracks, up to this many, which take a second or two to add.
MOST_UNSAVED_ROWS = 3000
MOST_DELETED_SHARE = 0.25
ROWS_FOR_LENGTH = 500

log = logging.getLogger(__name__)


class IndexKeeper:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self._live: VectorIndex | None = None
        self._opening = threading.Lock()

    def current(self, model: LoadedModel) -> VectorIndex:
        """That model's index, with everything that any process has stored until now."""
        with self._opening:
            if not (index := self._live_for(model)):
                with self._file_lock(model):
                    index = self._live = self._file(model).load() or self._rebuilt(model, quietly)
        self._catch_up(index, quietly)
        return index

    def tend(self, model: LoadedModel, report: Report = quietly, rebuild: bool = False) -> None:
        """Save the index if the file lags far behind, and rebuild it if it no longer suits.

        Most calls read only the file's stamp. Queries go on meanwhile.
        """
        file, live = self._file(model), self._live_for(model)
        with self._file_lock(model):
            stamp = file.stamp()
            if stamp and not self._suits(model, Layout(stamp.lists), stamp.rows):
                stamp = None
            index = live if live and self._suits(model, live.layout, live.rows) else None
            if rebuild or not (stamp or index):
                index = self._rebuilt(model, report)
            elif not stamp or self._lags(model, stamp):
                index = index or file.load() or self._empty(model)
                self._catch_up(index, report)
                self._save(index)
            elif live and not index:  # another process has rebuilt it
                index = file.load() or self._rebuilt(model, report)
        if index and (self._live is None or self._live_for(model)):
            self._live = index

    def is_sound(self, model: LoadedModel) -> bool:
        with self._file_lock(model):
            return self._file(model).load() is not None

    def _live_for(self, model: LoadedModel) -> VectorIndex | None:
        live = self._live
        return live if live and live.model.id == model.id else None

    def _file(self, model: LoadedModel) -> IndexFile:
        return IndexFile(self.settings.index_path(model.id), model, self.database)

    def _file_lock(self, model: LoadedModel) -> FileLock:
        return FileLock(self.settings.index_path(model.id).with_suffix(".lock"))

    def _track_count(self) -> int:
        with self.database.reading() as session:
            return read_state(session).track_count

    def _lags(self, model: LoadedModel, stamp: Stamp) -> bool:
        later = Embedding.model_id == model.id, Embedding.id > stamp.last_id
        with self.database.reading() as session:
            unsaved = session.execute(select(func.count()).where(*later)).scalar_one()
        return unsaved > min(stamp.rows / 10, MOST_UNSAVED_ROWS)

    def _wanted_layout(self, model: LoadedModel, tracks: int) -> Layout:
        sizes = select(func.length(Embedding.vectors)).filter_by(model_id=model.id)
        with self.database.reading() as session:
            found = session.scalars(
                sizes.order_by(Embedding.id.desc()).limit(ROWS_FOR_LENGTH)
            ).all()
        per_track = sum(found) / max(len(found), 1) / 2 / model.recogniser.embedder.dimensions
        return Layout.for_segments(tracks * per_track)

    def _suits(self, model: LoadedModel, layout: Layout, rows: int) -> bool:
        tracks = self._track_count()
        wanted = self._wanted_layout(model, tracks)
        return layout >= wanted and rows - tracks <= MOST_DELETED_SHARE * rows

    def _rebuilt(self, model: LoadedModel, report: Report) -> VectorIndex:
        faiss.omp_set_num_threads(core_count())
        index = self._empty(model)
        self._catch_up(index, report)
        self._save(index)
        return index

    def _empty(self, model: LoadedModel) -> VectorIndex:
        layout = self._wanted_layout(model, self._track_count())
        sample = self._sample(model, layout.training_segments) if layout.lists else []
        index = layout.empty_index(model.recogniser.embedder.dimensions, sample, uses_gpu(model))
        return VectorIndex(model, layout, index)

    def _sample(self, model: LoadedModel, segments: int) -> list[Floats]:
        dimensions = model.recogniser.embedder.dimensions
        sample: list[Floats] = []
        with self.database.reading() as session:
            ids = list(session.scalars(select(Embedding.id).filter_by(model_id=model.id)))
            random.Random(0).shuffle(ids)
            for first in range(0, len(ids), ROWS_PER_READ):
                some = Embedding.id.in_(ids[first : first + ROWS_PER_READ])
                rows = session.scalars(select(Embedding.vectors).where(some))
                sample += [unpack_vectors(vectors, dimensions) for vectors in rows]
                if sum(map(len, sample)) >= segments:
                    break
        return sample

    def _catch_up(self, index: VectorIndex, report: Report) -> None:
        with self.database.reading() as session:
            for rows in index.catch_up(session):
                total = max(read_state(session).track_count, rows)
                report(Progress("building the index", rows, total))

    def _save(self, index: VectorIndex) -> None:
        try:
            self._file(index.model).save(index)
        except (OSError, RuntimeError) as error:  # FAISS turns a failed write into the latter
            log.warning("the index could not be saved, and will be built again: %s", error)
