"""How often and how long each work was used in the kept scans of a period.

Each function gives a statement, whose columns are those of a report's table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Double,
    Integer,
    Row,
    Select,
    Subquery,
    Text,
    case,
    cast,
    func,
    literal,
    select,
    true,
)
from sqlalchemy.orm import Session

from indexer.scans.records import ALWAYS, Period, count_of
from indexer.storage.tables.scans import Find, FoundTrack, Scan, ScanGap
from indexer.storage.tables.tracks import Track, Work

By = Literal["total", "year", "quarter", "month", "day"]
Rows = Select[*tuple[Any, ...]]

_IS_DELETED = FoundTrack.track_id.is_(None)
_TRACKS_WORK = case((_IS_DELETED, FoundTrack.work_id), else_=Track.work_id)
_WORK = func.coalesce(Find.work_id, _TRACKS_WORK)
_TRACKS_FIELDS = case((_IS_DELETED, FoundTrack.columns["fields"]), else_=Track.fields)


@dataclass(frozen=True)
class Extent:
    """What a report rests on, and what it still leaves open."""

    scans: int
    unknown_seconds: float
    doubtful: int


@dataclass(frozen=True)
class Page:
    items: Sequence[Row[Any]]
    total: int


@dataclass(frozen=True)
class WorksPage(Page):
    plays: int  # on all pages
    seconds: float


def unknown_page(session: Session, period: Period, limit: int, offset: int) -> Page:
    rows = unknown_music(period)
    return Page(session.execute(rows.limit(limit).offset(offset)).all(), count_of(session, rows))


def works_page(session: Session, period: Period, by: By, limit: int, offset: int) -> WorksPage:
    totals = _totals(period, by).subquery()
    whole = func.count(), func.sum(totals.c.plays), func.sum(totals.c.seconds)
    rows = select(totals, *(total.over() for total in whole)).order_by(*_ranking(totals))
    page = rows.limit(limit).offset(offset).subquery()
    items = session.execute(_titled(page).add_columns(*list(page.c)[-3:])).all()
    first = items[0] if items else session.execute(rows.limit(1)).first()
    return WorksPage(items, *(first[-3:] if first else (0, 0, 0)))


def plays_page(
    session: Session,
    period: Period,
    work_id: str | None,
    track_id: int | None,
    limit: int,
    offset: int,
) -> Page:
    """Only the scans on the page are worked out. `track_id` is of a track without a work."""
    found = select(FoundTrack.id).outerjoin(Track)
    finds = select(Find.id, Find.scan_id).join(Scan).where(period.holds(), Find.counts)
    is_uncorrected = func.coalesce(Find.work_id, "") == ""  # so that no index on it is chosen
    if work_id is not None:
        deleted = found.where(_IS_DELETED, FoundTrack.work_id == work_id)
        own = found.where(Track.work_id == work_id).union(deleted)
        finds = finds.where(
            (Find.work_id == work_id) | Find.found_track_id.in_(own) & is_uncorrected
        )
    if track_id is not None:
        lone = found.where(FoundTrack.former_id == track_id, _TRACKS_WORK.is_(None))
        finds = finds.where(Find.found_track_id.in_(lone), is_uncorrected)
    in_order = finds.order_by(Scan.date, Scan.name, Scan.id, Find.start_seconds, Find.id)
    page = session.execute(in_order.limit(limit).offset(offset)).all()
    rows = plays(period, Scan.id.in_({row.scan_id for row in page}))
    rows = rows.where(rows.selected_columns.find_id.in_([row.id for row in page]))
    return Page(session.execute(rows).all(), count_of(session, finds))


def works(period: Period, by: By = "total") -> Rows:
    """A row for each period and work. A track without a work is a row of its own."""
    return _titled(_totals(period, by).subquery())


def plays(period: Period, *conditions: ColumnElement[bool]) -> Rows:
    """The finds that count, each with what it adds to its work."""
    rows = _plays(period, *conditions)
    return (
        select(
            rows.c.date,
            Scan.name.label("scan_name"),
            *rows.c["start_seconds", "end_seconds", "plays", "seconds", "work_id"],
            *(_of_track(name).label(name) for name in ("title", "artist", "isrc", "external_id")),
            *rows.c["relation", "status"],
            FoundTrack.former_id.label("track_id"),
            _IS_DELETED.label("deleted"),
            *rows.c["find_id", "scan_id"],
            _TRACKS_FIELDS.label("fields"),
        )
        .join_from(rows, Scan, Scan.id == rows.c.scan_id)
        .join(FoundTrack, FoundTrack.id == rows.c.found_id)
        .outerjoin(Track, Track.id == FoundTrack.track_id)
        .order_by(rows.c.date, Scan.name, rows.c.scan_id, rows.c.start_seconds, rows.c.find_id)
    )


def unknown_music(period: Period) -> Rows:
    return (
        select(
            Scan.date,
            Scan.name.label("scan_name"),
            ScanGap.start_seconds,
            ScanGap.end_seconds,
            (ScanGap.end_seconds - ScanGap.start_seconds).label("seconds"),
            ScanGap.scan_id,
        )
        .join_from(Scan, ScanGap)
        .where(period.holds(), ScanGap.kind == "music")
        .order_by(Scan.date, Scan.name, Scan.id, ScanGap.start_seconds)
    )


def field_names(session: Session, of_works: bool) -> list[str]:
    """The free fields of all works, or of all found tracks: the same for every period."""
    fields = (
        select(Work.fields)
        if of_works
        else select(_TRACKS_FIELDS).outerjoin_from(FoundTrack, Track)
    )
    filled = fields.where(cast(fields.selected_columns[0], Text) != "{}")
    found = session.scalars(filled, execution_options={"yield_per": 2000})
    return list({name: None for row in found for name in row or ()})


def extent(session: Session, period: Period) -> Extent:
    scans = select(Scan.id).where(period.holds(), Scan.checked_at.is_not(None))
    unknown = unknown_music(period).order_by(None).subquery()
    doubtful = select(func.count()).where(Find.status == "doubtful", Find.scan_id.in_(scans))
    return Extent(
        session.scalar(scans.with_only_columns(func.count())) or 0,
        session.scalar(select(func.sum(unknown.c.seconds))) or 0,
        session.scalar(doubtful) or 0,
    )


def _totals(period: Period, by: By) -> Rows:
    rows = _plays(period)
    is_recording = rows.c.relation == "same_recording"
    sums = {"": true(), "recording_": is_recording, "version_": ~is_recording}
    figures = [
        func.sum(case((holds, rows.c[name]), else_=0)).label(prefix + name)
        for prefix, holds in sums.items()
        for name in ("plays", "seconds")
    ]
    label = _period_label(period, by, rows.c.date).label("period")
    found_id = func.min(rows.c.found_id).label("found_id")
    totals = select(label, rows.c.work_id, found_id, *figures)
    return totals.group_by("period", rows.c.work_id, rows.c.lone_id)


def _titled(totals: Subquery) -> Rows:
    is_lone = totals.c.work_id.is_(None)
    return (
        select(
            totals.c.period,
            totals.c.work_id,
            func.coalesce(Work.title, _of_track("title"), _of_track("filename")).label("title"),
            *(
                func.coalesce(getattr(Work, name), case((is_lone, _credit(name)))).label(name)
                for name in ("iswc", "writers")
            ),
            *(column for column in totals.c if column.name.endswith(("plays", "seconds"))),
            case((is_lone, FoundTrack.former_id)).label("track_id"),
            Work.fields,
        )
        .join_from(totals, FoundTrack, FoundTrack.id == totals.c.found_id)
        .outerjoin(Track, Track.id == FoundTrack.track_id)
        .outerjoin(Work, Work.id == totals.c.work_id)
        .order_by(*_ranking(totals))
    )


def _ranking(totals: Subquery) -> list[ColumnElement[Any]]:
    return [totals.c.period, totals.c.seconds.desc(), totals.c.work_id, totals.c.found_id]


def _plays(period: Period, *conditions: ColumnElement[bool]) -> Subquery:
    """A find adds only the seconds that no earlier find of its work holds.

    It is a play if those are more than half of it.
    """
    lone = case((_WORK.is_(None), FoundTrack.id))
    reached = func.max(Find.end_seconds).over(
        partition_by=(Find.scan_id, _WORK, lone),
        order_by=(Find.start_seconds, Find.end_seconds.desc(), Find.id),
        rows=(None, -1),
    )
    finds = (
        select(
            Scan.date,
            Find.scan_id,
            Find.id.label("find_id"),
            *(Find.start_seconds, Find.end_seconds, Find.relation, Find.status),
            Find.found_track_id.label("found_id"),
            _WORK.label("work_id"),
            lone.label("lone_id"),
            reached.label("reached"),
        )
        .join_from(Scan, Find)
        .join(FoundTrack, FoundTrack.id == Find.found_track_id)
        .outerjoin(Track, Track.id == FoundTrack.track_id)
        .where(period.holds(), Find.counts, *conditions)
        .subquery()
    )
    start, end, held = finds.c["start_seconds", "end_seconds", "reached"]
    seconds = cast(case((held >= end, 0), (held > start, end - held), else_=end - start), Double)
    is_play = case((2 * seconds > end - start, 1), else_=0)
    return select(finds, is_play.label("plays"), seconds.label("seconds")).subquery()


def _period_label(period: Period, by: By, date: ColumnElement[Any]) -> ColumnElement[str]:
    """As ISO 8601 writes it, or as 2027-Q1."""
    if by == "total":
        return literal(
            f"{period.since or '..'}/{period.until or '..'}" if period != ALWAYS else "all"
        )
    day = cast(date, Text)
    if by == "quarter":
        quarter = (cast(func.substr(day, 6, 2), Integer) + 2) // 3
        return func.substr(day, 1, 5, type_=Text) + "Q" + cast(quarter, Text)
    return func.substr(day, 1, {"year": 4, "month": 7, "day": 10}[by])


def _of_track(name: str) -> ColumnElement[str]:
    return case((_IS_DELETED, FoundTrack.columns[name].as_string()), else_=getattr(Track, name))


def _credit(name: str) -> ColumnElement[str]:
    last = FoundTrack.columns["credits"][name].as_string()
    return case((_IS_DELETED, last), else_=Track.credits[name].as_string())
