"""Find the passage that two recordings share, in any key and at any tempo."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.music.keys import KeyFinder
from model.signals.music.levels import HARMONY_LEVELS, Products, products, root_mean_square
from model.signals.music.path import Path
from model.signals.music.settings import AlignmentSettings, FrameSettings

# Gains are whole twentieths. In 16 bits they add up five times as fast as floats, and a total
# stops at a level that only a copy of the recording reaches.
LEVELS, MOST_GAIN = 20, 1000
# Longer pairs are aligned in stripes of so many cells. Two recordings of eleven minutes fill one.
STRIPE_CELLS = 1 << 21
PITCHES = np.arange(12)
TRANSPOSED = (PITCHES[:, None] + PITCHES) % 12  # for each key, the query's pitch classes

# What is added to the similarities of some query frames: (those frames, track frames).
Hints = Callable[[slice], Floats]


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
    """Aligns one query with any number of tracks. All are the levels of `whitened` frames."""

    def __init__(self, query: Ints, settings: AlignmentSettings) -> None:
        self.settings = settings
        self._keys = np.stack([query.take(key, 1).reshape(len(query), -1) for key in TRANSPOSED])
        self._key_finder = KeyFinder(self._keys, settings.key_probes)
        self._rows = {
            pace: np.arange(0, len(query) - 0.5, pace).round().astype(int)
            for pace in settings.paces
        }

    def best(self, track: Ints) -> Hypothesis:
        key, settings = self._key_finder.key(track), self.settings
        rows = tuple(self._rows.values())
        costs = settings.scoring_threshold, settings.scoring_skip
        rings = np.zeros((len(rows), 3, len(track) + 2), np.int16)
        totals, height = np.zeros(len(rows)), _stripe_height(track)
        for first in range(0, self._keys.shape[1], height):
            stripe = self.similarity(key, track, slice(first, first + height))
            _raise_totals(*stripe, first, rows, *costs, rings, totals)
        fair = {pace: t * pace**0.5 for pace, t in zip(self._rows, totals.tolist(), strict=True)}
        pace = max(fair, key=fair.__getitem__)
        return Hypothesis(fair[pace], key, pace)

    def trace(self, track: Ints, hypothesis: Hypothesis, hints: Hints | None = None) -> Path:
        """The shared passage, found anew at the key and pace of the hypothesis.

        Of each stripe, only the two rows before it are kept. It is filled again on the way back.
        """
        rows, height = self._rows[hypothesis.pace], _stripe_height(track)
        fill = partial(self._filled, track, hypothesis, hints)
        margins: list[Ints] = [np.zeros((2, len(track) + 2), np.int32)]
        highest = -1
        for number, first in enumerate(range(0, len(rows), height)):
            stripe = fill(first, margins[number])
            margins.append(stripe.table[-2:].copy())
            if stripe.table.flat[place := int(stripe.table.argmax())] > highest:
                highest, end = int(stripe.table.flat[place]), divmod(place, len(track) + 2)
                step, frame = first + max(end[0] - 2, 0), max(end[1] - 2, 0)
        pieces = []
        while True:
            if (first := step - step % height) != stripe.first_step:
                stripe = fill(first, margins[first // height])
            cells = _path_to(stripe.table, step - first + 2, frame + 2, self.settings.tracing_skip)
            steps, frames = cells[cells[:, 0] >= 0].T
            along = stripe.similarity[stripe.rows[steps], frames].astype(np.float32) * stripe.scale
            pieces.append((rows[first + steps], frames, along))
            if cells[0, 0] >= 0:
                break
            step, frame = first + cells[0, 0], cells[0, 1]
        ours, theirs, along = map(np.concatenate, zip(*reversed(pieces), strict=True))
        return Path(ours, theirs, hypothesis.key, (self._keys.shape[1], len(track)), along)

    def similarity(self, key: int, track: Ints, frames: slice) -> tuple[Products, np.float32]:
        """The products of these query frames with the track's, and the scale that gives the
        products of all frames a spread of 1."""
        query, flat = self._keys[key], track.reshape(len(track), -1)
        similarity, every = products(query[frames], flat), 1 + len(query) // 64
        if len(similarity) == len(query):
            spread = root_mean_square(similarity, every)
        else:
            spread = root_mean_square(products(query[::every], flat), 1)
        least = self.settings.least_spread * HARMONY_LEVELS**2
        return similarity, np.float32(1 / max(spread, least))

    def _filled(
        self, track: Ints, hypothesis: Hypothesis, hints: Hints | None, first: int, margin: Ints
    ) -> "_Stripe":
        """The stripe that starts at this step, below the two rows of `margin`."""
        rest, height = self._rows[hypothesis.pace][first:], _stripe_height(track)
        frames = slice(rest[0], rest[height] + 1 if len(rest) > height else None)
        similarity, scale = self.similarity(hypothesis.key, track, frames)
        if hints:
            similarity = np.multiply(similarity, scale, dtype=np.float32)
            similarity += hints(frames)
            scale = np.float32(1)
        rows = rest[:height] - rest[0]
        table = np.zeros((len(rows) + 2, len(track) + 2), np.int32)
        table[:2] = margin
        gains = _gains(similarity, scale, self.settings.tracing_threshold)
        _accumulate(gains, 0, rows, self.settings.tracing_skip, table)
        return _Stripe(first, rows, similarity, scale, table)


@dataclass(frozen=True)
class _Stripe:
    first_step: int
    rows: Ints  # of `similarity`, one for each step
    similarity: Products
    scale: np.float32
    table: Ints  # the totals, with a margin of two


def _stripe_height(track: Ints) -> int:
    return max(STRIPE_CELLS // len(track), 2)


@kernel(nogil=True)
def _raise_totals(
    similarity: Products,
    scale: np.float32,
    first: int,
    rows: tuple[Ints, ...],
    threshold: float,
    skip: float,
    rings: Ints,
    totals: Floats,
) -> None:
    """One stripe at every pace, in one call: each call makes threads hand over Python's lock."""
    gains = _gains(similarity, scale, threshold)
    for pace in range(len(rows)):
        totals[pace] = max(totals[pace], _accumulate(gains, first, rows[pace], skip, rings[pace]))


