"""Look a query's landmarks up, and turn the hits that agree into seeds for an overlay."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.peaks.constellation import Constellation
from model.signals.peaks.landmarks import (
    PITCH_STEPS,
    Landmarks,
    query_pairs,
    query_quads,
    unpack_places,
)
from model.signals.peaks.overlay import Line
from model.signals.peaks.settings import Hashing, Search

# From hashes and the most hits wanted, to each hit's hash (by its number), track and place.
Lookup = Callable[[Ints, int], tuple[Ints, Ints, Ints]]
# Hits agree if their offsets differ by at most so many frames, and their pitches by so many steps.
PAIR_SLACK_FRAMES, QUAD_SLACK_FRAMES, QUAD_SLACK_PITCHES = 1, 24, 4
QUAD_THRIFT = 5  # quads are rarer than pairs, and get so many times fewer hits and seeds
MOST_RUNS = 400  # of agreeing hits that are looked at in one window
SEEDS_PER_TRACK = 3  # in one window: a track that repeats itself would take them all
NUMBER_BITS = 22  # of a hit, below its key in one sortable integer


@dataclass(frozen=True)
class Seed:
    track: int
    votes: float
    hit_count: int
    line: Line
    window: tuple[int, int]  # the query's frames that voted
    is_rough: bool = False  # whether its pitch and tempo are estimates


def find_seeds(
    peaks: Constellation, lookup: Lookup, hashing: Hashing, search: Search
) -> Iterator[Seed]:
    window_count = max(round(peaks.frame_count / search.window_frames), 1)
    share = min(search.clip_windows / window_count, 1)
    pair_count = max(round(share * search.clip_pairs), search.window_pairs)
    most_hits = max(round(share * search.clip_hits), search.window_hits)
    seed_count = max(round(share * search.clip_seeds), search.window_seeds)
    least_hits = 0
    if window_count > search.clip_windows:
        search = replace(search, quad_partners=search.window_quad_partners)
        least_hits = search.least_window_hits
    for first, last in pairwise(np.linspace(0, peaks.frame_count, window_count + 1).astype(int)):
        near = peaks[peaks.between(first, last + hashing.quad_frames // 2)]
        near = replace(near, frames=near.frames - np.int32(first))
        ballot = _Ballot(lookup, search, int(first), int(last))
        by_pairs = ballot.by_pairs(query_pairs(near, hashing, pair_count), most_hits)
        yield from _best(by_pairs, seed_count, least_hits, search)
        by_quads = ballot.by_quads(query_quads(near, hashing, search), most_hits // QUAD_THRIFT)
        quad_seed_count = max(seed_count // QUAD_THRIFT, search.window_seeds)
        yield from _best(by_quads, quad_seed_count, least_hits, search)


def _best(seeds: Iterator[Seed], count: int, least_hits: float, search: Search) -> Iterator[Seed]:
    taken: Counter[int] = Counter()
    for number, seed in enumerate(seeds):
        least_hits = max(least_hits, search.least_hit_share * seed.hit_count)
        is_sure = seed.hit_count >= search.sure_hits
        if number >= count and not is_sure:
            return
        if (is_sure or seed.hit_count >= least_hits) and taken[seed.track] < SEEDS_PER_TRACK:
            taken[seed.track] += 1
            yield seed


@dataclass(frozen=True)
class _Ballot:
    """The votes of one window, whose landmarks count their frames from its start."""

    lookup: Lookup
    search: Search
    first: int
    last: int

    def by_pairs(self, pairs: Landmarks, most_hits: int) -> Iterator[Seed]:
        numbers, tracks, places = self.lookup(pairs.hashes, most_hits)
        weights = self._weights(pairs, numbers)
        offsets = unpack_places(places)[0] - unpack_places(pairs.places)[0][numbers]
        middle = (self.last - self.first) // 2
        for votes, hits in _agreeing(tracks, offsets, weights, PAIR_SLACK_FRAMES):
            line = Line(self.first + middle, middle + int(offsets[hits[len(hits) // 2]]))
            yield Seed(int(tracks[hits[0]]), votes, len(hits), line, (self.first, self.last))

    def by_quads(self, quads: Landmarks, most_hits: int) -> Iterator[Seed]:
        numbers, tracks, places = self.lookup(quads.hashes, most_hits)
        weights = self._weights(quads, numbers)
        frames, pitches, spans = unpack_places(quads.places[numbers])
        track_frames, track_pitches, track_spans = unpack_places(places)
        shifts, tempi = pitches - track_pitches, track_spans / spans
        widest = np.log2(self.search.widest_change)
        kept = np.flatnonzero(
            (abs(shifts) <= widest * PITCH_STEPS) & (abs(np.log2(tempi)) <= widest)
        )
        # Each hit votes in two grids of pitch, of which one has its neighbours in the same cell.
        cells = [
            (shifts[kept] + 256 + lag) // QUAD_SLACK_PITCHES * 2 + bool(lag)
            for lag in (0, QUAD_SLACK_PITCHES // 2)
        ]
        kept = np.tile(kept, 2)
        groups = tracks[kept].astype(np.int64) << 8 | np.concatenate(cells)
        offsets = (track_frames + ((self.last - self.first) / 2 - frames) * tempi)[kept]
        seen: set[int] = set()
        for votes, found in _agreeing(
            groups, offsets.astype(np.int64), weights[kept], QUAD_SLACK_FRAMES
        ):
            hits = kept[found]
            if seen.isdisjoint(hits.tolist()):
                seen.update(hits.tolist())
                ours = np.r_[frames[hits], frames[hits] + spans[hits]] + self.first
                theirs = np.r_[track_frames[hits], track_frames[hits] + track_spans[hits]]
                line = _line_through(ours, theirs, 2 ** (shifts[hits].mean() / PITCH_STEPS))
                yield Seed(
                    int(tracks[hits[0]]), votes, len(hits), line, (self.first, self.last), True
                )

    def _weights(self, landmarks: Landmarks, numbers: Ints) -> Floats:
        """Strong peaks are less often noise, and a rare hash less often chance."""
        counts = np.bincount(numbers, minlength=len(landmarks.hashes))
        usual = max(len(numbers) / max(int(np.count_nonzero(counts)), 1), 1)
        strengths = landmarks.strengths - landmarks.strengths.sum() / max(len(counts), 1)
        weights = np.exp(self.search.vote_slope * strengths.clip(max=self.search.most_strength))
        return (weights * (1 + counts / usual) ** -self.search.rarity_power)[numbers]


def _line_through(query_frames: Ints, track_frames: Ints, pitch: float) -> Line:
    """By medians, since a stray hit may lie among the true ones."""
    step = 1 + len(query_frames) // 64
    ours, theirs = query_frames[::step], track_frames[::step]
    runs, rises = ours[:, None] - ours, theirs[:, None] - theirs
    is_long = runs >= max(runs.max() / 2, 1)
    tempo = float(np.median(rises[is_long] / runs[is_long]).clip(0.4, 2.5)) if is_long.any() else 1
    middle = float(query_frames.mean())
    return Line(
        middle, float(np.median(track_frames + (middle - query_frames) * tempo)), tempo, pitch
    )


def _agreeing(
    groups: Ints, offsets: Ints, weights: Floats, slack: int
) -> Iterator[tuple[float, Ints]]:
    """Sets of hits of one group with nearly one offset, and their votes; the most votes first."""
    # A large odd factor scatters the groups so far apart that their offsets do not meet.
    keys = groups.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offsets.astype(np.uint64)
    packed = np.sort(keys << np.uint64(NUMBER_BITS) | np.arange(len(keys), dtype=np.uint64))
    hits = (packed & np.uint64((1 << NUMBER_BITS) - 1)).astype(np.int64)
    votes, starts, ends = _runs(
        (packed >> np.uint64(NUMBER_BITS)).astype(np.int64), weights[hits], slack
    )
    best = (
        np.argpartition(-votes, MOST_RUNS)[:MOST_RUNS]
        if len(votes) > MOST_RUNS
        else np.arange(len(votes))
    )
    for run in best[np.argsort(-votes[best], kind="stable")]:
        yield float(votes[run]), hits[starts[run] : ends[run]]


@kernel(nogil=True)
def _runs(keys: Ints, weights: Floats, slack: int) -> tuple[Floats, Ints, Ints]:
    """In each cluster of sorted keys, the heaviest run of two or more within `slack`."""
    votes = np.zeros(len(keys) // 2 + 1)
    starts, ends = np.zeros((2, len(votes)), np.int32)
    count, start, total = 0, 0, 0.0
    for end in range(len(keys)):
        total += weights[end]
        while keys[end] - keys[start] > slack:
            total -= weights[start]
            start += 1
        if start == end:
            count += votes[count] > 0
        elif total > votes[count]:
            votes[count], starts[count], ends[count] = total, start, end + 1
    count += votes[count] > 0
    return votes[:count], starts[:count], ends[:count]
