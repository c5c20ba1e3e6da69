"""Compute the spectrogram once, for all that is read from it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from model.arrays import Floats
from model.features import Features
from model.signals.peaks.settings import Picking
from model.signals.peaks.spectrogram import Batch, Spectrogram


class Reader(Protocol):
    def read(self, batch: Batch) -> None: ...

    def packed(self) -> bytes: ...


class SpectrogramExtractor:
    def __init__(self, picking: Picking, readers: Mapping[str, Callable[[], Reader]]) -> None:
        self._spectrogram = Spectrogram(picking)
        self._readers = {kind: start() for kind, start in readers.items()}

    def feed(self, samples: Floats) -> None:
        self._read(self._spectrogram.feed(samples))

    def finish(self) -> Features:
        self._read(self._spectrogram.finish())
        return {kind: reader.packed() for kind, reader in self._readers.items()}

    def _read(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            for reader in self._readers.values():
                reader.read(batch)
