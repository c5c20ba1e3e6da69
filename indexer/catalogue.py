"""An open catalogue: its database, its models and the active model's vector index."""

import threading

from sqlalchemy.orm import Session

from indexer.database import Database
from indexer.registry import BUNDLED, LoadedModel, Registry, bundled_name
from indexer.settings import Settings
from indexer.vectors import VectorIndex
from model.checkpoints import load_bundled
from model.device import choose_device
from model.recogniser import Recogniser


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.device = choose_device(settings.device)
        self.database = Database(settings)
        self.models = Registry(self.database, self.device)
        self._index: VectorIndex | None = None
        self._lock = threading.Lock()

    def index(self, model: LoadedModel, session: Session) -> VectorIndex:
        """That model's index, with everything that any process has stored until now."""
        with self._lock:
            if self._index is None or self._index.model.id != model.id:
                self._index = VectorIndex(self.settings.index_path(model.id), model, session)
            index = self._index
        index.catch_up(session)
        return index

    def save_index(self, model: LoadedModel | None = None) -> None:
        """Spare the next process from rebuilding it."""
        model = model or self.models.active()
        with self.database.reading() as session:
            self.index(model, session).save(session)

    def close(self) -> None:
        self.database.engine.dispose()


def open_model(settings: Settings, name: str | None) -> tuple[str, Recogniser]:
    """A model's name and network, for work that needs no tracks and so makes no catalogue."""
    if not settings.has_catalogue and name in (None, BUNDLED):
        return bundled_name(), load_bundled(choose_device(settings.device))
    model = Catalogue(settings).models.named(name)
    return model.name, model.recogniser
