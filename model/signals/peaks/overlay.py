"""Lay a track's peaks over a query's relief, and measure how high they stand."""

from dataclasses import dataclass, replace

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.peaks.constellation import USUAL_STRENGTH, Constellation
from model.signals.peaks.relief import PAD_FRAMES, STEPS_PER_DEVIATION
from model.signals.peaks.spectrogram import BINS, FIRST_BIN


@dataclass(frozen=True)
class Line:
    """How a track lies in a query: two frames that coincide, and the changes made to it."""

    query_frame: float
    track_frame: float
    tempo: float = 1.0  # above 1 when the query is faster
    pitch: float = 1.0  # above 1 when it is higher

    def in_track(self, query_frame: float) -> float:
        return self.track_frame + (query_frame - self.query_frame) * self.tempo

    def in_query(self, track_frame: float) -> float:
        return self.query_frame + (track_frame - self.track_frame) / self.tempo

    def about(self, query_frame: float) -> "Line":
        """The same line, which now turns about this frame when its tempo is changed."""
        return replace(self, query_frame=query_frame, track_frame=self.in_track(query_frame))

    @property
    def is_altered(self) -> bool:
        return (self.tempo, self.pitch) != (1, 1)


@dataclass(frozen=True)
class Readings:
    """The relief under each of a track's peaks that falls within the query."""

    peaks: Constellation
    frames: Ints  # of the query
    heights: Floats  # in standard deviations
    weights: Floats

    def __getitem__(self, kept: slice | Ints) -> "Readings":
        return Readings(self.peaks[kept], self.frames[kept], self.heights[kept], self.weights[kept])

    def between(self, first: float, last: float) -> "Readings":
        return self[slice(*self.frames.searchsorted([first, last]))]

    @property
    def score(self) -> float:
        """In standard deviations of chance."""
        return float(self.weights @ self.heights / np.sqrt(self.weights @ self.weights + 1e-9))

    @property
    def height(self) -> float:
        return float(self.weights @ self.heights / (self.weights.sum() + 1e-9))


