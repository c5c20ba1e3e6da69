"""Settle the overlapping matches of a scan's windows into one timeline."""

from dataclasses import replace

from indexer.search.queries import Candidate
from model.signals.passage import Alignment

# Matches of one work that are closer than this are one performance, with a solo in between.
SAME_PERFORMANCE_SECONDS = 60
# Edges are uncertain. A match that overlaps better ones by more than this share is dropped.
MOST_OVERLAP = 0.4


def timeline(matches: list[Candidate]) -> list[Candidate]:
    """The best matches claim their time first. The result is in order and has no overlaps."""
    placed: list[Candidate] = []
    for match in sorted(matches, key=lambda match: -match.verdict.score):
        start, end = _span(match)
        rivals = [_span(other) for other in placed if _work(other) != _work(match)]
        taken = sum(max(min(end, until) - max(start, since), 0) for since, until in rivals)
        if taken <= MOST_OVERLAP * (end - start) and (trimmed := _between(match, rivals)):
            placed = _joined(sorted([*placed, trimmed], key=_span))
    return placed


def gaps(placed: list[Candidate], seconds: float) -> list[tuple[float, float]]:
    edges = [0, *(edge for match in placed for edge in _span(match)), seconds]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _alignment(match: Candidate) -> Alignment:
    assert match.verdict.alignment, "every match was aligned"
    return match.verdict.alignment


def _span(match: Candidate) -> tuple[float, float]:
    return _alignment(match).query_start_seconds, _alignment(match).query_end_seconds


def _work(match: Candidate) -> str | int:
    return match.track.work_id or match.track.id


def _with_span(match: Candidate, start: float, end: float) -> Candidate:
    """Move the edges, and those in the track with them, at the match's tempo."""
    old = _alignment(match)
    track_start = old.track_start_seconds + (start - old.query_start_seconds) * old.tempo_ratio
    track_end = old.track_end_seconds + (end - old.query_end_seconds) * old.tempo_ratio
    track_start = min(max(track_start, 0), old.track_end_seconds)
    track_end = min(max(track_end, track_start), match.track.duration_seconds)
    path = tuple((q, t) for q, t in old.path if start < q < end and track_start < t < track_end)
    new = Alignment(
        start, end, track_start, track_end, old.key_shift_semitones, old.tempo_ratio, path
    )
    return replace(match, verdict=replace(match.verdict, alignment=new))


def _between(match: Candidate, rivals: list[tuple[float, float]]) -> Candidate | None:
    """The part of a match around its middle that no rival holds."""
    start, end = _span(match)
    middle = (start + end) / 2
    start = max([start, *(until for since, until in rivals if since <= middle)])
    end = min([end, *(since for since, _ in rivals if since > middle)])
    return _with_span(match, start, end) if start < end else None


def _joined(placed: list[Candidate]) -> list[Candidate]:
    result = placed[:1]
    for match in placed[1:]:
        last = result[-1]
        (start, end), (next_start, next_end) = _span(last), _span(match)
        if _work(match) == _work(last) and next_start - end < SAME_PERFORMANCE_SECONDS:
            best = max(last, match, key=lambda either: either.verdict.score)
            result[-1] = _with_span(best, start, max(end, next_end))
        else:
            result.append(match)
    return result