@kernel(fastmath=True, nogil=True)
def _gains(similarity: Products, scale: np.float32, threshold: float) -> Ints:
    gains = np.empty(similarity.size, np.int16)
    values, most = similarity.ravel(), np.float32(MOST_GAIN)
    factor, cost = np.float32(scale * LEVELS), np.float32(threshold * LEVELS)
    for i in range(len(gains)):
        gains[i] = np.int32(np.rint(min(max(np.float32(values[i]) * factor - cost, -most), most)))
    return gains.reshape(similarity.shape)


@kernel(nogil=True)
def _accumulate(gains: Ints, first: int, rows: Ints, skip: float, table: Ints) -> float:
    """Smith-Waterman with the steps (1,1), (2,1) and (1,2); returns the best total.

    No step stays in its row, so a row is filled by vector instructions. `table` has a margin of
    two and is used as a ring: three rows are enough when no path is wanted. `gains` starts at
    the row `first`, and the steps outside it are left to other calls.
    """
    narrow = table.dtype.type  # without these casts, numba would widen every sum to 64 bits
    cost, ceiling = narrow(round(skip * LEVELS)), narrow(np.iinfo(table.dtype).max - MOST_GAIN)
    best = np.zeros(gains.shape[1], table.dtype)
    for step in range(np.searchsorted(rows, first), np.searchsorted(rows, first + len(gains))):
        before, last = table[step % len(table)], table[(step + 1) % len(table)]
        totals, gain = table[(step + 2) % len(table)], gains[rows[step] - first]
        for j in range(len(gain)):
            arrival = max(last[j + 1], narrow(max(before[j + 1], last[j]) - cost))
            total = min(max(narrow(arrival + gain[j]), narrow(0)), ceiling)
            totals[j + 2] = total
            best[j] = max(best[j], total)
    return best.max() / LEVELS


@kernel()
def _path_to(table: Ints, i: int, j: int, skip: float) -> Ints:
    """The cells (step, track frame) that lead to one of the table's, in order.

    If the path comes from the stripe before, it starts in the margin, at a step below 0.
    """
    path = [(i - 2, j - 2)]
    skips = np.array([0, 1, 1]) * round(skip * LEVELS)
    while i >= 2 and table[i, j] > 0:
        arrivals = np.array([table[i - 1, j - 1], table[i - 2, j - 1], table[i - 1, j - 2]]) - skips
        step = arrivals.argmax()
        i, j = i - 1 - (step == 1), j - 1 - (step == 2)
        if arrivals[step] <= 0:
            break
        path.append((i - 2, j - 2))
    return np.array(path[::-1])