@dataclass(frozen=True)
class Overlay:
    """One query and one track. Spans are frames of the query."""

    relief: Ints
    peaks: Constellation
    weight_slope: float

    @property
    def frame_count(self) -> int:
        return self.relief.shape[1] - 2 * PAD_FRAMES

    def shared(self, line: Line) -> tuple[float, float]:
        """The span in which both the query and the track have sound."""
        end = min(line.in_query(self.peaks.frame_count), self.frame_count)
        return max(line.in_query(0), 0), end

    def read(self, line: Line, first: float, last: float) -> Readings:
        peaks = self._within(line, first, last)
        rows = np.rint(peaks.bins * np.float32(line.pitch)).astype(np.int64) - FIRST_BIN
        is_in_band = (rows >= 0) & (rows < BINS)
        peaks, rows = peaks[is_in_band], rows[is_in_band]
        frames = np.rint(line.query_frame + (peaks.frames - line.track_frame) / line.tempo).astype(
            np.int64
        )
        heights = self.relief[rows, frames + PAD_FRAMES] / STEPS_PER_DEVIATION
        return Readings(peaks, frames, heights, self._weights(peaks))

    def scores(
        self,
        line: Line,
        span: tuple[float, float],
        pitches: Floats,
        tempi: Floats,
        reach: int,
        most_peaks: int,
    ) -> Floats:
        """(pitches, tempi, 2 * reach + 1): for the line with each, and moved by up to `reach`."""
        peaks = self._within(line, *span)
        if len(peaks.frames) > most_peaks:
            peaks = peaks[np.argpartition(-peaks.strengths, most_peaks)[:most_peaks]]
        frames = (peaks.frames - line.track_frame).astype(np.float32)
        grid = pitches.astype(np.float32), tempi.astype(np.float32)
        origin = line.query_frame + PAD_FRAMES - reach
        return _scores(
            self.relief, frames, peaks.bins, self._weights(peaks), *grid, origin, 2 * reach + 1
        )

    def best(
        self,
        line: Line,
        span: tuple[float, float],
        pitches: Floats,
        tempi: Floats,
        reach: int,
        most_peaks: int,
    ) -> tuple[Line, float]:
        scores = self.scores(line, span, pitches, tempi, reach, most_peaks)
        pitch, tempo, lag = np.unravel_index(scores.argmax(), scores.shape)
        moved = line.query_frame + int(lag) - reach
        return Line(moved, line.track_frame, float(tempi[tempo]), float(pitches[pitch])), float(
            scores.max()
        )

    def profile(self, line: Line, first: float, last: float, reach: int) -> Floats:
        """The score of this span alone, with the track moved by -reach to reach frames."""
        start, end = round(first), round(last)
        alone = np.pad(
            self.relief[:, PAD_FRAMES + start : PAD_FRAMES + end + 1],
            ((0, 0), (2 * reach + 1,) * 2),
        )
        peaks = self.peaks[
            self.peaks.between(line.in_track(first - reach), line.in_track(last + reach))
        ]
        frames, weights = (peaks.frames - line.track_frame).astype(np.float32), self._weights(peaks)
        grid = np.full(1, line.pitch, np.float32), np.full(1, line.tempo, np.float32)
        origin = line.query_frame - start + reach + 1
        scores = _scores(alone, frames, peaks.bins, weights, *grid, origin, 2 * reach + 1)[0, 0]
        own = self.read(line, first, last).weights
        return scores * np.sqrt(weights @ weights / (own @ own + 1e-9))

    def slide(self, first: int, last: int) -> Line:
        """The place anywhere in the unaltered track that fits this span best."""
        backwards = np.ascontiguousarray(
            self.relief[:, PAD_FRAMES + first : PAD_FRAMES + last][:, ::-1]
        )
        rows = np.minimum(np.rint(self.peaks.bins).astype(np.int32) - FIRST_BIN, BINS - 1)
        totals = np.zeros(self.peaks.frame_count + last - first, np.float32)
        _slide(backwards, self.peaks.frames, rows, self._weights(self.peaks), totals)
        return Line(last - 1, int(totals.argmax()))

    def _within(self, line: Line, first: float, last: float) -> Constellation:
        first, last = max(first, 0), min(last, self.frame_count)
        return self.peaks[self.peaks.between(line.in_track(first), line.in_track(last))]

    def _weights(self, peaks: Constellation) -> Floats:
        return np.exp(self.weight_slope * (peaks.strengths - USUAL_STRENGTH))


@kernel(fastmath=True, nogil=True)
def _scores(
    relief: Ints,
    frames: Floats,
    bins: Floats,
    weights: Floats,
    pitches: Floats,
    tempi: Floats,
    origin: float,
    lags: int,
) -> Floats:
    scores = np.zeros((len(pitches), len(tempi), lags), np.float32)
    starts = np.empty((len(tempi), len(frames)), np.int32)
    for t in range(len(tempi)):
        for i in range(len(frames)):
            starts[t, i] = min(max(round(origin + frames[i] / tempi[t]), 0), relief.shape[1] - lags)
    for p in range(len(pitches)):
        power = 1e-9
        for i in range(len(frames)):
            row, weight = round(bins[i] * pitches[p]) - FIRST_BIN, weights[i]
            if 0 <= row < BINS:
                power += weight * weight
                for t in range(len(tempi)):
                    start = np.uint64(starts[t, i])
                    for lag in range(lags):
                        scores[p, t, lag] += weight * np.float32(
                            relief[row, start + np.uint64(lag)]
                        )
        scores[p] /= np.sqrt(power) * STEPS_PER_DEVIATION
    return scores


@kernel(fastmath=True, nogil=True)
def _slide(backwards: Ints, frames: Ints, rows: Ints, weights: Floats, totals: Floats) -> None:
    for i in range(len(frames)):
        heights, reached, weight = backwards[rows[i]], totals[frames[i] :], weights[i]
        for lag in range(len(heights)):
            reached[lag] += weight * np.float32(heights[lag])
