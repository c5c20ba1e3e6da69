"""Look a query's landmarks up, and turn the hits that agree into seeds for an overlay."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from model.arrays import Floats, Ints
from model.signals.peaks.agreement import Run, agreeing
from model.signals.peaks.constellation import Constellation
from model.signals.peaks.landmarks import (
    PITCH_STEPS,
    Landmarks,
    frames_of,
    query_pairs,
    query_quads,
    track_pairs,
    track_quads,
    unpack_places,
    with_slack,
)
from model.signals.peaks.overlay import Line
from model.signals.peaks.settings import Hashing, Search

# From hashes and the most hits wanted, to each hit's hash (by its number), track and place.
Lookup = Callable[[Ints, int], tuple[Ints, Ints, Ints]]
# Hits agree if their offsets differ by at most so many frames, and their pitches by so many steps.
PAIR_SLACK_FRAMES, QUAD_SLACK_FRAMES, QUAD_SLACK_PITCHES = 1, 24, 4
QUAD_THRIFT = 5  # quads are rarer than pairs, and get so many times fewer hits and seeds
SEEDS_PER_TRACK = 3  # in one window: a track that repeats itself would take them all


@dataclass(frozen=True)
class Seed:
    track: int
    votes: float
    hit_count: int
    line: Line
    window: tuple[int, int]  # the query's frames that voted
    is_rough: bool = False  # whether its pitch and tempo are estimates


def find_seeds(
    peaks: Constellation,
    lookup: Lookup,
    hashing: Hashing,
    search: Search,
    is_clear: Callable[[Seed], bool] | None,
) -> Iterator[Seed]:
    """A glance at a window is enough if `is_clear` says so of its best seed, or is None."""
    window_count = max(round(peaks.frame_count / search.window_frames), 1)
    may_be_clear = True
    for first, last in pairwise(np.linspace(0, peaks.frame_count, window_count + 1).astype(int)):
        near = peaks[peaks.between(first, last + hashing.quad_frames // 2)]
        near = replace(near, frames=near.frames - np.int32(first))
        ballot = _Ballot(near, lookup, hashing, search, (int(first), int(last)))
        seeds = ballot.glance() if may_be_clear else []
        if is_clear and not (seeds and is_clear(seeds[0])):
            seeds = ballot.close_look(window_count)
            may_be_clear = any(seed.hit_count >= search.sure_hits for seed in seeds)
        yield from seeds


class _Budget(NamedTuple):
    hits: int
    seeds: int  # besides the sure ones
    least_hits: int  # of a seed


@dataclass(frozen=True)
class _Ballot:
    """The votes of one window, whose peaks count their frames from its start."""

    peaks: Constellation
    lookup: Lookup
    hashing: Hashing
    search: Search
    window: tuple[int, int]

    def glance(self) -> list[Seed]:
        search, hashing = self.search, replace(self.hashing, quads=self.search.glance_quads)
        pairs = track_pairs(self.peaks, hashing)
        quads = track_quads(self.peaks, hashing, search.doubt)
        budget = _Budget(search.glance_hits, search.window_seeds, search.least_glance_hits)
        return [*self._by_pairs(pairs, budget), *self._by_quads(quads, budget)]

    def close_look(self, window_count: int) -> list[Seed]:
        search, least_hits = self.search, 0
        if window_count > search.clip_windows:
            search = replace(search, quad_partners=search.window_quad_partners)
            least_hits = search.least_window_hits
        pair_count = max(search.clip_pairs // window_count, search.window_pairs)
        hits = max(search.clip_hits // window_count, search.window_hits)
        seeds = max(search.clip_seeds // window_count, search.window_seeds)
        pairs = query_pairs(self.peaks, self.hashing, pair_count)
        quads = query_quads(self.peaks, self.hashing, search)
        quad_seeds = max(seeds // QUAD_THRIFT, search.window_seeds)
        return [
            *self._by_pairs(pairs, _Budget(hits, seeds, least_hits)),
            *self._by_quads(quads, _Budget(hits // QUAD_THRIFT, quad_seeds, least_hits)),
        ]

    def _by_pairs(self, pairs: Landmarks, budget: _Budget) -> Iterator[Seed]:
        first, last = self.window
        pairs = with_slack(pairs, self.search.slack_cost).strongest_first()
        numbers, tracks, places = self.lookup(pairs.hashes, budget.hits)
        offsets = frames_of(places) - frames_of(pairs.places).take(numbers)
        weights, middle = self._weights(pairs, numbers), (last - first) // 2
        runs = agreeing(tracks, offsets, numbers, weights, PAIR_SLACK_FRAMES)
        for track, votes, hits in self._best(runs, tracks, budget):
            line = Line(first + middle, middle + int(offsets[hits[len(hits) // 2]]))
            yield Seed(track, votes, len(hits), line, self.window)

    def _by_quads(self, quads: Landmarks, budget: _Budget) -> Iterator[Seed]:
        quads = quads.strongest_first()
        numbers, tracks, places = self.lookup(quads.hashes, budget.hits)
        frames, pitches, spans = unpack_places(quads.places.take(numbers))
        track_frames, track_pitches, track_spans = unpack_places(places)
        shifts, tempi = pitches - track_pitches, np.divide(track_spans, spans, dtype=np.float32)
        widest, (first, last) = math.log2(self.search.widest_change), self.window
        kept = np.flatnonzero(
            (abs(shifts) <= widest * PITCH_STEPS) & (abs(np.log2(tempi)) <= widest)
        )
        # Each hit votes in two grids of pitch, of which one has its neighbours in the same cell.
        cells = [
            (shifts[kept] + 256 + lag) // QUAD_SLACK_PITCHES * 2 + bool(lag)
            for lag in (0, QUAD_SLACK_PITCHES // 2)
        ]
        kept = np.tile(kept, 2)
        groups = tracks[kept] << 8 | np.concatenate(cells)
        offsets = (track_frames + ((last - first) / 2 - frames) * tempi).astype(np.int32)[kept]
        weights = self._weights(quads, numbers)
        runs = agreeing(groups, offsets, numbers[kept], weights, QUAD_SLACK_FRAMES)
        different = _different((votes, kept[found]) for votes, found in runs)
        for track, votes, hits in self._best(different, tracks, budget):
            ours = np.append(frames[hits], frames[hits] + spans[hits]) + first
            theirs = np.append(track_frames[hits], track_frames[hits] + track_spans[hits])
            line = _line_through(ours, theirs, 2 ** (shifts[hits].mean() / PITCH_STEPS))
            yield Seed(track, votes, len(hits), line, self.window, True)

    def _best(
        self, runs: Iterator[Run], tracks: Ints, budget: _Budget
    ) -> Iterator[tuple[int, float, Ints]]:
        taken: Counter[int] = Counter()
        least_hits: float = budget.least_hits
        for number, (votes, hits) in enumerate(runs):
            least_hits = max(least_hits, self.search.least_hit_share * len(hits))
            track, is_sure = int(tracks[hits[0]]), len(hits) >= self.search.sure_hits
            if number >= budget.seeds and not is_sure:
                return
            if (is_sure or len(hits) >= least_hits) and taken[track] < SEEDS_PER_TRACK:
                taken[track] += 1
                yield track, votes, hits

    def _weights(self, landmarks: Landmarks, numbers: Ints) -> Floats:
        """One a landmark: strong peaks are less often noise, a rare hash less often chance."""
        counts = np.bincount(numbers, minlength=len(landmarks.hashes))
        usual = max(len(numbers) / max(int(np.count_nonzero(counts)), 1), 1)
        strengths = landmarks.strengths - landmarks.strengths.sum() / max(len(counts), 1)
        weights = np.exp(self.search.vote_slope * strengths.clip(max=self.search.most_strength))
        return weights * (1 + counts / usual).astype(np.float32) ** -self.search.rarity_power


def _different(runs: Iterator[Run]) -> Iterator[Run]:
    seen: set[int] = set()
    for votes, hits in runs:
        if seen.isdisjoint(own := hits.tolist()):
            seen.update(own)
            yield votes, hits


def _line_through(query_frames: Ints, track_frames: Ints, pitch: float) -> Line:
    """By medians, since a stray hit may lie among the true ones."""
    step = 1 + len(query_frames) // 64
    ours, theirs = query_frames[::step], track_frames[::step]
    runs, rises = ours[:, None] - ours, theirs[:, None] - theirs
    slopes = rises[is_long := runs >= max(runs.max() / 2, 1)] / runs[is_long]
    tempo = min(max(median(slopes.tolist()), 0.4), 2.5) if len(slopes) else 1
    middle = float(query_frames.mean())
    return Line(
        middle, median((track_frames + (middle - query_frames) * tempo).tolist()), tempo, pitch
    )
