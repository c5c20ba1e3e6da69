"""Embeddings and peaks for as many four-minute tracks as are wanted."""

import numpy as np

from model.arrays import Floats, Ints, unit_rows
from model.signals.peaks.constellation import STEPS_PER_BIN, STRENGTH_BITS
from model.signals.peaks.spectrogram import BINS, FRAMES_PER_SECOND

SEGMENTS = 40
PARENTS = 3


class Filler:
    """Each track's embeddings blend three generated songs, each of which repeats at its own length.

    That keeps the songs' spread, their repeats and the likeness of neighbouring segments, which
    uniform noise lacks. No two tracks are the same.
    """

    def __init__(self, songs: list[Floats]) -> None:
        self.lengths = np.array([len(song) for song in songs])
        self.starts = self.lengths.cumsum() - self.lengths
        self.vectors = np.concatenate(songs)
        self.mean = self.vectors.mean(0)
        self.weights = np.linalg.norm(self.vectors, axis=1)

    def tracks(self, first: int, count: int) -> Floats:
        """Float16 (count, segments, dimensions), which depend only on the arguments."""
        rng = np.random.default_rng(first)
        parents: Ints = rng.integers(len(self.lengths), size=(PARENTS, count, 1))
        times = rng.integers(100, size=parents.shape) + np.arange(SEGMENTS)
        rows = self.starts[parents] + times % self.lengths[parents]
        blend = sum(self.vectors[part] for part in rows) - (PARENTS - PARENTS**0.5) * self.mean
        return (unit_rows(blend) * self.weights[rows[0], None]).astype(np.float16)


class PeakFiller:
    """Each track is a stretch of real music's peaks, played backwards and detuned peak by peak.

    That keeps their density and their spread in frequency, and no track shares a recording.
    """

    def __init__(self, tracks: list[bytes]) -> None:
        frames = [int.from_bytes(data[:4], "little") for data in tracks]
        parts = list(zip(tracks, frames, strict=True))
        self.counts = np.concatenate([np.frombuffer(d, np.uint8, n, 4) for d, n in parts])[::-1]
        self.codes = np.concatenate([np.frombuffer(d, "<u2", offset=4 + n) for d, n in parts])[::-1]
        self.starts = np.append(0, self.counts.cumsum(dtype=np.int64))

    def track(self, number: int, seconds: float) -> bytes:
        rng, frames = np.random.default_rng(number), round(seconds * FRAMES_PER_SECOND)
        first = rng.integers(len(self.counts) - frames)
        codes = self.codes[self.starts[first] : self.starts[first + frames]]
        steps = (codes >> STRENGTH_BITS) * rng.uniform(0.85, 1.05) + rng.uniform(-6, 6, len(codes))
        steps = steps.clip(0, (BINS - 1) * STEPS_PER_BIN).astype("<u2")
        moved = steps << STRENGTH_BITS | codes & (1 << STRENGTH_BITS) - 1
        return (
            frames.to_bytes(4, "little") + self.counts[first:][:frames].tobytes() + moved.tobytes()
        )
