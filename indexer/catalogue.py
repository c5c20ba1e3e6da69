"""An open catalogue: its database, its models, their indexes, and decoders."""

from indexer.indexes.keepers import Indexes
from indexer.stopwatch import Stopwatch
from indexer.storage.database import Database
from indexer.storage.registry import BUNDLED, Registry, bundled_name
from indexer.storage.settings import Settings
from migrations.earlier_scans import convert_earlier_scans
from model.audio.decoders import Decoders, Source
from model.audio.decoding import Audio
from model.checkpoints import load_bundled
from model.recogniser import Recogniser
from model.runtime.device import choose_device


class Catalogue:
    def __init__(self, settings: Settings, decoders: Decoders | None = None) -> None:
        """A command gives decoders that it started before it loaded this module, and torch."""
        self.settings = settings
        self.device = choose_device(settings.device)
        self.database = Database(settings)
        convert_earlier_scans(self.database, settings)
        self.models = Registry(self.database, self.device)
        self.indexes = Indexes(settings.index_dir, self.database, self.device)
        self.decoders = decoders or Decoders()
        self.stopwatch = Stopwatch()

    def decode(self, source: Source, max_seconds: float | None = None, query: bool = True) -> Audio:
        """With the features that the active model needs, of a query or of a track."""
        extractors = self.models.active().recogniser.extractors(query)
        limit = max_seconds or self.settings.max_duration_seconds
        return self.decoders.decode(source, limit, extractors)

    def close(self) -> None:
        self.decoders.close()
        self.database.engine.dispose()


def open_model(settings: Settings, name: str | None) -> tuple[str, Recogniser]:
    """A model's name and network, for work that needs no tracks and so makes no catalogue."""
    if not settings.has_catalogue and name in (None, BUNDLED):
        return bundled_name(), load_bundled(choose_device(settings.device))
    model = Catalogue(settings).models.named(name)
    return model.name, model.recogniser
