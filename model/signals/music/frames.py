"""What alignment needs to know of a recording, and its stored form."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from model.arrays import Floats, Ints
from model.signals.music.alignment import Aligner

LAYOUT = "music-frames-1"
HEADER = struct.Struct("<fB")  # the background and the depth; then the harmony and the melody
HARMONY_LEVELS = 40  # it is stored in whole multiples of 1/40
MELODY_LEVELS = 127


@dataclass(frozen=True)
class Frames:
    harmony: Floats  # (time, 12, depth) float32, from `whitened`
    # The typical alignment total against unrelated songs. A twelve-bar blues has a high one.
    background: float
    # Int8 (time, 12): how much more each pitch class is sung than is usual in this recording.
    melody: Ints

    @classmethod
    def measure(
        cls, harmony: Floats, sung: Floats, unrelated: Sequence[Aligner], least_total: float
    ) -> Self:
        harmony = from_levels(to_levels(harmony))
        totals = [aligner.best(harmony).total + least_total for aligner in unrelated]
        background = float(np.exp(np.log(totals).mean(), dtype=np.float32))
        unusual = sung - np.outer(sung.sum(1), sung.sum(0) / (sung.sum() + 1e-6))
        return cls(harmony, background, np.rint(unusual * MELODY_LEVELS).astype(np.int8))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        background, depth = HEADER.unpack_from(packed)
        levels = np.frombuffer(packed, np.int8, offset=HEADER.size)
        end = len(levels) // (depth + 1) * depth
        harmony = from_levels(levels[:end]).reshape(-1, 12, depth)
        return cls(harmony, background, levels[end:].reshape(-1, 12))

    def pack(self) -> bytes:
        header = HEADER.pack(self.background, self.harmony.shape[2])
        return header + to_levels(self.harmony).tobytes() + self.melody.tobytes()

    def __len__(self) -> int:
        return len(self.harmony)

    @property
    def level(self) -> float:
        """The root mean square of the frames' lengths: about 2 for music."""
        return float(np.sqrt(np.vdot(self.harmony, self.harmony) / max(len(self), 1)))

    def part(self, first: int, last: int) -> Self:
        """A background grows with the root of the length."""
        background = self.background * ((last - first) / len(self)) ** 0.5
        return type(self)(self.harmony[first:last], background, self.melody[first:last])

    def melody_in(self, key: int) -> Floats:
        """From -1 to 1, and that many semitones lower."""
        return np.multiply(np.roll(self.melody, -key, 1), 1 / MELODY_LEVELS, dtype=np.float32)


def to_levels(harmony: Floats) -> Ints:
    return np.rint(harmony * HARMONY_LEVELS).clip(-127, 127).astype(np.int8)


def from_levels(levels: Ints) -> Floats:
    return np.multiply(levels, 1 / HARMONY_LEVELS, dtype=np.float32)
