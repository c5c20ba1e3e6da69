"""Look up, list, rename and delete scans."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, func, select
from sqlalchemy.orm import Session

from indexer.errors import NotFoundError
from indexer.scans.stored_features import delete_scan_features
from indexer.storage.metadata import MAX_TEXT, clean_text, fold
from indexer.storage.tables.scans import Find, Scan, ScanGap
from model.errors import SamesongError


@dataclass(frozen=True)
class Period:
    """Both days belong to it."""

    since: dt.date | None = None
    until: dt.date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise SamesongError(f"the period ends on {self.until}, before it starts")

    def holds(self) -> ColumnElement[bool]:
        """True of the kept scans in it."""
        return Scan.kept.is_(True) & Scan.date.between(
            self.since or dt.date.min, self.until or dt.date.max
        )


ALWAYS = Period()


@dataclass(frozen=True)
class Summary:
    scan: Scan
    match_count: int
    doubtful_count: int


@dataclass(frozen=True)
class Record(Summary):
    finds: Sequence[Find]
    gaps: Sequence[ScanGap]


def get_scan(session: Session, scan_id: str) -> Scan:
    if not scan_id.isprintable() or not (scan := session.get(Scan, scan_id)):
        raise NotFoundError(f"there is no scan {scan_id!r}")
    return scan


def scan_starting(session: Session, prefix: str) -> Scan:
    """By the first few characters of its id, as people type it."""
    starting = Scan.id.startswith(clean_text(prefix) or " ", autoescape=True)
    found = session.scalars(select(Scan).where(starting).limit(2)).all()
    if len(found) > 1:
        raise SamesongError(f"several scans start with {prefix!r}; give more of the id")
    return found[0] if found else get_scan(session, prefix)


def finds_of(session: Session, scan_id: str) -> Sequence[Find]:
    finds = select(Find).filter_by(scan_id=scan_id).order_by(Find.start_seconds, Find.id)
    return session.scalars(finds).all()


def read_record(session: Session, scan_id: str) -> Record:
    scan, finds = get_scan(session, scan_id), finds_of(session, scan_id)
    gaps = select(ScanGap).filter_by(scan_id=scan_id).order_by(ScanGap.start_seconds)
    counts = sum(f.counts for f in finds), sum(f.status == "doubtful" for f in finds)
    return Record(scan, *counts, finds, session.scalars(gaps).all())


def list_scans(
    session: Session, text: str, period: Period, limit: int | None, offset: int
) -> tuple[list[Summary], int]:
    """The latest programmes first, of those whose names hold every word of `text`."""
    words = fold(clean_text(text) or "").split()
    named = (Scan.search_text.contains(word, autoescape=True) for word in words)
    scans = select(Scan).where(period.holds(), *named)
    page = scans.order_by(Scan.date.desc(), Scan.created_at.desc()).limit(limit).offset(offset)
    counts = select(
        func.count().filter(Find.counts), func.count().filter(Find.status == "doubtful")
    )
    summaries = [
        Summary(scan, *session.execute(counts.where(Find.scan_id == scan.id)).one())
        for scan in session.scalars(page).all()
    ]
    return summaries, count_of(session, scans)


def count_of(session: Session, rows: Select[*tuple[Any, ...]]) -> int:
    return session.execute(
        select(func.count()).select_from(rows.order_by(None).subquery())
    ).scalar_one()


def label_scan(scan: Scan, name: str | None, date: dt.date | None) -> None:
    """What is not given stays."""
    scan.name = (clean_text(name) or scan.name or "scan")[:MAX_TEXT]
    scan.search_text, scan.date = fold(scan.name), date or scan.date


def end_job(session: Session, scan: Scan, status: str, error: str | None = None) -> None:
    """A scan that had a timeline before this job still has it."""
    scan.job_id, scan.error = None, error
    scan.status = "succeeded" if scan.checked_at else status
    if not scan.kept:
        delete_scan_features(session, scan.id)


def delete_scan(session: Session, scan_id: str) -> None:
    """With its finds, its decisions and its sound. Its file can then be scanned anew."""
    session.execute(delete(Scan).filter_by(id=get_scan(session, scan_id).id))
