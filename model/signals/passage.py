"""A passage that two recordings share, in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from model.arrays import Floats


@dataclass(frozen=True)
class Alignment:
    query_start_seconds: float
    query_end_seconds: float
    track_start_seconds: float
    track_end_seconds: float
    key_shift_semitones: int  # positive when the query is higher
    tempo_ratio: float  # above 1 when the query is faster
    # Moments that correspond between the ends, as seconds of the query and of the track.
    path: tuple[tuple[float, float], ...] = ()

    def points(self) -> Floats:
        """The path with both its ends: (n, 2)."""
        start = self.query_start_seconds, self.track_start_seconds
        return np.array([start, *self.path, (self.query_end_seconds, self.track_end_seconds)])

    def later(self, seconds: float) -> "Alignment":
        """For a query that is cut from this far into a longer recording."""
        return replace(
            self,
            query_start_seconds=self.query_start_seconds + seconds,
            query_end_seconds=self.query_end_seconds + seconds,
            path=tuple((round(query + seconds, 2), track) for query, track in self.path),
        )


def covered_seconds(spans: Iterable[tuple[float, float]]) -> float:
    """The length of their union."""
    total, reached = 0.0, -np.inf
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total
