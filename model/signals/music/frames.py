"""What alignment needs to know of a recording, and its stored form."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.arrays import Floats, Ints
from model.signals.music.alignment import Aligner

FRAME_LEVELS = 40  # stored frames are whole multiples of 1/40
MELODY_LEVELS = 127
# Background and depth; then the frames and, if the depth has this flag, the melody.
HEADER, HAS_MELODY = struct.Struct("<fB"), 0x80
# Added to every total, so that one near zero cannot drag down the geometric mean.
LEAST_TOTAL = 5.0


@dataclass(frozen=True)
class Outline:
    frames: Floats  # (time, 12, depth) float32, from `distinctive`
    # The typical alignment total against unrelated songs. A twelve-bar blues has a high one.
    background: float
    # Int8 (time, 12): how much more each pitch class is sung than is usual in this recording.
    melody: Ints | None = None

    @classmethod
    def measure(
        cls, frames: Floats, sung: Floats | None, unrelated: Sequence[Aligner]
    ) -> "Outline":
        frames = from_levels(to_levels(frames))
        totals = [aligner.fit(frames).total + LEAST_TOTAL for aligner in unrelated]
        background = float(np.exp(np.log(totals).mean(), dtype=np.float32))
        if sung is None:
            return cls(frames, background)
        unusual = sung - np.outer(sung.sum(1), sung.sum(0) / (sung.sum() + 1e-6))
        return cls(frames, background, np.rint(unusual * MELODY_LEVELS).astype(np.int8))

    @classmethod
    def unpack(cls, packed: bytes) -> "Outline":
        background, depth = HEADER.unpack_from(packed)
        levels, melody = np.frombuffer(packed, np.int8, offset=HEADER.size), None
        if depth & HAS_MELODY:
            depth ^= HAS_MELODY
            levels, melody = np.split(levels, [len(levels) // (depth + 1) * depth])
            melody = melody.reshape(-1, 12)
        return cls(from_levels(levels).reshape(-1, 12, depth), background, melody)

    def pack(self) -> bytes:
        flag, melody = (0, b"") if self.melody is None else (HAS_MELODY, self.melody.tobytes())
        header = HEADER.pack(self.background, self.frames.shape[2] | flag)
        return header + to_levels(self.frames).tobytes() + melody

    def melody_in(self, key: int) -> Floats:
        """From -1 to 1, and that many semitones lower. All zero for a model that hears none."""
        if self.melody is None:
            return np.zeros((len(self.frames), 12), np.float32)
        return np.multiply(np.roll(self.melody, -key, 1), 1 / MELODY_LEVELS, dtype=np.float32)


def to_levels(frames: Floats) -> Ints:
    return np.rint(frames * FRAME_LEVELS).clip(-127, 127).astype(np.int8)


def from_levels(levels: Ints) -> Floats:
    return np.multiply(levels, 1 / FRAME_LEVELS, dtype=np.float32)
