"""The stored form of the words: a frame for every 0.16 s, and how surely it is sung."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats, Ints
from model.signals.words.mel import COLUMN_SAMPLES
from model.units import SAMPLE_RATE

LAYOUT = "words-frames-1"
DIMENSIONS = 96
COLUMNS_PER_FRAME = 8  # of the log-mel spectrogram
FRAME_SECONDS = COLUMNS_PER_FRAME * COLUMN_SAMPLES / SAMPLE_RATE
# A frame is a byte for the singing, then four bits for each dimension of a unit vector.
FRAME_BYTES = 1 + DIMENSIONS // 2
STEP = 0.335 / DIMENSIONS**0.5  # the best for 16 even levels of a normal distribution


@dataclass(frozen=True)
class Frames:
    rows: Ints  # uint8 (time, 49)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        whole = len(packed) // FRAME_BYTES * FRAME_BYTES
        return cls(np.frombuffer(packed, np.uint8, whole).reshape(-1, FRAME_BYTES))

    def pack(self) -> bytes:
        return self.rows.tobytes()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def singing(self) -> Floats:
        return self.rows[:, 0] / np.float32(255)

    def vectors(self, places: Ints | slice = slice(None)) -> Floats:
        """Float32 (places, 96), of about unit length."""
        return _pairs().take(self.rows[places, 1:]).view(np.float32)


def rows_of(vectors: Tensor, singing: Tensor) -> Tensor:
    """The rows of `Frames`, from unit vectors (..., 96) and a number from 0 to 1 for each."""
    levels = (vectors / STEP + 8).floor().clamp(0, 15).byte()
    pairs = levels[..., ::2] << 4 | levels[..., 1::2]
    return torch.cat([(singing[..., None] * 255).round().byte(), pairs], -1)


@cache
def _pairs() -> Ints:
    """The two float32 that each byte stands for, as one word, which is quicker to look up."""
    levels = np.column_stack(np.divmod(np.arange(256), 16))
    return ((levels - 7.5) * STEP).astype(np.float32).view(np.uint64).ravel()
