"""The table of works: a row for each period and work. A track without a work has its own."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from typing import Literal

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.scans.records import ALWAYS, Period
from indexer.scans.tallies import PER_SECOND
from indexer.scans.usage import reading
from indexer.scans.usage.counting import Accounts, batches
from indexer.scans.usage.reading import ROWS_PER_READ, Page, Row, credit, of_track
from indexer.storage.tables.scans import FoundTrack
from indexer.storage.tables.tracks import Work
from model.arrays import Ints

By = Literal["total", "year", "quarter", "month", "day"]
COLUMNS = (
    *("period", "work_id", "title", "iswc", "writers", "plays", "seconds"),
    *("recording_plays", "recording_seconds", "version_plays", "version_seconds"),
    *("track_id", "fields"),
)
NO_TRACK = np.iinfo(np.int32).max


@dataclass(frozen=True)
class _Sums:
    """Of one period, for each account that was used."""

    label: str
    accounts: Ints
    tracks: Ints  # one of each account's found tracks, which lends it a title
    plays: Ints  # (accounts, 2): as a recording, and as a version
    times: Ints


def rows(session: Session, period: Period, by: By) -> Iterator[Row]:
    accounts = Accounts.read(session)
    for sums in _sums(session, period, by, accounts):
        ranking = _ranking(sums)
        for first in range(0, len(ranking), ROWS_PER_READ):
            yield from _titled(session, sums, ranking[first : first + ROWS_PER_READ], accounts)


def page(
    session: Session, period: Period, by: By, limit: int, offset: int
) -> tuple[Page, int, float]:
    """With the plays and the seconds of all pages."""
    accounts, items = Accounts.read(session), list[Row]()
    total = plays = time = 0
    for sums in _sums(session, period, by, accounts):
        if len(items) < limit and offset < total + len(sums.accounts):
            places = _ranking(sums)[max(offset - total, 0) :][: limit - len(items)]
            items += _titled(session, sums, places, accounts)
        total += len(sums.accounts)
        plays, time = plays + int(sums.plays.sum()), time + int(sums.times.sum())
    return Page.of(COLUMNS, items, total), plays, time / PER_SECOND


def field_names(session: Session) -> list[str]:
    return reading.field_names(session, select(Work.fields))


def _sums(session: Session, period: Period, by: By, accounts: Accounts) -> Iterator[_Sums]:
    plays, times = np.zeros((2, len(accounts), 2), int)
    tracks = np.full(len(accounts), NO_TRACK, np.int32)
    counted = batches(session, period, accounts, cache(partial(_label, period, by)))
    for label, of_period in groupby(counted, lambda batch: batch.label):
        for batch in of_period:
            places = 2 * batch.accounts + batch.finds["is_version"]
            for sums, added in zip((plays, times), batch.added(), strict=True):
                np.add.at(sums.reshape(-1), places, added)
            np.minimum.at(tracks, batch.accounts, batch.finds["track"].copy())
        used = np.flatnonzero(tracks != NO_TRACK)
        yield _Sums(label, used, tracks[used], plays[used], times[used])
        tracks[used], plays[used], times[used] = NO_TRACK, 0, 0


def _ranking(sums: _Sums) -> Ints:
    return np.argsort(-sums.times.sum(1), kind="stable")


def _titled(session: Session, sums: _Sums, places: Ints, accounts: Accounts) -> Iterator[Row]:
    """What a work does not say of itself, or a row that has none, comes from its track."""
    work_ids = list(map(accounts.work_id, sums.accounts[places].tolist()))
    track_ids, run = sums.tracks[places].tolist(), session.connection().execute
    of_works = select(Work.id, Work.title, Work.iswc, Work.writers, Work.fields)
    works: dict[str, Row] = {
        row[0]: row[1:] for row in run(of_works.where(Work.id.in_(filter(None, work_ids))))
    }
    title = func.coalesce(of_track("title"), of_track("filename"))
    found = select(FoundTrack.id, title, credit("iswc"), credit("writers"), FoundTrack.former_id)
    found = found.outerjoin(FoundTrack.track).where(FoundTrack.id.in_(track_ids))
    tracks: dict[int, Row] = {row[0]: row[1:] for row in run(found)}
    figures = zip(sums.plays[places].tolist(), sums.times[places].tolist(), strict=True)
    for work_id, found_id, (plays, times) in zip(work_ids, track_ids, figures, strict=True):
        track_title, iswc, writers, track_id = tracks[found_id]
        work_title = fields = None
        if work_id:
            track_id, (work_title, iswc, writers, fields) = None, works.get(work_id, [None] * 4)
        yield (
            *(sums.label, work_id, work_title or track_title, iswc, writers),
            *(sum(plays), sum(times) / PER_SECOND),
            *(plays[0], times[0] / PER_SECOND, plays[1], times[1] / PER_SECOND),
            *(track_id, fields),
        )


def _label(period: Period, by: By, day: dt.date) -> str:
    """As ISO 8601 writes it, or as 2027-Q1."""
    if by == "total":
        return "all" if period == ALWAYS else f"{period.since or '..'}/{period.until or '..'}"
    if by == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"year": 4, "month": 7, "day": 10}[by]]
