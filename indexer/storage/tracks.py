"""Look up, edit and delete tracks."""

from collections.abc import Iterator, Sequence
from itertools import batched

from sqlalchemy import ColumnElement, Select, bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session

from indexer.errors import NotFoundError
from indexer.storage.assignment import assign
from indexer.storage.database import read_state
from indexer.storage.found_tracks import release_track
from indexer.storage.metadata import Metadata, search_words
from indexer.storage.tables.scans import FoundTrack
from indexer.storage.tables.state import State
from indexer.storage.tables.tracks import Track, Work

LARGEST_ID = 2**31 - 1
TRACKS_PER_READ = 1000

_IS_FOUND = exists().where(FoundTrack.track_id == Track.id).label("is_found")
_DIGEST_AND_FOUND = select(Track.audio_digest, _IS_FOUND).where(Track.id == bindparam("id"))
_DELETE = delete(Track).filter_by(id=bindparam("id"))
_COUNT_ONE_LESS = update(State).values(track_count=State.track_count - 1)


def get_track(session: Session, track_id: int) -> Track:
    if not 0 < track_id <= LARGEST_ID or not (track := session.get(Track, track_id)):
        raise _no_track(track_id)
    return track


def holds(table: type[Track | Work], word: str) -> ColumnElement[bool]:
    return table.search_text.contains(word, autoescape=True)


def find_tracks(text: str) -> Select[int]:
    """The ids of the tracks that hold every word of `text`, themselves or in their work."""
    ids, has_work = select(Track.id).order_by(Track.id), Track.work_id.is_not(None)
    for word in search_words(text):  # a join would also cost time for tracks without a work
        ids = ids.where(holds(Track, word) | (has_work & Track.work.has(holds(Work, word))))
    return ids


def list_tracks(
    session: Session, text: str, limit: int, offset: int
) -> tuple[Sequence[Track], int]:
    """A page of what `find_tracks` finds, and how many there are in all."""
    found = find_tracks(text)
    if not search_words(text):
        total = read_state(session).track_count
        if (later := total - offset - limit) < offset:  # fewer rows are skipped from the end
            found = found.order_by(None).order_by(Track.id.desc())
            limit, offset = max(limit + min(later, 0), 0), max(later, 0)
        return _page(session, found, limit, offset), total
    page = _page(session, found, limit, offset)
    if len(page) < limit and (page or not offset):  # the last page, for which all rows were read
        return page, offset + len(page)
    count = select(func.count()).select_from(found.order_by(None).subquery())
    return page, session.execute(count).scalar_one()


def all_tracks(session: Session, text: str) -> Iterator[Track]:
    ids = session.scalars(find_tracks(text)).all()
    for some in batched(ids, TRACKS_PER_READ, strict=False):
        yield from _read(session, some)


def edit_track(session: Session, track_id: int, changes: Metadata) -> Track:
    track = get_track(session, track_id)
    assign(session, track, changes.labels(clearing=True))
    return track


def delete_track(session: Session, track_id: int) -> str:
    """Returns its audio digest."""
    run, own = session.connection().execute, {"id": track_id}
    if not 0 < track_id <= LARGEST_ID or not (row := run(_DIGEST_AND_FOUND, own).first()):
        raise _no_track(track_id)
    if row.is_found:
        release_track(session, get_track(session, track_id))
    run(_DELETE, own)
    session.execute(_COUNT_ONE_LESS)
    return row.audio_digest


def _no_track(track_id: int) -> NotFoundError:
    return NotFoundError(f"there is no track {track_id}")


def _page(session: Session, ids: Select[int], limit: int, offset: int) -> Sequence[Track]:
    return _read(session, ids.limit(limit).offset(offset).correlate(None))


def _read(session: Session, ids: Sequence[int] | Select[int]) -> Sequence[Track]:
    return session.scalars(select(Track).where(Track.id.in_(ids)).order_by(Track.id)).all()
