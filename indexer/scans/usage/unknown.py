"""The table of unknown music: the stretches in which no find counts."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from indexer.scans.records import Period, count_of
from indexer.scans.usage.reading import ROWS_PER_READ, Page, Row
from indexer.storage.tables.scans import Scan, ScanGap

COLUMNS = ("date", "scan_name", "start_seconds", "end_seconds", "seconds", "scan_id")


def rows(session: Session, period: Period) -> Iterator[Row]:
    gaps = _gaps(period).execution_options(yield_per=ROWS_PER_READ)
    return map(_timed, session.connection().execute(gaps))


def page(session: Session, period: Period, limit: int, offset: int) -> Page:
    gaps = _gaps(period)
    items = list(map(_timed, session.execute(gaps.limit(limit).offset(offset))))
    return Page.of(COLUMNS, items, count_of(session, gaps))


def _gaps(period: Period) -> Select[*tuple[Any, ...]]:
    return (
        select(Scan.date, Scan.name, ScanGap.start_seconds, ScanGap.end_seconds, Scan.id)
        .join_from(Scan, ScanGap)
        .where(period.holds(), ScanGap.kind == "music")
        .order_by(Scan.date, Scan.name, Scan.id, ScanGap.start_seconds)
    )


def _timed(gap: Row) -> Row:
    date, name, start, end, scan_id = gap
    return date, name, start, end, round(end - start, 2), scan_id
