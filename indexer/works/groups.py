"""Sort a whole catalogue into works and duplicates, by one bounded search for each track."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import delete, insert, select

from indexer.catalogue import Catalogue
from indexer.errors import NotFoundError
from indexer.search.queries import Options, versions
from indexer.storage.tables.tracks import Track
from indexer.storage.tables.works import Grouping, Label, Membership
from indexer.works.clusters import Clusters
from indexer.works.joining import join_works
from indexer.works.labels import labelled_clusters
from indexer.works.links import Link, links_of
from indexer.works.suggestions import basis_of_grouping
from model.runtime.processes import ahead, core_count
from model.runtime.progress import Progress, Report, quietly

MOST_LINKS = 20
TRACKS_AHEAD_PER_CORE = 4


def find_groups(catalogue: Catalogue, report: Report = quietly) -> dict[str, int]:
    """Replace the stored grouping, and count it. No track's metadata is changed."""
    with catalogue.database.reading() as session:
        basis = basis_of_grouping(session)
        digests = dict(session.execute(select(Track.id, Track.audio_digest)).all())
    links = _all_links(catalogue, sorted(digests), report)
    all_labels = select(Label.first_id, Label.second_id, Label.same_work)
    with catalogue.database.reading() as session:
        labels, works = set(session.execute(all_labels)), labelled_clusters(session)
    rows = _memberships(links, works, digests)
    with catalogue.database.writing() as session:
        present = set(session.scalars(select(Track.id)))
        session.execute(delete(Membership))
        if rows := [row for row in rows if row["track_id"] in present]:
            session.execute(insert(Membership), rows)
        is_current = labels == set(session.execute(all_labels))
        session.merge(
            Grouping(id=1, made_at=datetime.now(UTC), basis=basis if is_current else None)
        )
    return {
        "tracks": len(rows),
        "groups": sum(size > 1 for size in Counter(row["group"] for row in rows).values()),
        "duplicates": len(rows) - len({row["recording"] for row in rows}),
    }


def search_links(catalogue: Catalogue, track_id: int) -> list[Link]:
    try:
        answer = versions(catalogue, track_id, Options(MOST_LINKS, matches_only=True))
    except NotFoundError:
        return []
    with catalogue.database.reading() as session:
        return links_of(session, track_id, answer.candidates)


def _all_links(catalogue: Catalogue, track_ids: Sequence[int], report: Report) -> list[Link]:
    links: list[Link] = []
    with ThreadPoolExecutor(core_count()) as pool:
        started = (pool.submit(search_links, catalogue, track_id) for track_id in track_ids)
        for done, task in enumerate(ahead(started, TRACKS_AHEAD_PER_CORE * core_count()), 1):
            links += task.result()
            report(Progress("grouping", done, len(track_ids)))
    return links


def _memberships(
    links: list[Link], works: Clusters, digests: dict[int, str]
) -> list[dict[str, Any]]:
    recordings = join_works(links, works)
    confidences: dict[int, float] = defaultdict(float)
    for link in links:
        if works.root(link.first) == works.root(link.second):
            for end in (link.first, link.second):
                confidences[end] = max(confidences[end], link.confidence)
    return [
        {
            "track_id": track,
            "group": works.root(track),
            "recording": recordings.root(track),
            "confidence": confidences.get(track),
            "audio_digest": digest,
        }
        for track, digest in digests.items()
    ]
