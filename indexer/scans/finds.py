"""Store what a scan has found, beside what was decided about its earlier finds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pydantic import TypeAdapter
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from indexer.scans.records import finds_of
from indexer.scans.tallies import write_tally
from indexer.storage.found_tracks import found_track_of, shown_track
from indexer.storage.tables.scans import Find, FoundTrack, Origin, Scan, ScanGap
from indexer.storage.tables.tracks import Track
from model.matching.gaps import SHORTEST_SECONDS, uncovered
from model.matching.verdict import Verdict

if TYPE_CHECKING:
    from indexer.scans.results import Timeline

VERDICT = TypeAdapter(Verdict)
# A version with less confidence, in itself or in its edges, counts too, but waits for a reviewer.
SURE_CONFIDENCE, SURE_EDGE_CONFIDENCE = 0.95, 0.9

Span = tuple[float, float]
Doubt = Literal["match", "edges"]


def write_timeline(session: Session, scan: Scan, timeline: Timeline) -> None:
    matches = [(match.track, match.verdict) for match in timeline.matches]
    doubtful = [(c.track, replace(c.verdict, is_match=False)) for c in timeline.doubtful]
    gaps = [(gap.start_seconds, gap.end_seconds, gap.kind) for gap in timeline.gaps]
    scan.model, scan.duration_seconds = timeline.model, timeline.duration_seconds
    write_finds(session, scan, matches + doubtful if scan.kept else matches, gaps)


def write_finds(
    session: Session,
    scan: Scan,
    found: Sequence[tuple[Track, Verdict]],
    gaps: Sequence[tuple[float, float, str]],
) -> None:
    """They replace the undecided finds. One that is found again keeps its id."""
    old = finds_of(session, scan.id)
    decided = [find for find in old if find.origin.decision]
    undecided = [find for find in old if not find.origin.decision]
    for track, verdict in found:
        found_track, span = found_track_of(session, track), span_of(verdict)
        if any(_settles(find, found_track, span) for find in decided):
            continue
        twins = (f for f in undecided if f.found_track is found_track and _same(_span(f), span))
        twin = next(twins, None)
        # A new rival of what a reviewer has confirmed does not count until it is heard too.
        rivals = (find for find in decided if find.counts and _same(_span(find), span))
        if not (twin and twin.counts) and any(rivals):
            verdict = replace(verdict, is_match=False)
        if twin:
            undecided.remove(twin)
        find = twin or Find(scan_id=scan.id, origin=Origin(found_track=found_track))
        find.origin.verdict = VERDICT.dump_python(verdict, mode="json")
        reset(find, scan.kept)
        session.add(find)
    played = [span_of(verdict) for _, verdict in found if verdict.is_match]
    for find in undecided:
        # A deleted track cannot be found again. Its play stays, unless another track explains it.
        if find.found_track.track_id or any(_same(_span(find), span) for span in played):
            session.delete(find)
    scan.contents = _joined([*gaps, *((*span, "music") for span in played)])
    sum_up(session, scan)


def doubt_about(verdict: Verdict) -> Doubt | None:
    if verdict.is_match and verdict.relation == "same_recording":
        return None
    if not verdict.is_match or (verdict.confidence or 0) < SURE_CONFIDENCE:
        return "match"
    is_loose = (
        verdict.edge_confidence is not None and verdict.edge_confidence < SURE_EDGE_CONFIDENCE
    )
    return "edges" if is_loose else None


def reset(find: Find, is_reviewed: bool = True) -> None:
    """Give a find the values that it was found with."""
    verdict = VERDICT.validate_python(find.origin.verdict)
    find.status = "doubtful" if is_reviewed and doubt_about(verdict) else "sure"
    find.counts, find.relation = verdict.is_match, verdict.relation or "version"
    find.start_seconds, find.end_seconds = span_of(verdict)
    find.found_track, find.work_id, find.origin.decision = find.origin.found_track, None, None


def sum_up(session: Session, scan: Scan) -> None:
    """Call this once its finds have changed. A rejected match leaves a gap of music."""
    spans = select(Find.start_seconds, Find.end_seconds).filter_by(scan_id=scan.id, counts=True)
    free = uncovered(((start, end) for start, end in session.execute(spans)), scan.duration_seconds)
    gaps = [
        ScanGap(
            scan_id=scan.id, start_seconds=round(start, 2), end_seconds=round(end, 2), kind=kind
        )
        for span in free
        for start, end, kind in _contents_within(scan.contents, *span)
    ]
    session.execute(delete(ScanGap).filter_by(scan_id=scan.id))
    session.add_all(gaps)
    write_tally(session, scan.id, gaps)


def work_of(find: Find) -> str | None:
    return find.work_id or shown_track(find.found_track).work_id


def span_of(verdict: Verdict) -> Span:
    assert verdict.alignment, "every find was aligned"
    found = verdict.alignment
    return round(float(found.query_start_seconds), 2), round(float(found.query_end_seconds), 2)


def _span(find: Find) -> Span:
    return find.start_seconds, find.end_seconds


def _same(a: Span, b: Span) -> bool:
    """Whether they share more than half of the shorter one."""
    return 2 * (min(a[1], b[1]) - max(a[0], b[0])) > min(a[1] - a[0], b[1] - b[0])


def _settles(decided: Find, found: FoundTrack, span: Span) -> bool:
    """Whether a reviewer has already spoken on this track, or its work, at this place."""
    origin = decided.origin
    spans = _span(decided), span_of(VERDICT.validate_python(origin.verdict))
    if not any(_same(own, span) for own in spans):
        return False
    works = {work_of(decided), shown_track(origin.found_track).work_id} - {None}
    return found in (decided.found_track, origin.found_track) or shown_track(found).work_id in works


def _joined(stretches: Iterable[tuple[float, float, str]]) -> list[tuple[float, float, str]]:
    """In order, with neighbours of one kind as one."""
    joined: list[tuple[float, float, str]] = []
    for start, end, kind in sorted(stretches):
        if joined and kind == joined[-1][2] and start - joined[-1][1] < SHORTEST_SECONDS:
            start, until, _ = joined.pop()
            end = max(end, until)
        joined.append((float(start), float(end), kind))
    return joined


def _contents_within(
    contents: Iterable[tuple[float, float, str]], start: float, end: float
) -> Iterator[tuple[float, float, str]]:
    """A sliver goes to the stretch after it or, at the end, before it."""
    parts = [(max(since, start), min(until, end), kind) for since, until, kind in contents]
    parts = _joined(part for part in parts if part[1] - part[0] >= SHORTEST_SECONDS)
    for since, until, kind in parts:
        since = start if since - start < SHORTEST_SECONDS else since
        start = end if end - until < SHORTEST_SECONDS else until
        yield since, start, kind
