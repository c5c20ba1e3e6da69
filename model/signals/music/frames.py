"""What alignment needs to know of a recording, and its stored form."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from model.arrays import Floats, Ints
from model.signals.music.alignment import TRANSPOSED, Aligner
from model.signals.music.levels import HARMONY_LEVELS, from_levels, root_mean_square, to_levels

LAYOUT = "music-frames-1"
HEADER = struct.Struct("<fB")  # the background and the depth; then the harmony and the melody
MELODY_LEVELS = 127


@dataclass(frozen=True)
class Frames:
    levels: Ints  # int8 (time, 12, depth), of the harmony from `whitened`
    # The typical alignment total against unrelated songs. A twelve-bar blues has a high one.
    background: float
    # Int8 (time, 12): how much more each pitch class is sung than is usual in this recording.
    melody: Ints

    @classmethod
    def measure(
        cls, harmony: Floats, sung: Floats, unrelated: Sequence[Aligner], least_total: float
    ) -> Self:
        levels = to_levels(harmony)
        totals = [aligner.best(levels).total + least_total for aligner in unrelated]
        background = float(np.exp(np.log(totals).mean(), dtype=np.float32))
        unusual = sung - np.outer(sung.sum(1), sung.sum(0) / (sung.sum() + 1e-6))
        return cls(levels, background, np.rint(unusual * MELODY_LEVELS).astype(np.int8))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        background, depth = HEADER.unpack_from(packed)
        levels = np.frombuffer(bytearray(packed), np.int8, offset=HEADER.size)
        end = len(levels) // (depth + 1) * depth
        return cls(levels[:end].reshape(-1, 12, depth), background, levels[end:].reshape(-1, 12))

    def pack(self) -> bytes:
        header = HEADER.pack(self.background, self.levels.shape[2])
        return header + self.levels.tobytes() + self.melody.tobytes()

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def harmony(self) -> Floats:
        return from_levels(self.levels)

    @property
    def strength(self) -> float:
        """The root mean square of the frames' lengths: about 2 for music."""
        width = 12 * self.levels.shape[2]
        return root_mean_square(self.levels.reshape(-1, width), 1) * width**0.5 / HARMONY_LEVELS

    def part(self, first: int, last: int) -> Self:
        """A background grows with the root of the length."""
        background = self.background * ((last - first) / len(self)) ** 0.5
        return type(self)(self.levels[first:last], background, self.melody[first:last])

    def melody_at(self, frames: Ints, key: int) -> Floats:
        """From -1 to 1, and that many semitones lower."""
        return np.multiply(
            self.melody[frames].take(TRANSPOSED[key], 1), 1 / MELODY_LEVELS, dtype=np.float32
        )
