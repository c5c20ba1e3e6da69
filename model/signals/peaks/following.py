"""Follow a seed along the query: settle its pitch and tempo, and find where the track is heard."""

from dataclasses import dataclass

import numpy as np

from model.arrays import Floats
from model.signals.peaks.constellation import Constellation
from model.signals.peaks.overlay import Line, Overlay
from model.signals.peaks.settings import Following
from model.signals.peaks.spectrogram import BINS, FIRST_BIN
from model.signals.peaks.voting import Seed

Span = tuple[float, float]
UNALTERED = np.ones(1), np.ones(1)
BESIDE = np.arange(-1, 2)  # a peak may move by a frame and a bin


@dataclass(frozen=True)
class Stretch:
    """The frames of a query in which a track's peaks stand high."""

    line: Line
    first: float
    last: float


@dataclass(frozen=True)
class Follower:
    overlay: Overlay
    settings: Following

    def follow(self, seed: Seed) -> Stretch | None:
        span: Span = seed.window
        if seed.is_rough:
            half = (span[1] - span[0]) / 2
            span = seed.line.query_frame - half, seed.line.query_frame + half
            line, score = self._roughly(seed.line, span)
            for _ in range(self.settings.most_rounds if score >= self.settings.least_score else 0):
                further, better = self._roughly(line, span)  # the truth may lie beyond the grid
                if better < 1.05 * score:
                    break
                line, score = further, better
        else:
            line, score = self._unaltered(seed)
        if score < self.settings.least_score:
            return None
        if not seed.is_rough:  # pairs outlast a change of a percent or two
            line = self._refitted(self._roughly(line, span)[0], span, line)
        # A longer span gives a truer tempo, which reaches further.
        for _ in range(self.settings.most_rounds):
            before, span = span, self._heard(line, span)
            line = self._refitted(line, span, line)
            if span[1] - span[0] < 1.1 * (before[1] - before[0]):
                break
        return Stretch(line, *self._heard(line, span))

    def follow_unaltered(self, seed: Seed) -> Stretch:
        line, _ = self._unaltered(seed)
        return Stretch(line, *self._heard(line, seed.window))

    def share_heard(self, seed: Seed, peaks: Constellation) -> float:
        """The share of these peaks of the seed's window that are the unaltered track's."""
        line, _ = self._unaltered(seed)
        readings, (first, last) = self.overlay.read(line, *seed.window), seed.window
        theirs = np.zeros((last - first + 3, FIRST_BIN + BINS + 2), bool)
        frames, bins = readings.frames - first + 1, np.rint(readings.peaks.bins).astype(int)
        theirs[frames + BESIDE[:, None, None], bins + BESIDE[:, None]] = True
        is_theirs = theirs[peaks.frames - first + 1, np.rint(peaks.bins).astype(int)]
        return np.count_nonzero(is_theirs) / max(len(is_theirs), 1)

    def _unaltered(self, seed: Seed) -> tuple[Line, float]:
        return self.overlay.best(seed.line, seed.window, *UNALTERED, 1, self.settings.fine_peaks)

    def _grid(self, line: Line, span: Span, step: float, count: int) -> tuple[Floats, Floats]:
        """Pitches and tempi around the line's, `count` steps each way."""
        steps, settings = np.arange(-count, count + 1) * step, self.settings
        frames = max(span[1] - span[0], settings.shortest_grid_frames)
        return line.pitch * (1 + settings.pitch_step * steps), line.tempo * (1 + 2 * steps / frames)

    def _roughly(self, line: Line, span: Span) -> tuple[Line, float]:
        grid = self._grid(line, span, self.settings.rough_step, self.settings.rough_steps)
        return self.overlay.best(
            line, span, *grid, self.settings.rough_reach_frames, self.settings.rough_peaks
        )

    def _refitted(self, line: Line, span: Span, earlier: Line) -> Line:
        """The best line near `line`; or an unaltered one near `earlier`, if it is about as good."""
        middle = round(sum(span) / 2)
        grid = self._grid(line, span, self.settings.fine_step, self.settings.fine_steps)
        effort = self.settings.fine_reach_frames, self.settings.fine_peaks
        fitted, score = self.overlay.best(line.about(middle), span, *grid, *effort)
        plain = Line(middle, round(earlier.in_track(middle)))
        plain, plain_score = self.overlay.best(plain, span, *UNALTERED, *effort)
        least_gain = max(self.settings.least_gain, self.settings.least_gain_share * score**2)
        return fitted if score**2 - max(plain_score, 0) ** 2 > least_gain else plain

    def _heard(self, line: Line, span: Span) -> Span:
        """From the best moment of `span`, as far each way as the peaks go on standing high."""
        start, end = self.overlay.shared(line)
        readings = self.overlay.read(line, start, end)
        if not len(readings.frames):
            return start, start
        edge_height, origin = self.settings.edge_height, int(start)
        level = np.clip(readings.between(*span).height / 2, edge_height / 8, edge_height)
        gains = readings.weights * (readings.heights - level)
        totals = np.r_[
            0, np.bincount(readings.frames - origin, gains, int(end) - origin + 2).cumsum()
        ]
        low, high = np.clip(np.array(span, int) - origin, 0, len(totals) - 1)
        inside = totals[low : high + 1]
        top = int((inside - np.minimum.accumulate(inside)).argmax())
        middle = low + (top + int(inside[: top + 1].argmin())) // 2
        weight_per_frame = float(readings.weights.sum()) / (end - start + 1)
        lapse = edge_height * self.settings.lapse_frames * weight_per_frame
        first = origin + middle - reach(-totals[middle::-1], lapse, self.settings.lapse_frames)
        last = origin + middle + reach(totals[middle:], lapse, self.settings.lapse_frames)
        return float(np.clip(first, start, end)), float(np.clip(last, start, end))


def reach(totals: Floats, lapse: float, near: int) -> int:
    """Where a running total is highest before it falls by `lapse`.

    If its end is within `near` of that place, and about as high, it is taken instead.
    """
    fallen = np.maximum.accumulate(totals) - totals
    if (fallen > lapse).any():
        return int(totals[: (fallen > lapse).argmax()].argmax())
    top, end = int(totals.argmax()), len(totals) - 1
    return end if end - top <= near and fallen[-1] < lapse / 4 else top
