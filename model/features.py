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
    """Computes one kind while a file is decoded. Its module should not import torch."""

    def feed(self, samples: Floats) -> None:
        """Take the next mono float32 samples at `SAMPLE_RATE`, however many or few."""

    def finish(self) -> bytes: ...


# What makes a new extractor of each kind. These are pickled, and sent to the decoders.
Extractors = Mapping[str, Callable[[], Extractor]]


def extract(pieces: Iterable[Floats], extractors: Extractors) -> Features:
    running = {kind: start() for kind, start in extractors.items()}
    for piece in pieces:
        for extractor in running.values():
            extractor.feed(piece.astype(np.float32, copy=False))
    return {kind: extractor.finish() for kind, extractor in running.items()}


def bundle(features: Mapping[str, bytes]) -> bytes:
    return safetensors.numpy.save({k: np.frombuffer(v, np.uint8) for k, v in features.items()})


def unbundle(bundled: bytes) -> Features:
    return {kind: data.tobytes() for kind, data in safetensors.numpy.load(bundled).items()}
