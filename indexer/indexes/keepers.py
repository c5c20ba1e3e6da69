"""A catalogue's indexes: one for each signal, shared by the models that have the same."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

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
        self._keepers: dict[str, VectorKeeper | HashKeeper] = {}  # by kind

    def keeper(self, signal: Signal[Any]) -> VectorKeeper | HashKeeper:
        kind, place = signal.kinds[-1], (self.folder, self.database, signal)
        if known := self._keepers.get(kind):
            return known
        new = VectorKeeper(*place, self.gpu) if signal.index == "vectors" else HashKeeper(*place)
        return self._keepers.setdefault(kind, new)  # another thread may have been quicker

    def vectors(self, signal: Signal[Any]) -> VectorKeeper:
        return cast(VectorKeeper, self.keeper(signal))

    def hashes(self, signal: Signal[Any]) -> HashKeeper:
        return cast(HashKeeper, self.keeper(signal))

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
