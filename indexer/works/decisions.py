"""Accept, merge and split suggested groups. Each gives the tracks their work."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.errors import ConflictError
from indexer.storage.assignment import assign
from indexer.storage.tables.tracks import Track
from indexer.storage.tables.works import Label, Membership
from indexer.storage.works import describe, new_work_id, work_named
from indexer.works.editing import merge_works, track_counts
from indexer.works.suggestions import Group
from model.errors import SamesongError


def accept(session: Session, group: Group, work_id: str | None) -> None:
    """Without a `work_id`, they all get the one that some have already, or else a new one."""
    tracks = _tracks(group)
    _give(session, tracks, work_id or _only_work(tracks))


def merge(session: Session, group: Group, other: Group, work_id: str | None) -> None:
    """The first group's work is kept. One that would be left without tracks is merged into it."""
    if group.group == other.group:
        raise SamesongError("these tracks are in one group already")
    ours, both = _tracks(group), _tracks(group) + _tracks(other)
    if work_id := work_id or _only_work(ours) or _only_work(both):
        moved = Counter(track.work_id for track in both)
        for old, count in track_counts(session, _work_ids(both) - {work_id}).items():
            if count == moved[old]:
                merge_works(session, work_named(session, work_id).id, old)
    _give(session, both, work_id)
    _regroup(session, [both])


def split(
    session: Session, group: Group, track_ids: Collection[int], work_id: str | None
) -> tuple[int, int]:
    """The numbers of the group that stays and of the one that leaves, which `work_id` is for.

    A side whose tracks have several works keeps them.
    """
    tracks, leaving = _tracks(group), set(track_ids)
    if strangers := leaving - {track.id for track in tracks}:
        raise ConflictError(f"track {min(strangers)} is not in group {group.group}")
    stay, leave = ([t for t in tracks if (t.id in leaving) == side] for side in (False, True))
    if not stay or not leave:
        raise SamesongError("some tracks must leave the group, and some must stay")
    if len(ours := _work_ids(stay) - {work_id}) <= 1:
        _give(session, stay, min(ours, default=None))
    if len(theirs := _work_ids(leave) - ours) <= 1 or work_id:
        _give(session, leave, work_id or min(theirs, default=None))
    _regroup(session, [stay, leave])
    first, second = sorted((stay[0].id, leave[0].id))
    session.merge(Label(first_id=first, second_id=second, same_work=False))
    return stay[0].id, leave[0].id


def _tracks(group: Group) -> list[Track]:
    return [member.track for member in group.members]


def _work_ids(tracks: Sequence[Track]) -> set[str]:
    return {track.work_id for track in tracks if track.work_id}


def _only_work(tracks: Sequence[Track]) -> str | None:
    if len(works := sorted(_work_ids(tracks))) > 1:
        names = ", ".join(map(repr, works[:5]))
        raise ConflictError(f"these tracks have several works ({names}); name one as work_id")
    return works[0] if works else None


def _give(session: Session, tracks: Sequence[Track], work_id: str | None) -> None:
    """A new work takes the commonest title of its tracks."""
    work = work_named(session, work_id or new_work_id(session))
    is_new = work in session.new
    for track in tracks:
        assign(session, track, {"work_id": work.id})
    if is_new and not work.title and (titles := Counter(t.title for t in tracks if t.title)):
        describe(work, {"title": titles.most_common(1)[0][0]})


def _regroup(session: Session, groups: Sequence[Sequence[Track]]) -> None:
    """Labels make the decision outlast the next grouping, and replace those that contradict it."""
    side = {track.id: number for number, tracks in enumerate(groups) for track in tracks}
    among = select(Label).where(Label.first_id.in_(side), Label.second_id.in_(side))
    for label in session.scalars(among).all():
        if label.same_work != (side[label.first_id] == side[label.second_id]):
            session.delete(label)
    session.flush()
    last = session.scalar(select(func.max(Membership.group))) or 0
    for number, tracks in enumerate(groups, last + 1):
        first = min(track.id for track in tracks)
        for track in tracks:
            _move(session, track, number)
            if track.id != first:
                session.merge(Label(first_id=first, second_id=track.id, same_work=True))


def _move(session: Session, track: Track, group: int) -> None:
    row = session.get(Membership, track.id) or Membership(track_id=track.id)
    if row.audio_digest != track.audio_digest:
        row.audio_digest, row.recording, row.confidence = track.audio_digest, -track.id, None
    row.group = group
    session.add(row)
