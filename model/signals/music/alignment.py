"""Find the passage that two recordings share, in any key and at any tempo."""

from dataclasses import dataclass

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.music.path import Path
from model.signals.music.settings import AlignmentSettings, FrameSettings

# Gains are whole twentieths. In 16 bits they add up five times as fast as floats, and a total
# stops at a level that only a copy of the recording reaches.
LEVELS, MOST_GAIN = 20, 1000


@dataclass(frozen=True)
class Hypothesis:
    """The key and pace in which a pair aligns best."""

    total: float
    key: int
    pace: float


def whitened(frames: Floats, settings: FrameSettings, evening: float) -> Floats:
    """Keep what changes in frames (time, 12, depth), and damp what the song keeps repeating.

    Without this, any two songs that rock between the same two chords would match. With
    `evening` near 1, a plain frame counts nearly as much as a striking one.
    """
    flat = frames.reshape(len(frames), -1)
    presence = np.linalg.norm(flat, axis=1)
    moving = flat - np.outer(presence, presence @ flat / (presence @ presence + 1e-9))
    variances, directions = np.linalg.eigh(moving.T @ moving)
    damping = (1 + variances.clip(0) / (settings.whitening * variances.mean() + 1e-9)) ** -0.5
    damped = moving @ (directions * damping) @ directions.T
    damped /= (np.linalg.norm(damped, axis=1) / (presence + 1e-6) + 0.1)[:, None] ** evening
    # Scaled so that the product with an unrelated song has a spread near 1.
    spread = np.linalg.norm(damped.T @ damped) ** 0.5 / (presence @ presence + 1e-9) ** 0.5
    # The median, since even a steady tone moves when it starts and stops.
    movement = np.median(np.linalg.norm(moving, axis=1)[presence >= presence.max() / 2])
    scale = min(1, movement / settings.least_movement) ** 2 / (spread + 1e-6)
    return (damped * scale).reshape(frames.shape)


class Aligner:
    """Aligns one query with any number of tracks. All frames come from `whitened`."""

    def __init__(self, query: Floats, settings: AlignmentSettings) -> None:
        self.settings = settings
        self._keys = np.stack(
            [np.roll(query, -key, 1).reshape(len(query), -1) for key in range(12)]
        )
        probes = np.unique(np.linspace(0, len(query) - 1, settings.key_probes).astype(int))
        self._probes = self._keys[:, probes].reshape(12 * len(probes), -1)
        self._rows = {
            pace: np.arange(0, len(query) - 0.5, pace).round().astype(int)
            for pace in settings.paces
        }

    def best(self, track: Floats) -> Hypothesis:
        key = self._key(track)
        gains = _gains(*self.similarity(key, track), self.settings.scoring_threshold)
        ring = np.zeros((3, len(track) + 2), np.int16)
        hypotheses = (
            Hypothesis(
                _accumulate(gains, rows, self.settings.scoring_skip, ring) * pace**0.5, key, pace
            )
            for pace, rows in self._rows.items()
        )
        return max(hypotheses, key=lambda hypothesis: hypothesis.total)

    def trace(self, track: Floats, hypothesis: Hypothesis, hints: Floats | None = None) -> Path:
        """The shared passage, found anew at the key and pace of the hypothesis.

        `hints` (query frames, track frames) is added to the similarities.
        """
        similarity, scale = self.similarity(hypothesis.key, track)
        if hints is not None:
            similarity *= scale
            similarity += hints
            scale = np.float32(1)
        rows = self._rows[hypothesis.pace]
        table = np.zeros((len(rows) + 2, len(track) + 2), np.int32)
        _accumulate(
            _gains(similarity, scale, self.settings.tracing_threshold),
            rows,
            self.settings.tracing_skip,
            table,
        )
        end = divmod(int(table.argmax()), table.shape[1])
        steps, track_frames = _path_to(table, *end, self.settings.tracing_skip).T
        along, sizes = similarity[rows[steps], track_frames] * scale, (len(similarity), len(track))
        return Path(rows[steps], track_frames, hypothesis.key, sizes, along)

    def similarity(self, key: int, track: Floats) -> tuple[Floats, np.float32]:
        """The products of all frames, and the scale that gives them a spread of 1."""
        similarity = self._keys[key] @ track.reshape(len(track), -1).T
        sample = similarity[:: 1 + len(similarity) // 64].ravel()
        spread = max(np.sqrt(sample @ sample / len(sample)), self.settings.least_spread)
        return similarity, np.float32(1 / spread)

    def _key(self, track: Floats) -> int:
        """The key in which the probes come closest to some frame of the track."""
        products = track.reshape(len(track), -1)[::2] @ self._probes.T
        return int(products.max(0).reshape(12, -1).sum(1).argmax())


@kernel(fastmath=True, nogil=True)
def _gains(similarity: Floats, scale: np.float32, threshold: float) -> Ints:
    gains = np.empty(similarity.size, np.int16)
    values, most = similarity.ravel(), np.float32(MOST_GAIN)
    factor, cost = np.float32(scale * LEVELS), np.float32(threshold * LEVELS)
    for i in range(len(gains)):
        gains[i] = np.int32(np.rint(min(max(values[i] * factor - cost, -most), most)))
    return gains.reshape(similarity.shape)


@kernel(nogil=True)
def _accumulate(gains: Ints, rows: Ints, skip: float, table: Ints) -> float:
    """Smith-Waterman with the steps (1,1), (2,1) and (1,2); returns the best total.

    No step stays in its row, so a row is filled by vector instructions. `table` has a margin of
    two and is used as a ring: three rows are enough when no path is wanted.
    """
    narrow = table.dtype.type  # without these casts, numba would widen every sum to 64 bits
    cost, ceiling = narrow(round(skip * LEVELS)), narrow(np.iinfo(table.dtype).max - MOST_GAIN)
    table[:2] = 0
    best = np.zeros(gains.shape[1], table.dtype)
    for step, row in enumerate(rows):
        before, last = table[step % len(table)], table[(step + 1) % len(table)]
        totals, gain = table[(step + 2) % len(table)], gains[row]
        for j in range(len(gain)):
            arrival = max(last[j + 1], narrow(max(before[j + 1], last[j]) - cost))
            total = min(max(narrow(arrival + gain[j]), narrow(0)), ceiling)
            totals[j + 2] = total
            best[j] = max(best[j], total)
    return best.max() / LEVELS


@kernel(nogil=True)
def _path_to(table: Ints, i: int, j: int, skip: float) -> Ints:
    """The cells (step, track frame) that lead to one of the table's, in order."""
    path = [(max(i, 2) - 2, max(j, 2) - 2)]
    skips = np.array([0, 1, 1]) * round(skip * LEVELS)
    while table[i, j] > 0:
        arrivals = np.array([table[i - 1, j - 1], table[i - 2, j - 1], table[i - 1, j - 2]]) - skips
        step = arrivals.argmax()
        i, j = i - 1 - (step == 1), j - 1 - (step == 2)
        if arrivals[step] <= 0:
            break
        path.append((i - 2, j - 2))
    return np.array(path[::-1])
