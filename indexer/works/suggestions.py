"""The groups that the last grouping suggested, as they stand among today's tracks."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import batched
from typing import Literal

from sqlalchemy import Select, and_, func, or_, select
from sqlalchemy.orm import Session

from indexer.ingest.files import sources
from indexer.storage.database import read_state
from indexer.storage.settings import Settings
from indexer.storage.tables.features import Feature
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from indexer.storage.tables.works import Grouping, Membership
from indexer.storage.tracks import get_track
from model.audio.spans import split_digest

GROUPS_PER_READ = 1000
Shown = Literal["all", "open", "duplicates"]
# A track that has been given other audio since is in no group, and is nobody's duplicate.
HOLDS = and_(Membership.track_id == Track.id, Membership.audio_digest == Track.audio_digest)


@dataclass(frozen=True)
class Member:
    track: Track
    duplicate_of: int | None
    confidence: float | None
    paths: list[str]


@dataclass(frozen=True)
class Group:
    members: list[Member]  # by id

    @property
    def group(self) -> int:
        return self.members[0].track.id

    @property
    def work_id(self) -> str | None:
        """The work that all of its tracks have."""
        work_id, *others = {member.track.work_id for member in self.members}
        return None if others else work_id


def basis_of_grouping(session: Session) -> str:
    """This changes when a track is added, replaced or deleted, and with the active model."""
    state, newest = read_state(session), session.scalar(select(func.max(Feature.id)))
    return f"{state.track_count} {newest} {state.active_model_id}"


def last_grouping(session: Session) -> tuple[datetime | None, bool]:
    """When it was made, if that is known, and whether the catalogue has changed since."""
    if not (last := session.get(Grouping, 1)):
        return None, session.scalar(select(Membership.track_id).limit(1)) is not None
    made_at = last.made_at if last.made_at.tzinfo else last.made_at.replace(tzinfo=UTC)
    return made_at, last.basis != basis_of_grouping(session)


def list_groups(
    session: Session, settings: Settings, limit: int, offset: int, shown: Shown = "all"
) -> tuple[list[Group], int]:
    """A page of the groups of two or more tracks, and how many there are."""
    size = func.count()
    numbers = _numbers().having(size > 1)
    if shown == "open":
        several = func.min(Track.work_id) != func.max(Track.work_id)
        numbers = numbers.having(or_(func.count(Track.work_id) < size, several))
    elif shown == "duplicates":
        numbers = numbers.having(func.count(Membership.recording.distinct()) < size)
    found = session.scalars(numbers).all()
    return _read(session, settings, found[offset : offset + limit]), len(found)


def all_groups(session: Session, settings: Settings) -> Iterator[Group]:
    """Also those of one track."""
    numbers = session.scalars(_numbers()).all()
    for some in batched(numbers, GROUPS_PER_READ, strict=False):
        yield from _read(session, settings, some)


def group_of(session: Session, settings: Settings, track_id: int) -> Group:
    """A track that the last grouping has not heard is a group of its own."""
    track = get_track(session, track_id)
    number = session.scalar(select(Membership.group).join(Track, HOLDS).where(Track.id == track.id))
    if number is not None:
        return _read(session, settings, [number])[0]
    paths = _paths(session, select(Track.id).filter_by(id=track.id))
    return Group([Member(track, None, None, _own_paths(track, paths[track.id]))])


def _numbers() -> Select[int]:
    groups = select(Membership.group).join(Track, HOLDS).group_by(Membership.group)
    return groups.order_by(func.min(Track.id))


def _read(session: Session, settings: Settings, numbers: Sequence[int]) -> list[Group]:
    within = Membership.group.in_(numbers)
    paths = _paths(session, select(Membership.track_id).where(within))
    rows = select(Track, Membership).join(Membership, HOLDS).where(within).order_by(Track.id)
    groups: dict[int, list[tuple[Track, Membership]]] = defaultdict(list)
    for track, row in session.execute(rows):
        groups[row.group].append((track, row))
    uploaded = partial(sources.is_uploaded, session, settings)
    return [_group(members, paths, uploaded) for members in groups.values()]


def _group(
    rows: list[tuple[Track, Membership]],
    paths: dict[int, list[bytes]],
    is_uploaded: Callable[[Track], bool],
) -> Group:
    """The original of a recording is its first track whose file is still there."""

    def is_lost(track: Track) -> bool:
        return not any(map(os.path.exists, paths[track.id])) and not is_uploaded(track)

    copies = Counter(row.recording for _, row in rows)
    originals: dict[int, int] = {}
    for track, row in sorted(rows, key=lambda r: copies[r[1].recording] > 1 and is_lost(r[0])):
        originals.setdefault(row.recording, track.id)
    return Group(
        [
            Member(
                track,
                None if originals[row.recording] == track.id else originals[row.recording],
                row.confidence if len(rows) > 1 else None,
                _own_paths(track, paths[track.id]),
            )
            for track, row in rows
        ]
    )


def _paths(session: Session, tracks: Select[int]) -> dict[int, list[bytes]]:
    holds_it = File.track_id.in_(tracks), ~File.is_former, ~File.is_damaged
    files = select(File.track_id, File.path).where(*holds_it).order_by(File.path)
    paths: dict[int, list[bytes]] = defaultdict(list)
    for track_id, path in session.execute(files):
        paths[track_id].append(path)
    return paths


def _own_paths(track: Track, paths: list[bytes]) -> list[str]:
    """Empty for a part of an album image, since whoever deleted that would lose the other songs."""
    _, span = split_digest(track.audio_digest)
    return [] if span else [path.decode(errors="backslashreplace") for path in paths]
