"""Tracks, works and groups as CSV. Each free field has a column, after the fixed ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.exports.csv_lines import csv_line
from app.schemas.tracks import TRACK_COLUMNS, WORK_COLUMNS
from indexer.storage.metadata import FREE
from indexer.storage.settings import Settings
from indexer.storage.tables.tracks import Track, Work
from indexer.storage.tracks import all_tracks
from indexer.works.editing import all_works
from indexer.works.suggestions import all_groups

TRACK_FIELDS = [*TRACK_COLUMNS, *WORK_COLUMNS, "codec", "bit_rate"]

Row = tuple[Sequence[object], Mapping[str, str]]  # the fixed cells, and the free fields


def tracks_csv(session: Session, text: str = "") -> Iterator[str]:
    rows = (([track.id, *_cells(track)], track.fields) for track in all_tracks(session, text))
    return _table(["track_id", *TRACK_FIELDS], _names(session, Track.fields), rows)


def works_csv(session: Session, text: str = "") -> Iterator[str]:
    rows = (
        ([work.id, work.title, work.iswc, work.writers, work.track_count], work.fields)
        for work in all_works(session, text)
    )
    columns = ["work_id", "work_title", "iswc", "writers", "track_count"]
    return _table(columns, _names(session, Work.fields), rows)


def groups_csv(session: Session, settings: Settings, with_paths: bool) -> Iterator[str]:
    def rows() -> Iterator[Row]:
        for group in all_groups(session, settings):
            for member in group.members:
                track, confidence = member.track, member.confidence and round(member.confidence, 4)
                path = next(iter(member.paths), None) if with_paths else None
                first = [track.id, group.group, member.duplicate_of, confidence]
                yield [*first, *_cells(track), path], track.fields

    columns = ["track_id", "group", "duplicate_of", "confidence", *TRACK_FIELDS, "path"]
    return _table(columns, _names(session, Track.fields), rows())


def _cells(track: Track) -> list[object]:
    values = (getattr(track, name) for name in TRACK_FIELDS)
    return [round(value, 2) if isinstance(value, float) else value for value in values]


def _names(session: Session, column: InstrumentedAttribute[dict[str, str]]) -> list[str]:
    rows = session.scalars(select(column).execution_options(yield_per=1000))
    return sorted({name for fields in rows for name in fields})


def _table(columns: list[str], free: list[str], rows: Iterable[Row]) -> Iterator[str]:
    yield csv_line([*columns, *(FREE + name if name in columns else name for name in free)])
    for cells, fields in rows:
        yield csv_line([*cells, *map(fields.get, free)])
