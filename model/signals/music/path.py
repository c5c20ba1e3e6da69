"""The path that alignment finds, and the passage in seconds that it stands for."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from model.arrays import Floats, Ints
from model.signals.passage import Alignment
from model.units import FRAME_SECONDS

EDGE_FRAMES = 24  # a path's first and last steps wander, so this many place each end
# A path gives up before the music does. An end this close to a recording's own is moved there.
# A query is often cut from the middle of a song, and a track seldom is.
QUERY_REACH_FRAMES, TRACK_REACH_FRAMES = 12, 4
FRAMES_PER_POINT = 4
# A path finds similarities of about 1 in unrelated music. It is cut back to where they exceed
# this share of its best stretch's, or this value.
LEVEL_STEPS, KEPT_SHARE, MOST_STRAY = 32, 0.5, 1.4


@dataclass(frozen=True)
class Path:
    query_frames: Ints
    track_frames: Ints
    key: int
    sizes: tuple[int, int]  # the frames of the whole query and of the whole track
    similarities: Floats  # at each step

    def through(self, query_frame: float, track_frame: float) -> "Path":
        """Moved along the track, to another repeat, if it misses a pair that is known."""
        miss = round(track_frame - np.interp(query_frame, self.query_frames, self.track_frames))
        moved = self.track_frames + miss
        kept = (moved >= 0) & (moved < self.sizes[1])
        if abs(miss) <= 2 or not kept.any():
            return self
        return replace(self, track_frames=moved)._steps(kept)

    def gains(self) -> Floats:
        """How far each step's similarity exceeds that of a path that strays through other music."""
        steps = min(LEVEL_STEPS, len(self.similarities))
        level = np.convolve(self.similarities, np.ones(steps) / steps, "valid").max()
        return self.similarities - min(KEPT_SHARE * level, MOST_STRAY)

    def strongest(self) -> "Path":
        """Without the ends that stray through other music, as a path through a close match does."""
        if len(self.similarities) <= LEVEL_STEPS:
            return self
        totals = np.append(0, np.cumsum(self.gains()))
        end = int((totals - np.minimum.accumulate(totals)).argmax())
        return self._steps(slice(totals[:end].argmin(), end)) if end else self

    def _steps(self, kept: slice | NDArray[np.bool]) -> "Path":
        steps = self.query_frames[kept], self.track_frames[kept]
        return Path(*steps, self.key, self.sizes, self.similarities[kept])

    def alignment(self) -> Alignment:
        points = np.column_stack([self.query_frames, self.track_frames]) + 0.5
        slope, sizes = _slope(points), np.array(self.sizes)
        start = _first_point(points, slope, sizes) * FRAME_SECONDS
        end = (sizes - _first_point(sizes - points[::-1], slope, sizes)) * FRAME_SECONDS
        inner = points[::FRAMES_PER_POINT] * FRAME_SECONDS
        inner = inner[((inner > start) & (inner < end)).all(1)]
        (query_start, track_start), (query_end, track_end) = np.sort([start, end], axis=0).tolist()
        path, key_shift = tuple(map(tuple, inner.round(2).tolist())), (self.key + 5) % 12 - 5
        return Alignment(query_start, query_end, track_start, track_end, key_shift, slope, path)


def _first_point(points: Floats, slope: float, sizes: Ints) -> Floats:
    direction = np.array([1, slope])
    near = points[:EDGE_FRAMES]
    first = np.array([near[0, 0], np.median(near[:, 1] - slope * (near[:, 0] - near[0, 0]))])
    rooms = first / direction
    is_near = (rooms <= (QUERY_REACH_FRAMES, TRACK_REACH_FRAMES)).any()
    return (first - direction * (rooms.min() if is_near else 0.5)).clip(0, sizes)


def _slope(points: Floats) -> float:
    """The typical slope over stretches of the path, which a detour hardly moves."""
    lag = min(len(points) // 2, 40)
    if not lag:
        return 1.0
    query_steps, track_steps = (points[lag:] - points[:-lag]).T
    slopes = track_steps / np.maximum(query_steps, 1)
    low, high = np.quantile(slopes, [0.25, 0.75], method="nearest")
    return float(slopes[(slopes >= low) & (slopes <= high)].mean())
