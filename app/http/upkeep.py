"""Get the server ready for queries, and look after its indexes while it runs."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from app.http.refusals import StartingError
from indexer.catalogue import Catalogue
from indexer.search.comparison import compare
from indexer.storage.database import read_state
from indexer.storage.registry import LoadedModel
from model.audio.decoding import Audio
from model.errors import SamesongError
from model.runtime.progress import Progress
from model.units import SAMPLE_RATE

TENDING_SECONDS = 30
WARM_UP_SECONDS = 125  # long enough to have its repeats blended
# The server answers only once its indexes are loaded, unless that takes longer than this.
QUIET_START_SECONDS = 15

log = logging.getLogger(__name__)


class Upkeep:
    """Building, saving and catching up with a long indexer run are done on a thread apart."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._starting: Progress | None = None
        self._loaded, self._stopping = threading.Event(), threading.Event()

    def check_ready(self) -> None:
        if progress := self._starting:
            raise StartingError(progress)

    @contextmanager
    def running(self, prepare: Callable[[], object]) -> Iterator[None]:
        """`prepare` is called while the indexes load."""
        model = self.catalogue.models.active()
        with self.catalogue.database.reading() as session:
            tracks = read_state(session).track_count
        self._starting = Progress("preparing the index", 0, tracks)
        threading.Thread(target=self._tend, daemon=True).start()
        try:
            self._warm_up(model)
            prepare()
            self._loaded.wait(QUIET_START_SECONDS)
            yield
        finally:
            self._stopping.set()

    def _warm_up(self, model: LoadedModel) -> None:
        """Compile the kernels, so that the first query is as quick as any."""
        self.catalogue.decoders.start()
        noise = np.random.default_rng(0).random(WARM_UP_SECONDS * SAMPLE_RATE, "f4")
        query = Audio.of(noise + noise[::-1], model.recogniser.extractors(query=True))
        track = Audio.of(noise[: len(noise) // 8], model.recogniser.extractors(query=False))
        compare(model.name, model.recogniser, query, track)

    def _tend(self) -> None:
        pause = 0 if self._starting else TENDING_SECONDS
        while not self._stopping.wait(pause):
            pause = TENDING_SECONDS
            try:
                if not self._starting:
                    self.catalogue.indexes.tend(self.catalogue.models.active().recogniser.signals)
                self._load()
            except (SamesongError, OSError) as error:
                log.warning("the index could not be tended: %s", error)
            except Exception:
                log.exception("the index could not be tended")

    def _load(self) -> None:
        self.catalogue.indexes.load(self.catalogue.models.active().recogniser.signals, self._report)
        self._starting = None
        self._loaded.set()

    def _report(self, progress: Progress) -> None:
        if self._starting:
            self._starting = progress
