"""What users have said of pairs of tracks, and the works that follow from it."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from indexer.storage.tables.tracks import Track
from indexer.storage.tables.works import Grouping, Label
from indexer.storage.tracks import get_track
from indexer.works.clusters import Clusters
from model.errors import SamesongError


def set_label(session: Session, track_id: int, other_id: int, same_work: bool) -> None:
    session.merge(Label(**_pair(session, track_id, other_id), same_work=same_work))
    session.execute(update(Grouping).values(basis=None))


def remove_label(session: Session, track_id: int, other_id: int) -> None:
    if label := session.get(Label, _pair(session, track_id, other_id)):
        session.delete(label)
        session.execute(update(Grouping).values(basis=None))


def labels_of(session: Session, track_id: int) -> list[tuple[Track, bool]]:
    """The other track of each label, and whether it is the same work."""
    get_track(session, track_id)
    other = Track.id == Label.first_id + Label.second_id - track_id
    own = or_(Label.first_id == track_id, Label.second_id == track_id)
    rows = session.execute(
        select(Track, Label.same_work).join(Label, other).where(own).order_by(Track.id)
    )
    return [(track, same_work) for track, same_work in rows]


def labelled_clusters(session: Session) -> Clusters:
    """Tracks joined by "same work". "Not the same" overrules any chain that would join its two."""
    clusters = Clusters()
    for label in session.scalars(
        select(Label).order_by(Label.same_work, Label.first_id, Label.second_id)
    ):
        if label.same_work:
            clusters.join(label.first_id, label.second_id)
        else:
            clusters.keep_apart({label.first_id: {0}, label.second_id: {1}})
    return clusters


def works_of_tracks(session: Session, seen: Collection[str] = ()) -> dict[int, str]:
    """The work of each track that has a label or a work_id, for training. Labels come first.

    A work that has merged with one that a model has `seen` takes its name, and is not held out.
    """
    clusters = labelled_clusters(session)
    named = select(Track.id, Track.work_id).where(Track.work_id.is_not(None)).order_by(Track.id)
    work_ids = {row.id: str(row.work_id) for row in session.execute(named)}
    firsts: dict[str, list[int]] = defaultdict(list)  # one track of each part that a work_id has
    for track, work_id in work_ids.items():
        if not any(clusters.join(first, track) for first in firsts[work_id]):
            firsts[work_id].append(track)
    works: dict[int, str] = {}
    for members in clusters.all(work_ids):
        own = [work_ids[t] for t in members if t in work_ids and firsts[work_ids[t]][0] == t]
        names = [*own, *(f"\ttrack {track}" for track in members)]  # no work_id holds a tab
        works |= dict.fromkeys(members, next((n for n in names if n in seen), names[0]))
    return dict(sorted(works.items()))


def _pair(session: Session, track_id: int, other_id: int) -> dict[str, int]:
    first, second = sorted(get_track(session, number).id for number in (track_id, other_id))
    if first == second:
        raise SamesongError("a label is about two different tracks")
    return {"first_id": first, "second_id": second}
