"""Find the passage that two recordings share, in any key and at any tempo."""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from model.arrays import Floats, Ints
from model.units import FRAME_SECONDS


class Costs(NamedTuple):
    threshold: float
    skip: float


# Directions in which a track varies more than this many times its average are damped.
WHITENING = 5.0
# Sound with less movement than this is not scaled up to look like music.
LEAST_MOVEMENT = 0.45
# Similarities have a spread of 1 between unrelated songs. A step gains what exceeds a threshold,
# and pays a cost to leave the diagonal. Free wandering tells covers from other songs best; a
# straighter path that gives up less soon finds the edges of the passage best.
SCORING = Costs(threshold=1.4, skip=0.1)
TRACING = Costs(threshold=1.0, skip=1.5)
# A pair's spread is measured, but sound without music is not scaled up from below this.
LEAST_SPREAD = 0.85
# Query frames per step. Each hypothesis itself allows for half to twice its speed.
PACES = (1.0, 0.72, 1.4)
# The key is chosen on this many query frames. Trying the second best as well finds no more.
KEY_PROBES = 96


@dataclass(frozen=True)
class Alignment:
    query_start_seconds: float
    query_end_seconds: float
    track_start_seconds: float
    track_end_seconds: float
    key_shift_semitones: int  # from -5 to 6; positive when the query is higher
    tempo_ratio: float  # above 1 when the query is faster


@dataclass(frozen=True)
class Fit:
    """The best hypothesis for one pair."""

    total: float
    key: int
    pace: float


def distinctive(frames: Floats) -> Floats:
    """Keep what changes in frames (time, 12, depth), and damp what the song keeps repeating.

    Without this, any two songs that rock between the same two chords would match.
    """
    flat = frames.reshape(len(frames), -1)
    presence = np.linalg.norm(flat, axis=1)
    moving = flat - np.outer(presence, presence @ flat / (presence @ presence + 1e-9))
    variances, directions = np.linalg.eigh(moving.T @ moving)
    damping = (1 + variances.clip(0) / (WHITENING * variances.mean() + 1e-9)) ** -0.5
    damped = moving @ (directions * damping) @ directions.T
    # Scaled so that the product with an unrelated song has a spread near 1.
    spread = np.linalg.norm(damped.T @ damped) ** 0.5 / (presence @ presence + 1e-9) ** 0.5
    # The median, since even a steady tone moves when it starts and stops.
    movement = np.median(np.linalg.norm(moving, axis=1)[presence >= presence.max() / 2])
    return (damped * min(1, movement / LEAST_MOVEMENT) ** 2 / (spread + 1e-6)).reshape(frames.shape)


class Aligner:
    """Aligns one query with any number of tracks. All frames come from `distinctive`."""

    def __init__(self, query: Floats) -> None:
        self._keys = np.stack(
            [np.roll(query, -key, 1).reshape(len(query), -1) for key in range(12)]
        )
        probes = np.unique(np.linspace(0, len(query) - 1, KEY_PROBES).astype(int))
        self._probes = self._keys[:, probes].reshape(12 * len(probes), -1)
        self._rows = {
            pace: np.arange(0, len(query) - 0.5, pace).round().astype(int) for pace in PACES
        }

    def fit(self, track: Floats) -> Fit:
        track = track.reshape(len(track), -1)
        closest = (track[::2] @ self._probes.T).max(0).reshape(12, -1).mean(1)
        ring = np.zeros((3, len(track) + 2), np.float32)
        key = int(closest.argmax())
        similarity, scale = self._similarity(key, track)
        fits = (
            Fit(_accumulate(similarity, scale, rows, *SCORING, ring) * pace**0.5, key, pace)
            for pace, rows in self._rows.items()
        )
        return max(fits, key=lambda fit: fit.total)

    def trace(self, track: Floats, fit: Fit) -> Alignment:
        """The shared passage, found anew at the key and pace of `fit`."""
        similarity, scale = self._similarity(fit.key, track.reshape(len(track), -1))
        rows = self._rows[fit.pace]
        table = np.zeros((len(rows) + 2, len(track) + 2), np.float32)
        _accumulate(similarity, scale, rows, *TRACING, table)
        steps, track_frames = _best_path(table, TRACING.skip).T
        query_frames = rows[steps]
        return Alignment(
            *_range_seconds(query_frames),
            *_range_seconds(track_frames),
            key_shift_semitones=(fit.key + 5) % 12 - 5,
            tempo_ratio=_slope(steps * fit.pace, track_frames),
        )

    def _similarity(self, key: int, track: Floats) -> tuple[Floats, np.float32]:
        similarity = self._keys[key] @ track.T
        sample = similarity[:: 1 + len(similarity) // 64].ravel()
        return similarity, np.float32(1 / max(np.sqrt(sample @ sample / len(sample)), LEAST_SPREAD))


def _range_seconds(frames: Ints) -> tuple[float, float]:
    return float(frames[0] * FRAME_SECONDS), float((frames[-1] + 1) * FRAME_SECONDS)


def _slope(query_times: Floats, track_times: Ints) -> float:
    """The typical slope over stretches of the path, which a detour hardly moves."""
    lag = min(len(query_times) // 2, 40)
    if not lag:
        return 1.0
    slopes = (track_times[lag:] - track_times[:-lag]) / (query_times[lag:] - query_times[:-lag])
    low, high = np.quantile(slopes, [0.25, 0.75], method="nearest")
    return float(slopes[(slopes >= low) & (slopes <= high)].mean())


@numba.njit(cache=True, fastmath=True, nogil=True)
def _accumulate(
    similarity: Floats, scale: np.float32, rows: Ints, threshold: float, skip: float, table: Floats
) -> float:
    """Smith-Waterman with the steps (1,1), (2,1) and (1,2); returns the best total.

    No step stays in its row, so a row is filled by vector instructions. `table` has a margin of
    two and is used as a ring: three rows are enough when no path is wanted.
    """
    table[:2] = 0
    best = np.zeros(similarity.shape[1], np.float32)
    for step, row in enumerate(rows):
        before, last = table[step % len(table)], table[(step + 1) % len(table)]
        totals, gains = table[(step + 2) % len(table)], similarity[row]
        for j in range(len(gains)):
            arrival = max(last[j + 1], max(before[j + 1], last[j]) - np.float32(skip))
            total = max(arrival + gains[j] * scale - np.float32(threshold), np.float32(0))
            totals[j + 2] = total
            best[j] = max(best[j], total)
    return best.max()


@numba.njit(cache=True, nogil=True)
def _best_path(table: Floats, skip: float) -> Ints:
    """The cells (step, track frame) that lead to the table's maximum, in order."""
    i, j = divmod(table.argmax(), table.shape[1])
    path = [(max(i, 2) - 2, max(j, 2) - 2)]
    skips = np.array([0, skip, skip], np.float32)
    while table[i, j] > 0:
        arrivals = np.array([table[i - 1, j - 1], table[i - 2, j - 1], table[i - 1, j - 2]]) - skips
        step = arrivals.argmax()
        i, j = i - 1 - (step == 1), j - 1 - (step == 2)
        if arrivals[step] <= 0:
            break
        path.append((i - 2, j - 2))
    return np.array(path[::-1])
