"""All the passages in which one query has one track's recording."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from model.signals.passage import Alignment
from model.signals.peaks.following import Follower, Stretch
from model.signals.peaks.overlay import Line
from model.signals.peaks.spectrogram import FRAMES_PER_SECOND
from model.signals.peaks.voting import Seed

SAME_PLACE_FRAMES, SAME_PITCH = 8, 0.02  # lines that differ by less are one, which has drifted
SURE_WINDOWS = 3  # within a passage of this length, other seeds are only the track's own repeats


@dataclass(frozen=True)
class Passage:
    stretches: tuple[Stretch, ...]  # in order, each going on where the last one left off
    margin: float

    @property
    def first(self) -> float:
        return self.stretches[0].first

    @property
    def last(self) -> float:
        return self.stretches[-1].last

    def alignment(self, track_frames: int) -> Alignment:
        ends = [(at, s.line.in_track(at)) for s in self.stretches for at in (s.first, s.last)]
        points = np.maximum.accumulate(np.clip(ends, 0, [np.inf, track_frames])) / FRAMES_PER_SECOND
        start, *path, end = map(tuple, points.round(2).tolist())
        longest = max(self.stretches, key=lambda stretch: stretch.last - stretch.first).line
        semitones = round(12 * np.log2(longest.pitch))
        return Alignment(start[0], end[0], start[1], end[1], semitones, longest.tempo, tuple(path))


def find_passages(
    follower: Follower, seeds: Iterable[Seed], prove: Callable[[Stretch], float]
) -> list[Passage]:
    """The longest first. `prove` gives a stretch's margin."""
    followed: dict[Stretch, float] = {}
    for seed in sorted(seeds, key=lambda seed: -seed.votes):
        is_known = any(_explains(known, seed, margin >= 1) for known, margin in followed.items())
        if not is_known and (stretch := follower.follow(seed)):
            followed[stretch] = prove(stretch)
            if followed[stretch] < 1 and stretch.line.is_altered and not seed.is_rough:
                stretch = follower.follow_unaltered(seed)  # of which less is asked
                followed[stretch] = prove(stretch)

    def score(stretch: Stretch) -> float:
        return follower.overlay.read(stretch.line, stretch.first, stretch.last).score

    placed: dict[Stretch, float] = {}
    for stretch in sorted((s for s in followed if followed[s] >= 1), key=score, reverse=True):
        for part in list(_uncovered(stretch, placed)):
            if (margin := followed[part] if part == stretch else prove(part)) >= 1:
                placed[part] = margin
    passages: list[Passage] = []
    for stretch in sorted(placed, key=lambda stretch: stretch.first):
        passage = Passage((stretch,), placed[stretch])
        if passages and _goes_on(follower, passages[-1].stretches[-1], stretch):
            before = passages.pop()
            passage = Passage((*before.stretches, stretch), max(before.margin, passage.margin))
        passages.append(passage)
    return sorted(passages, key=lambda passage: passage.first - passage.last)


def _explains(known: Stretch, seed: Seed, is_proven: bool) -> bool:
    first, last = seed.window
    is_long = known.last - known.first > SURE_WINDOWS * (last - first)
    if is_proven and is_long and known.first <= first + 1 and last - 1 <= known.last:
        return True
    shared = min(known.last, last) - max(known.first, first)
    is_mostly_within = shared > 0.7 * min(last - first, known.last - known.first)
    is_fair = is_proven or not (seed.is_rough or known.line.is_altered)
    return is_mostly_within and is_fair and _agree(known.line, seed.line, seed.line.query_frame)


def _agree(one: Line, other: Line, query_frame: float) -> bool:
    is_near = abs(one.in_track(query_frame) - other.in_track(query_frame)) <= SAME_PLACE_FRAMES
    return is_near and abs(one.pitch / other.pitch - 1) <= SAME_PITCH


def _uncovered(stretch: Stretch, others: Iterable[Stretch]) -> Iterator[Stretch]:
    reached = stretch.first
    for other in sorted(others, key=lambda other: other.first):
        if reached < (until := min(other.first, stretch.last)):
            yield replace(stretch, first=reached, last=until)
        reached = max(reached, other.last)
    if reached < stretch.last:
        yield replace(stretch, first=reached)


def _goes_on(follower: Follower, before: Stretch, after: Stretch) -> bool:
    settings, lapse = follower.settings, after.first - before.last
    if lapse > settings.bridge_frames or not _agree(before.line, after.line, after.first):
        return False
    between = follower.overlay.read(before.line, before.last, after.first)
    return lapse <= settings.lapse_frames or between.score >= settings.least_bridge_score
