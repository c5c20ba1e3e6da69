"""Embeddings for as many four-minute tracks as are wanted, from those of generated songs."""

import numpy as np

from model.arrays import Floats, Ints, unit_rows

SEGMENTS = 40
PARENTS = 3


class Filler:
    """Each track blends three songs, each of which repeats at its own length.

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
