"""Settle the passages of recordings into plays."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from indexer.scans.passages import spanning
from indexer.scans.timeline.plays import Play, free_parts, length
from model.arrays import Ints
from model.matching.timeline import TimelineSettings
from model.signals.music.stored_cqt import COLUMN, STEPS_PER_DB
from model.signals.passage import Alignment
from model.units import COLUMN_SECONDS

# Whether the second play's track has the first one's recording where the two overlap.
AreCopies = Callable[[Play, Play], bool]


def without_cut_silence(
    play: Play, query_cqt: bytes, track_cqt: bytes, settings: TimelineSettings
) -> Play:
    """A track's silent ends belong to a play only if nothing else is heard in their time."""
    (passage,), span = play.passages, list(play.span)
    ours, theirs = (np.frombuffer(cqt, COLUMN)["peak_db"] for cqt in (query_cqt, track_cqt))

    def levels(*seconds: float) -> Ints:
        first, last = sorted(int(edge / COLUMN_SECONDS) for edge in seconds)
        return ours[min(first, len(ours) - 1) : last + 1]

    hush = settings.hush_db * STEPS_PER_DB
    audible = np.flatnonzero(theirs > np.quantile(theirs, 0.95) - hush)[[0, -1]] + (0, 1)
    edges = np.interp(audible * COLUMN_SECONDS, *passage.points().T[::-1]).tolist()
    silent = np.quantile(levels(*span), 0.95) - hush / 2
    for side, edge in enumerate(edges):
        if np.median(levels(span[side], edge)) > silent:
            span[side] = edge
    return play.over(*span) if span[0] < span[1] else play


def settle_recordings(
    found: Iterable[Play], are_copies: AreCopies, settings: TimelineSettings
) -> list[Play]:
    """From plays of one passage each. Only different recordings overlap: a fade or a mash-up."""
    placed: list[Play] = []
    shortest = settings.shortest_rest_seconds
    # A long recording is searched in overlapping parts, which cut its passages.
    mended = _joined(found, _goes_on, _as_one, settings)
    for play in sorted(mended, key=lambda play: _merit(play, shortest)):
        rivals = [other for other in placed if other.start < play.end and play.start < other.end]
        taken = [o.span for o in rivals if o.track.id == play.track.id or are_copies(o, play)]
        parts = free_parts(play.span, taken)
        placed += [play.over(*part) for part in parts if not taken or length(part) >= shortest]
    return _joined(placed, _is_edit, lambda one, other: one.passages + other.passages, settings)


def _merit(play: Play, step_seconds: float) -> tuple[float, float, int]:
    """Among copies the longest play wins; then the track that is played most fully."""
    return -round(play.seconds / step_seconds), round(play.track.duration_seconds), play.track.id


def _as_one(before: Play, after: Play) -> tuple[Alignment, ...]:
    if after.end <= before.end:
        return before.passages
    rest = after.over(max(before.end, after.start), after.end)
    return (spanning(before.passages + rest.passages),)


def _joined(
    plays: Iterable[Play],
    belong_together: Callable[[Play, Play, TimelineSettings], bool],
    passages_of: Callable[[Play, Play], tuple[Alignment, ...]],
    settings: TimelineSettings,
) -> list[Play]:
    joined: list[Play] = []
    open_plays: dict[int, list[int]] = {}  # by track
    for play in sorted(plays, key=lambda play: play.span):
        reach = play.start - settings.longest_edit_seconds
        places = [n for n in open_plays.get(play.track.id, []) if joined[n].end >= reach]
        place = next((n for n in places if belong_together(joined[n], play, settings)), None)
        if place is None:
            places.append(len(joined))
            joined.append(play)
        else:
            best = max(joined[place], play, key=lambda either: either.verdict.score)
            joined[place] = replace(best, passages=passages_of(joined[place], play))
        open_plays[play.track.id] = places
    return joined


def _goes_on(before: Play, after: Play, settings: TimelineSettings) -> bool:
    expected = before.over(before.start, after.start).passages[0].track_end_seconds
    return abs(expected - after.passages[0].track_start_seconds) <= settings.same_place_seconds


def _is_edit(before: Play, after: Play, settings: TimelineSettings) -> bool:
    began = before.passages[0].track_start_seconds
    return after.passages[0].track_start_seconds > began + settings.restart_seconds
