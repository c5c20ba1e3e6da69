"""What alignment needs to know of a recording, and its stored form."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.alignment import Aligner
from model.arrays import Floats, Ints

FRAME_LEVELS = 40  # stored frames are whole multiples of 1/40
HEADER = struct.Struct("<fB")  # background, depth
# Added to every total, so that one near zero cannot drag down the geometric mean.
LEAST_TOTAL = 5.0


@dataclass(frozen=True)
class Outline:
    frames: Floats  # (time, 12, depth) float32, from `distinctive`
    # The typical alignment total against unrelated songs. A twelve-bar blues has a high one.
    background: float

    @classmethod
    def measure(cls, frames: Floats, unrelated: Sequence[Aligner]) -> "Outline":
        frames = from_levels(to_levels(frames))
        totals = [aligner.fit(frames).total + LEAST_TOTAL for aligner in unrelated]
        return cls(frames, float(np.exp(np.log(totals).mean(), dtype=np.float32)))

    @classmethod
    def unpack(cls, packed: bytes) -> "Outline":
        background, depth = HEADER.unpack_from(packed)
        levels = np.frombuffer(packed, np.int8, offset=HEADER.size)
        return cls(from_levels(levels).reshape(-1, 12, depth), background)

    def pack(self) -> bytes:
        return HEADER.pack(self.background, self.frames.shape[2]) + to_levels(self.frames).tobytes()


def to_levels(frames: Floats) -> Ints:
    return np.rint(frames * FRAME_LEVELS).clip(-127, 127).astype(np.int8)


def from_levels(levels: Ints) -> Floats:
    return np.multiply(levels, 1 / FRAME_LEVELS, dtype=np.float32)
