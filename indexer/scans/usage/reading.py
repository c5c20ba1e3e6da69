"""What the tables of a report share: one view of the database, and the columns of found tracks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import ColumnElement, Select, Text, case, cast, func, select, text
from sqlalchemy.orm import Session

from indexer.scans.records import Period
from indexer.storage.database import Database
from indexer.storage.tables.scans import FoundTrack, Scan, Tally
from indexer.storage.tables.tracks import Track

ROWS_PER_READ = 2000
# These need `Track` outer-joined to `FoundTrack`.
IS_DELETED = FoundTrack.track_id.is_(None)
TRACKS_WORK = case((IS_DELETED, FoundTrack.work_id), else_=Track.work_id)
TRACKS_FIELDS = case((IS_DELETED, FoundTrack.columns["fields"]), else_=Track.fields)

Row = Sequence[Any]


@dataclass(frozen=True)
class Page:
    items: list[dict[str, Any]]
    total: int

    @classmethod
    def of(cls, columns: Sequence[str], rows: Sequence[Row], total: int) -> Self:
        return cls([dict(zip(columns, row, strict=True)) for row in rows], total)


@dataclass(frozen=True)
class Extent:
    """What a report rests on, and what it still leaves open."""

    scans: int
    unknown_seconds: float
    doubtful: int


@contextmanager
def snapshot(database: Database) -> Iterator[Session]:
    """A report takes many statements. They all see the scans as they were at the first."""
    is_sqlite = database.engine.dialect.name == "sqlite"
    begin = "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
    with database.reading() as session:
        session.execute(text(begin))
        yield session


def extent(session: Session, period: Period) -> Extent:
    sums = select(func.count(), func.sum(Tally.unknown_seconds), func.sum(Tally.doubtful))
    row = session.execute(sums.join_from(Scan, Tally).where(period.holds())).one()
    return Extent(*(value or 0 for value in row))


def of_track(name: str) -> ColumnElement[str]:
    return case((IS_DELETED, FoundTrack.columns[name].as_string()), else_=getattr(Track, name))


def credit(name: str) -> ColumnElement[str]:
    last = FoundTrack.columns["credits"][name].as_string()
    return case((IS_DELETED, last), else_=Track.credits[name].as_string())


def field_names(session: Session, fields: Select[Any]) -> list[str]:
    """Those in a column of free fields: the same for every period."""
    filled = fields.where(cast(fields.selected_columns[0], Text) != "{}")
    found = session.scalars(filled, execution_options={"yield_per": ROWS_PER_READ})
    return list({name: None for row in found for name in row or ()})
