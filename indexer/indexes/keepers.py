"""A catalogue's indexes: one for each signal, shared by the models that have the same."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from indexer.indexes.hash_keeper import HashKeeper
from indexer.indexes.layout import gpu_of
from indexer.indexes.vector_keeper import VectorKeeper
from indexer.storage.database import Database
from model.runtime.progress import Report, quietly
from model.signals.base import Signal

Signals = Sequence[Signal[Any]]


class Indexes:
    def __init__(self, folder: Path, database: Database, device: torch.device) -> None:
        self.folder, self.database, self.gpu = folder, database, gpu_of(device)
        self._keepers: dict[str, Any] = {}  # by kind

    def vectors(self, signal: Signal[Any]) -> VectorKeeper:
        new = VectorKeeper(self.folder, self.database, signal, self.gpu)
        return self._keepers.setdefault(new.kind, new)

    def hashes(self, signal: Signal[Any]) -> HashKeeper:
        new = HashKeeper(self.folder, self.database, signal)
        return self._keepers.setdefault(new.kind, new)

    def keeper(self, signal: Signal[Any]) -> VectorKeeper | HashKeeper:
        return self.vectors(signal) if signal.index == "vectors" else self.hashes(signal)

    def load(self, signals: Signals, report: Report = quietly) -> None:
        """Have these ready for queries, and let go of all others."""
        keepers = list(map(self.keeper, signals))
        self._keepers = {keeper.kind: keeper for keeper in keepers}
        for keeper in keepers:
            keeper.current(report)

    def tend(self, signals: Signals, report: Report = quietly) -> None:
        for signal in signals:
            self.keeper(signal).tend(report)

    def drop(self, kind: str) -> None:
        self._keepers.pop(kind, None)
        for path in self.folder.glob(f"{kind}.*"):
            if path.suffix != ".lock":
                with suppress(OSError):
                    path.unlink()
