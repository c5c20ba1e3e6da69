"""Features: what is computed of a recording, as bytes under the name of their kind.

A kind names one byte layout and everything that it was computed with. Features of one kind can
therefore be compared, whichever model or release made them.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

import numpy as np
import safetensors.numpy

from model.arrays import Floats

Features = dict[str, bytes]


class Extractor(Protocol):
    """Computes a kind while a file is decoded. Its module should not import torch."""

    def feed(self, samples: Floats) -> None:
        """Take the next mono float32 samples at `SAMPLE_RATE`, however many or few."""

    def finish(self) -> bytes | Features:
        """One that computes several kinds from the same work gives them by name."""


# What makes a new extractor of each kind. Kinds with the same maker share one extractor. These are
# pickled, and sent to the decoders.
Extractors = Mapping[str, Callable[[], Extractor]]


class Extraction:
    """All the extractors of one recording."""

    def __init__(self, extractors: Extractors) -> None:
        self._makers = extractors
        self._running = {make: make() for make in dict.fromkeys(extractors.values())}

    def feed(self, samples: Floats) -> None:
        for extractor in self._running.values():
            extractor.feed(samples.astype(np.float32, copy=False))

    def finish(self) -> Features:
        results = {make: extractor.finish() for make, extractor in self._running.items()}
        own = {kind: results[make] for kind, make in self._makers.items()}
        return {kind: data[kind] if isinstance(data, dict) else data for kind, data in own.items()}


def extract(pieces: Iterable[Floats], extractors: Extractors) -> Features:
    extraction = Extraction(extractors)
    for piece in pieces:
        extraction.feed(piece)
    return extraction.finish()


def bundle(features: Mapping[str, bytes]) -> bytes:
    return safetensors.numpy.save({k: np.frombuffer(v, np.uint8) for k, v in features.items()})


def unbundle(bundled: bytes) -> Features:
    return {kind: data.tobytes() for kind, data in safetensors.numpy.load(bundled).items()}
