"""Settle the matches of overlapping windows into plays of versions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from indexer.scans.timeline.edges import Edge
from indexer.scans.timeline.plays import Play, Span, free_parts, length
from indexer.scans.timeline.sound import Sound, Wall
from model.matching.timeline import TimelineSettings
from model.signals.music.path import Path
from model.units import FRAME_SECONDS


@dataclass(frozen=True)
class Performance:
    match: Play  # as far as the alignment is sure of it
    start: Edge
    end: Edge

    @property
    def span(self) -> Span:
        return self.start.seconds, self.end.seconds

    def play(self) -> Play:
        confidence = self.start.confidence * self.end.confidence
        verdict = replace(self.match.verdict, edge_confidence=confidence)
        return replace(self.match.over(*self.span), verdict=verdict)


def agreeing_span(path: Path, settings: TimelineSettings) -> Span:
    """The best unbroken part of a path, which may have strayed through other music in between."""
    gains = path.gains()
    padded = np.pad(gains, settings.agreement_steps // 2, "edge")
    agrees = np.convolve(padded, np.ones(settings.agreement_steps), "valid") > 0
    runs = (list(run) for _, run in groupby(range(len(gains)), lambda step: agrees[step]))
    run = max(runs, key=lambda run: gains[run].sum())
    totals = np.r_[0, gains[run].cumsum()]
    last = max(int((totals - np.minimum.accumulate(totals)).argmax()), 1)
    frames = path.query_frames[run][totals[:last].argmin() : last]
    return frames[0] * FRAME_SECONDS, (frames[-1] + 1) * FRAME_SECONDS


def settle_versions(
    found: Sequence[Play], taken: Sequence[Span], sound: Sound, seconds: float
) -> list[Play]:
    """The best matches claim their time first. The result is in order, and overlaps nothing."""
    settings, placed = sound.settings, list[Performance]()
    cuts = [(-np.inf, 0), *taken, (seconds, np.inf)]
    breaks = [span for span in sound.breaks if length(span) >= settings.long_break_seconds]
    matches = _merged(found, cuts, sound)
    matches = [match for match in matches if not _is_solo(match, matches, cuts, sound)]
    for match in matches:
        own = [other for other in placed if _may_be_one(match, other.match, settings)]
        if _is_free(match, [other.span for other in own], settings):
            others = [other.span for other in matches if not _may_be_one(match, other, settings)]
            others += [other.match.span for other in own]
            placed.append(_performance(match, cuts, others + breaks, sound))
    return [performance.play() for performance in _in_turn(placed, cuts + breaks, settings)]


def _merged(found: Sequence[Play], cuts: list[Span], sound: Sound) -> list[Play]:
    """The best first. Matches of one work that overlap by more than they may stray are one."""
    settings, merged = sound.settings, list[Play]()
    for match in sorted(found, key=lambda match: -match.verdict.score):
        rivals = [*cuts, *(other.span for other in merged if other.work != match.work)]
        start, end = max(free_parts(match.span, rivals + sound.breaks), key=length, default=(0, 0))
        if end - start < settings.shortest_version_seconds or not _is_free(match, rivals, settings):
            continue
        least = min(settings.stray_seconds, (end - start) / 2)
        own = [
            other
            for other in merged
            if other.work == match.work and min(other.end, end) - max(other.start, start) > least
        ]
        edges = [start, end, *(edge for other in own for edge in other.span)]
        merged = [other for other in merged if not any(other is one for one in own)]
        best = max([*own, match], key=lambda either: either.verdict.score)
        merged.append(best.over(min(edges), max(edges)))
    return sorted(merged, key=lambda match: -match.verdict.score)


def _is_free(match: Play, rivals: Iterable[Span], settings: TimelineSettings) -> bool:
    free = sum(map(length, free_parts(match.span, rivals)))
    return free >= (1 - settings.most_overlap) * match.seconds


def _is_solo(match: Play, matches: Sequence[Play], cuts: list[Span], sound: Sound) -> bool:
    """A weak match between two of one other work is a part of that, unless cuts set it off."""
    settings, lapse = sound.settings, sound.settings.longest_lapse_seconds
    before = {other.work for other in matches if 0 < match.end - other.end < match.seconds + lapse}
    after = {
        other.work for other in matches if 0 < other.start - match.start < match.seconds + lapse
    }
    if (match.verdict.confidence or 0) >= settings.sure_confidence or before & after <= {
        match.work
    }:
        return False
    others = [other.span for other in matches if other is not match]
    alone = _performance(match, cuts, others, sound)
    return alone.start.confidence * alone.end.confidence < settings.parting_confidence


def _may_be_one(match: Play, other: Play, settings: TimelineSettings) -> bool:
    """A song that is played through twice running sounds like one performance, and is two."""
    are_whole = all(
        one.track.duration_seconds >= settings.shortest_song_seconds
        and one.seconds * one.passages[0].tempo_ratio
        >= settings.whole_share * one.track.duration_seconds
        for one in (match, other)
    )
    return match is other or (match.work == other.work and not are_whole)


def _performance(match: Play, cuts: list[Span], others: list[Span], sound: Sound) -> Performance:
    """It ends by the exact edges of `cuts`, and within a little of the rough ones of `others`."""
    (start, end), stray = match.span, sound.settings.stray_seconds
    reach = sound.settings.longest_reach_seconds
    others = [*others, (-np.inf, start - reach), (end + reach, np.inf)]
    before = [Wall(min(b, start), True) for a, b in cuts if a < start]
    before += [Wall(min(b - stray, start), False) for a, b in others if a < start]
    after = [Wall(max(a, end), True) for a, b in cuts if b > end]
    after += [Wall(max(a + stray, end), False) for a, b in others if b > end]
    return Performance(
        match,
        sound.edge(end, start, max(before, key=lambda wall: wall.seconds)),
        sound.edge(start, end, min(after, key=lambda wall: wall.seconds)),
    )


def _in_turn(
    placed: Iterable[Performance], walls: list[Span], settings: TimelineSettings
) -> list[Performance]:
    """Where two overlap and are not one, the surer edge parts them."""
    settled: list[Performance] = []
    for this in sorted(placed, key=lambda performance: performance.match.span):
        if settled and _goes_on(last := settled[-1], this, walls, settings):
            best = max(last.match, this.match, key=lambda match: match.verdict.score)
            end = max(last.end, this.end, key=lambda edge: edge.seconds)
            settled[-1] = Performance(best.over(last.match.start, this.match.end), last.start, end)
            continue
        if settled and last.end.seconds > this.start.seconds:
            border = max(last.end, this.start, key=lambda edge: edge.confidence)
            seconds = np.clip(border.seconds, np.mean(last.match.span), np.mean(this.match.span))
            border = replace(border, seconds=float(seconds))
            settled[-1], this = replace(last, end=border), replace(this, start=border)
        settled.append(this)
    return settled


def _goes_on(
    before: Performance, after: Performance, walls: list[Span], settings: TimelineSettings
) -> bool:
    is_walled = any(before.match.start < a and b < after.match.end for a, b in walls)
    if is_walled or not _may_be_one(before.match, after.match, settings):
        return False
    is_parted = before.end.confidence * after.start.confidence >= settings.parting_confidence
    longest = settings.longest_pause_seconds if is_parted else settings.longest_lapse_seconds
    return after.start.seconds - before.end.seconds <= longest
