"""Sort a whole catalogue into works and duplicates, by one bounded search for each track."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import NotFoundError
from indexer.search.queries import Candidate, versions
from indexer.storage.tables.tracks import Track
from indexer.storage.tables.works import Membership
from indexer.works.clusters import Link, join_works
from indexer.works.labels import labelled_clusters
from model.runtime.processes import core_count
from model.runtime.progress import Progress, Report, quietly

MOST_LINKS = 20
# A duplicate shares this much of both tracks. A clip or a mix is only a version.
DUPLICATE_SHARE = 0.8
TRACKS_PER_ROUND = 64


class Member(NamedTuple):
    track: Track
    group: int
    duplicate_of: int | None
    confidence: float | None


def find_groups(catalogue: Catalogue, report: Report = quietly) -> dict[str, int]:
    """Replace the stored grouping, and count it. No track's metadata is changed."""
    with catalogue.database.reading() as session:
        track_ids = session.scalars(select(Track.id).order_by(Track.id)).all()
    links: list[Link] = []
    with ThreadPoolExecutor(core_count()) as pool:
        for first in range(0, len(track_ids), TRACKS_PER_ROUND):
            found = pool.map(
                partial(_links, catalogue), track_ids[first : first + TRACKS_PER_ROUND]
            )
            for done, some in enumerate(found, first + 1):
                links += some
                report(Progress("grouping", done, len(track_ids)))
    with catalogue.database.reading() as session:
        works = labelled_clusters(session)
    recordings = join_works(links, works)

    confidences: dict[int, float] = defaultdict(float)
    for link in links:
        if works.root(link.first) == works.root(link.second):
            for end in (link.first, link.second):
                confidences[end] = max(confidences[end], link.confidence)
    lowest = {track: copies[0] for copies in recordings.all(track_ids) for track in copies}
    rows = [
        {
            "track_id": t,
            "group": group[0],
            "recording": lowest.get(t, t),
            "confidence": confidences.get(t),
        }
        for group in works.all(track_ids)
        for t in group
    ]
    with catalogue.database.writing() as session:
        present = set(session.scalars(select(Track.id)))
        session.execute(delete(Membership))
        if rows := [row for row in rows if row["track_id"] in present]:
            session.execute(insert(Membership), rows)
    return {
        "tracks": len(rows),
        "groups": sum(size > 1 for size in Counter(row["group"] for row in rows).values()),
        "duplicates": sum(row["recording"] != row["track_id"] for row in rows),
    }


def list_groups(session: Session, limit: int, offset: int) -> tuple[list[list[Member]], int]:
    """A page of the groups of two or more tracks, and how many there are."""
    shared = select(Membership.group).group_by(Membership.group).having(func.count() > 1)
    total = session.execute(select(func.count()).select_from(shared.subquery())).scalar_one()
    numbers = session.scalars(shared.order_by(Membership.group).limit(limit).offset(offset)).all()
    page: dict[int, list[Member]] = defaultdict(list)
    for member in members(session, list(numbers)):
        page[member.group].append(member)
    return list(page.values()), total


def members(session: Session, groups: list[int] | None = None) -> Iterator[Member]:
    rows = select(Track, Membership).join(Membership).order_by(Membership.group, Track.id)
    if groups is not None:
        rows = rows.where(Membership.group.in_(groups))
    for track, row in session.execute(rows.execution_options(yield_per=1000)):
        original = row.recording if row.recording != track.id else None
        yield Member(track, row.group, original, row.confidence)


def _links(catalogue: Catalogue, track_id: int) -> list[Link]:
    try:
        answer = versions(catalogue, track_id, MOST_LINKS, None, matches_only=True)
    except NotFoundError:
        return []
    return [
        Link(
            track_id,
            c.track.id,
            c.verdict.score,
            c.verdict.confidence or 0,
            _is_duplicate(c, answer.duration_seconds),
        )
        for c in answer.candidates
    ]


def _is_duplicate(candidate: Candidate, query_seconds: float) -> bool:
    if candidate.verdict.relation != "same_recording" or not (found := candidate.verdict.alignment):
        return False
    longer = max(query_seconds, candidate.track.duration_seconds)
    return found.query_end_seconds - found.query_start_seconds >= DUPLICATE_SHARE * longer
