"""Settle the passages of recordings into plays."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from indexer.scans.timeline.plays import Play, free_parts, length, spanning
from model.signals.passage import Alignment

SAME_PLACE_SECONDS = 0.5  # passages whose places in the track differ by less go on as one
LONGEST_PAUSE_SECONDS = 2.0  # within a play, at an edit
RESTART_SECONDS = 5.0  # a jump back to within this of where a play began starts another
SHORTEST_REST_SECONDS = 3.0  # of a play that has given way to a copy of its recording

# Whether the second play's track has the first one's recording where the two overlap.
AreCopies = Callable[[Play, Play], bool]


def settle_recordings(found: Iterable[Play], are_copies: AreCopies) -> list[Play]:
    """From plays of one passage each. Only different recordings overlap: a fade or a mash-up."""
    placed: list[Play] = []
    for play in sorted(_mended(found), key=_merit):
        rivals = [other for other in placed if other.start < play.end and play.start < other.end]
        taken = [o.span for o in rivals if o.track.id == play.track.id or are_copies(o, play)]
        parts = free_parts(play.span, taken)
        placed += [
            play.over(*part) for part in parts if not taken or length(part) >= SHORTEST_REST_SECONDS
        ]
    return _joined(placed, _is_edit, lambda before, after: (*before.passages, *after.passages))


def _merit(play: Play) -> tuple[float, float, int]:
    """Among copies the longest play wins; then the track that is played most fully."""
    return (
        -round(play.seconds / SHORTEST_REST_SECONDS),
        round(play.track.duration_seconds),
        play.track.id,
    )


def _mended(found: Iterable[Play]) -> list[Play]:
    """A long recording is searched in overlapping parts, which cut its passages."""

    def as_one(before: Play, after: Play) -> tuple[Alignment]:
        if after.end <= before.end:
            return (before.passages[0],)
        return (
            spanning(
                before.passages + after.over(max(before.end, after.start), after.end).passages
            ),
        )

    return _joined(found, _goes_on, as_one)


def _joined(
    plays: Iterable[Play],
    belong_together: Callable[[Play, Play], bool],
    passages_of: Callable[[Play, Play], tuple[Alignment, ...]],
) -> list[Play]:
    joined: list[Play] = []
    open_plays: dict[int, list[int]] = {}  # by track
    for play in sorted(plays, key=lambda play: play.span):
        reach = play.start - LONGEST_PAUSE_SECONDS
        places = [n for n in open_plays.get(play.track.id, []) if joined[n].end >= reach]
        place = next((n for n in places if belong_together(joined[n], play)), None)
        if place is None:
            places.append(len(joined))
            joined.append(play)
        else:
            best = max(joined[place], play, key=lambda either: either.verdict.score)
            joined[place] = replace(best, passages=passages_of(joined[place], play))
        open_plays[play.track.id] = places
    return joined


def _goes_on(before: Play, after: Play) -> bool:
    expected = before.over(before.start, after.start).passages[0].track_end_seconds
    return abs(expected - after.passages[0].track_start_seconds) <= SAME_PLACE_SECONDS


def _is_edit(before: Play, after: Play) -> bool:
    began = before.passages[0].track_start_seconds
    return after.passages[0].track_start_seconds > began + RESTART_SECONDS
