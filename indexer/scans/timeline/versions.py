"""Settle the matches of overlapping windows into plays of versions."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from indexer.scans.timeline.plays import Play, Span, free_parts, length
from indexer.scans.timeline.sound import Sound
from model.signals.music.path import KEPT_SHARE, LEVEL_STEPS, MOST_STRAY, Path
from model.units import FRAME_SECONDS

AGREEMENT_STEPS = 13  # six seconds, over which a path must agree on average
MOST_OVERLAP = 0.4  # a match that overlaps better ones by more than this share is dropped
SHORTEST_SECONDS = 4.0
SURE_CONFIDENCE = 0.97  # such a match stands even between two matches of one other work
AROUND_SECONDS = 60.0  # how near those must be
LONGEST_PAUSE_SECONDS = 4.0  # within a play
SPARE_SECONDS = 20.0  # a performance may begin and end so far beyond the track's ends
LONGEST_SHARE = 1.5  # of the track: a longer play that starts over is two


def agreeing_span(path: Path) -> Span:
    """The best unbroken part of a path, which may have strayed through other music in between."""
    similarities, steps = path.similarities, min(LEVEL_STEPS, len(path.similarities))
    best = np.convolve(similarities, np.ones(steps) / steps, "valid").max()
    gains = similarities - min(KEPT_SHARE * best, MOST_STRAY)
    padded = np.pad(gains, AGREEMENT_STEPS // 2, "edge")
    agrees = np.convolve(padded, np.ones(AGREEMENT_STEPS), "valid") > 0
    runs = (list(run) for _, run in groupby(range(len(gains)), lambda step: agrees[step]))
    run = max(runs, key=lambda run: gains[run].sum())
    totals = np.r_[0, gains[run].cumsum()]
    last = max(int((totals - np.minimum.accumulate(totals)).argmax()), 1)
    frames = path.query_frames[run][totals[:last].argmin() : last]
    return frames[0] * FRAME_SECONDS, (frames[-1] + 1) * FRAME_SECONDS


def settle_versions(found: Sequence[Play], taken: Sequence[Span], sound: Sound) -> list[Play]:
    """The best matches claim their time first. The result is in order, and overlaps nothing."""
    placed: list[Play] = []
    cores: list[Play] = []
    standing = [play for play in found if _stands(play, found)]
    for play in sorted(found, key=lambda play: -play.verdict.score):
        rivals = [*taken, *(other.span for other in placed if other.work != play.work)]
        if sum(map(length, free_parts(play.span, rivals))) < (1 - MOST_OVERLAP) * play.seconds:
            continue
        walls = rivals + sound.breaks
        known = max(free_parts(play.span, walls), key=length, default=(0, 0))
        if length(known) >= SHORTEST_SECONDS:
            walls += [other.span for other in standing if other.work != play.work]
            cores.append(play := play.over(*known))
            placed.append(play.over(*sound.performance(known, _room(play, walls))))
    return _with_borders(_joined(placed), cores, sound)


def _stands(play: Play, found: Sequence[Play]) -> bool:
    """Whether no other work's play may be drawn out over this match."""
    if (play.verdict.confidence or 0) >= SURE_CONFIDENCE:
        return True
    near = play.start - AROUND_SECONDS, play.end + AROUND_SECONDS
    before = {other.work for other in found if other.start < play.start and other.end > near[0]}
    after = {other.work for other in found if other.end > play.end and other.start < near[1]}
    return not before & after - {play.work}


def _room(play: Play, walls: Iterable[Span]) -> Span:
    """How far the play could reach: to the next wall, or a little past the track's ends."""
    (passage,) = play.passages
    rest = play.track.duration_seconds - passage.track_end_seconds
    first = play.start - passage.track_start_seconds / passage.tempo_ratio - SPARE_SECONDS
    last = play.end + rest / passage.tempo_ratio + SPARE_SECONDS
    for start, end in walls:
        if start < play.start:
            first = max(first, min(end, play.start))
        if end > play.end:
            last = min(last, max(start, play.end))
    return max(first, 0), last


def _joined(placed: Iterable[Play]) -> list[Play]:
    joined: list[Play] = []
    for play in sorted(placed, key=lambda play: play.span):
        last = joined[-1] if joined else None
        if not last or last.work != play.work or play.start - last.end > LONGEST_PAUSE_SECONDS:
            joined.append(play)
        elif _starts_over(last, play):
            border = (last.end + play.start) / 2  # each was drawn out into the other
            joined[-1:] = last.over(last.start, border), play.over(border, play.end)
        else:
            best = max(last, play, key=lambda either: either.verdict.score)
            joined[-1] = best.over(last.start, max(last.end, play.end))
    return joined


def _starts_over(before: Play, after: Play) -> bool:
    (passage,) = after.passages
    longest = LONGEST_SHARE * after.track.duration_seconds / passage.tempo_ratio
    is_from_the_top = passage.track_start_seconds < SPARE_SECONDS
    return is_from_the_top and after.end - before.start > longest and after.end > before.end


def _with_borders(plays: Sequence[Play], cores: Sequence[Play], sound: Sound) -> list[Play]:
    """Where two plays meet, the better one has taken all that was like it. Now both have a say."""
    settled = list(plays[:1])
    for play in plays[1:]:
        last = settled[-1]
        if last.work != play.work and play.start - last.end < FRAME_SECONDS:
            ours = [c.span for c in cores if c.work == last.work and last.start < c.end <= last.end]
            theirs = [
                c.span for c in cores if c.work == play.work and play.start <= c.start < play.end
            ]
            if ours and theirs:
                border = sound.border(max(ours, key=lambda span: span[1]), min(theirs))
                settled[-1], play = last.over(last.start, border), play.over(border, play.end)
        settled.append(play)
    return settled
