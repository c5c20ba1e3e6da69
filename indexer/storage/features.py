"""A track's features, to and from their rows."""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import batched

from sqlalchemy import ColumnElement, Row, bindparam, delete, exists, func, insert, or_, select
from sqlalchemy.orm import Session

from indexer.storage.database import Database, read_state
from indexer.storage.tables.features import Feature
from indexer.storage.tables.tracks import Track
from model.features import Features

TRACKS_PER_READ = 1000
ROWS_PER_DELETE = 500

# Built once: a query reads many times, and building these takes longer than reading.
_COLUMNS = Feature.__table__.c
_OF_KIND = select(_COLUMNS.track_id, _COLUMNS.data).where(
    _COLUMNS.kind == bindparam("kind"), _COLUMNS.track_id.in_(bindparam("ids", expanding=True))
)
_LATER = (
    select(_COLUMNS.id, _COLUMNS.track_id, _COLUMNS.data)
    .where(_COLUMNS.kind == bindparam("kind"), _COLUMNS.id > bindparam("last_id"))
    .order_by(_COLUMNS.id)
    .limit(bindparam("count"))
)


def write_features(
    session: Session, track_id: int, features: Mapping[str, bytes], kinds: Collection[str]
) -> None:
    """Those of `kinds` that are given. The track must not have them yet."""
    rows = [
        {"track_id": track_id, "kind": kind, "checksum": checksum(track_id, data), "data": data}
        for kind, data in features.items()
        if kind in kinds
    ]
    if rows:
        session.execute(insert(Feature), rows)


def checksum(track_id: int, data: bytes) -> int:
    return zlib.crc32(data, track_id)


def delete_features(session: Session, track_id: int) -> None:
    session.execute(delete(Feature).filter_by(track_id=track_id))


def read_features(session: Session, track_id: int, kinds: Collection[str]) -> Features:
    rows = select(Feature.kind, Feature.data).filter_by(track_id=track_id)
    return {row.kind: row.data for row in session.execute(rows.where(Feature.kind.in_(kinds)))}


def read_kind(session: Session, kind: str, track_ids: Collection[int]) -> dict[int, bytes]:
    execute, parts = session.connection().execute, batched(track_ids, TRACKS_PER_READ, strict=False)
    rows = (execute(_OF_KIND, {"kind": kind, "ids": some}).all() for some in parts)
    return {track_id: data for some in rows for track_id, data in some}


def rows_after(
    session: Session, kind: str, last_id: int, count: int
) -> Iterator[Sequence[Row[int, int, bytes]]]:
    """The rows that an index has not seen yet, `count` at a time."""
    wanted = {"kind": kind, "count": count}
    while rows := session.execute(_LATER, wanted | {"last_id": last_id}).all():
        yield rows
        last_id = rows[-1].id


def count_rows(session: Session, kind: str, after_id: int = 0) -> int:
    rows = select(func.count()).where(Feature.kind == kind, Feature.id > after_id)
    return session.execute(rows).scalar_one()


def lacks(session: Session, kinds: Collection[str]) -> ColumnElement[bool] | None:
    """The condition that a track lacks one of the kinds; None if no track does."""
    total = read_state(session).track_count
    short = [kind for kind in kinds if count_rows(session, kind) != total]
    has = (exists().where(Feature.track_id == Track.id, Feature.kind == kind) for kind in short)
    return or_(*(~kind for kind in has)) if short else None


def tracks_lacking(session: Session, kinds: Collection[str]) -> list[int]:
    if (condition := lacks(session, kinds)) is None:
        return []
    return list(session.scalars(select(Track.id).where(condition).order_by(Track.id)))


def count_lacking(database: Database, kinds: Collection[str]) -> int:
    with database.reading() as session:
        return len(tracks_lacking(session, kinds))


def stored_kinds(session: Session) -> set[str]:
    return set(session.scalars(select(Feature.kind).distinct()))


def delete_some(session: Session, kind: str) -> bool:
    """A few rows of a kind, so that other writers need not wait. False once none is left."""
    ids = session.scalars(select(Feature.id).filter_by(kind=kind).limit(ROWS_PER_DELETE)).all()
    session.execute(delete(Feature).where(Feature.id.in_(ids)))
    return bool(ids)
